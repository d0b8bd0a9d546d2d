// Package kdc runs MIT's Kerberos KDC on loopback, with a realm of its own.
package kdc

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/wait"
)

// Realm is the only realm.
const Realm = "LAB.TEST"

// config serves the KDC, MIT's clients and Java alike. It rules out every look-up in DNS.
const config = `[libdefaults]
default_realm = %[1]s
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
udp_preference_limit = 1

[realms]
%[1]s = {
  kdc = %[2]s
  kdc_listen = %[2]s
  kdc_tcp_listen = %[2]s
  database_name = %[3]s/principals
  key_stash_file = %[3]s/stash
}

[logging]
kdc = STDERR
`

// KDC is a running KDC.
type KDC struct {
	scratch *jvm.Scratch
	process *jvm.Process
}

// CheckTools says which of the programs that Start needs is missing.
func CheckTools() error {
	for _, name := range []string{"krb5kdc", "kdb5_util", "kadmin.local", "kinit"} {
		if _, err := exec.LookPath(tool(name)); err != nil {
			return fmt.Errorf("%s is missing: install MIT Kerberos (krb5-kdc, krb5-admin-server and krb5-user)", name)
		}
	}
	return nil
}

// tool also looks where Debian puts what is not on a user's PATH.
func tool(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return filepath.Join("/usr/sbin", name)
}

// Start makes the principals, each with a keytab, and returns once the KDC listens.
func Start(ctx context.Context, principals ...string) (*KDC, error) {
	scratch, err := jvm.NewScratch("kdc")
	if err != nil {
		return nil, err
	}
	k := &KDC{scratch: scratch}
	if err := k.start(ctx, principals); err != nil {
		k.Stop()
		return nil, err
	}
	return k, nil
}

func (k *KDC) start(ctx context.Context, principals []string) error {
	ports, err := jvm.FreePorts(1)
	if err != nil {
		return err
	}
	address := jvm.Loopback(ports[0])
	if err := os.WriteFile(k.Config(), fmt.Appendf(nil, config, Realm, address, k.scratch.Path), 0o600); err != nil {
		return err
	}
	commands := [][]string{{"kdb5_util", "create", "-s", "-P", "master", "-r", Realm}}
	for _, principal := range principals {
		commands = append(commands,
			[]string{"kadmin.local", "addprinc", "-randkey", "+requires_preauth", principal},
			[]string{"kadmin.local", "ktadd", "-k", k.Keytab(principal), principal})
	}
	for _, command := range commands {
		if err := k.run(ctx, command...); err != nil {
			return err
		}
	}
	if k.process, err = jvm.StartProgram("kdc", k.scratch.Path, k.argv("krb5kdc", "-n")); err != nil {
		return err
	}
	return wait.Until(ctx, "the KDC to start", func(ctx context.Context) error {
		if err := k.process.Alive(); err != nil {
			return wait.Hopeless(err)
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (k *KDC) argv(command ...string) []string {
	return append([]string{"env", "KRB5_CONFIG=" + k.Config(), "KRB5_KDC_PROFILE=" + k.Config(), tool(command[0])}, command[1:]...)
}

func (k *KDC) run(ctx context.Context, command ...string) error {
	argv := k.argv(command...)
	if out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, out)
	}
	return nil
}

// Config is the path of the realm's krb5.conf.
func (k *KDC) Config() string { return filepath.Join(k.scratch.Path, "krb5.conf") }

// Keytab is the path of a principal's keytab.
func (k *KDC) Keytab(principal string) string {
	return filepath.Join(k.scratch.Path, strings.ReplaceAll(principal, "/", "_")+".keytab")
}

// Kinit logs a principal in, and returns the path of its ticket cache.
func (k *KDC) Kinit(ctx context.Context, principal string) (string, error) {
	cache := k.Keytab(principal) + ".cache"
	return cache, k.run(ctx, "kinit", "-k", "-t", k.Keytab(principal), "-c", "FILE:"+cache, principal)
}

// Logs returns the end of the KDC's log.
func (k *KDC) Logs() string { return k.process.LogTail() }

// Stop kills the KDC and deletes its files.
func (k *KDC) Stop() {
	if k.process != nil {
		k.process.Stop()
	}
	k.scratch.Remove()
}
