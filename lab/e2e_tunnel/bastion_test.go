package e2etunnel

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/labtest"
)

// Only the bastion can look these names up.
const (
	brokerName = "broker-0.kafka.invalid"
	flinkName  = "flink.invalid"
)

const sshd = "/usr/sbin/sshd"

// bastion runs a real sshd for each connection, as inetd would, so that a test can cut or freeze
// the network in between. Its keys and both ends' configs are in a temporary folder.
type bastion struct {
	t        *testing.T
	dir      string
	listener net.Listener
	preload  string
	// logins counts the connections that reached sshd.
	logins atomic.Int32
	// wire is held to freeze the network.
	wire sync.RWMutex

	mutex sync.Mutex
	conns []net.Conn
	isCut bool
}

// startBastion forwards to the given addresses, and to no others.
func startBastion(t *testing.T, permitted ...string) *bastion {
	t.Helper()
	b := &bastion{t: t, dir: t.TempDir(), preload: requireSSH(t)}
	var err error
	b.listener, err = net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	b.newKey("host", "")
	b.newKey("id", "")
	b.write("hosts", "127.0.0.1 "+brokerName+"\n127.0.0.1 "+flinkName+"\n")
	b.write("known_hosts", "bastion.invalid "+b.read("host.pub"))
	b.write("sshd_config", fmt.Sprintf(`HostKey "%[1]s/host"
AuthorizedKeysFile "%[1]s/id.pub"
PermitOpen %[2]s
AuthenticationMethods publickey
MaxSessions 0
StrictModes no
UsePAM no
`, b.dir, strings.Join(append(permitted, b.listener.Addr().String()), " ")))
	b.configure("")

	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := b.listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() { b.serve(conn) })
		}
	})
	t.Cleanup(func() {
		_ = b.listener.Close()
		b.cut()
		serving.Wait()
		if log, _ := os.ReadFile(b.path("sshd.log")); t.Failed() {
			t.Logf("sshd:\n%s", log)
		}
	})
	return b
}

// requireSSH returns the library that gives sshd its own hosts file.
func requireSSH(t *testing.T) string {
	labtest.Require(t)
	libraries, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if _, err := os.Stat(sshd); err != nil || len(libraries) == 0 {
		const reason = "needs Debian's openssh-server and libnss-wrapper"
		require.Empty(t, os.Getenv("CI"), reason)
		t.Skip(reason)
	}
	if os.Geteuid() == 0 {
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755)) // As root, sshd confines itself there.
	}
	return libraries[0]
}

func (b *bastion) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bastion) write(name, content string) {
	require.NoError(b.t, os.WriteFile(b.path(name), []byte(content), 0o600))
}

func (b *bastion) read(name string) string {
	content, err := os.ReadFile(b.path(name))
	require.NoError(b.t, err)
	return string(content)
}

func (b *bastion) newKey(name, passphrase string) {
	_ = os.Remove(b.path(name))
	out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", b.path(name)).CombinedOutput()
	require.NoError(b.t, err, "%s", out)
}

// configure writes ssh's config, in which the given lines come first and so win.
func (b *bastion) configure(lines string) {
	me, err := user.Current()
	require.NoError(b.t, err)
	b.write("ssh_config", fmt.Sprintf(`%[1]s
Host *
HostName 127.0.0.1
Port %[2]s
User %[3]s
HostKeyAlias bastion.invalid
IdentityFile "%[4]s/id"
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "%[4]s/known_hosts"
GlobalKnownHostsFile /dev/null
KexAlgorithms curve25519-sha256
`, lines, portOf(b.listener.Addr().String()), me.Username, b.dir))
}

func (b *bastion) flags(more ...string) []string {
	return append([]string{"--ssh", "bastion", "--ssh-config", b.path("ssh_config")}, more...)
}

func (b *bastion) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	b.mutex.Lock()
	isCut := b.isCut
	b.conns = append(b.conns, conn)
	b.mutex.Unlock()
	if isCut {
		return
	}
	b.logins.Add(1)
	server := exec.Command(sshd, "-i", "-f", b.path("sshd_config"), "-E", b.path("sshd.log"))
	server.Env = []string{"LD_PRELOAD=" + b.preload, "NSS_WRAPPER_HOSTS=" + b.path("hosts")}
	server.Stdout = freezable{conn, &b.wire}
	input, err := server.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(freezable{input, &b.wire}, conn)
		_ = input.Close()
	}()
	_ = server.Run() // It ends with the connection, and its log says why.
}

type freezable struct {
	io.Writer
	wire *sync.RWMutex
}

func (f freezable) Write(data []byte) (int, error) {
	f.wire.RLock()
	defer f.wire.RUnlock()
	return f.Writer.Write(data)
}

// freeze holds every byte back, as a dead VPN does, and returns what ends that.
func (b *bastion) freeze() (thaw func()) {
	b.wire.Lock()
	thaw = sync.OnceFunc(b.wire.Unlock)
	b.t.Cleanup(thaw)
	return thaw
}

// cut closes every connection, and each new one until mend.
func (b *bastion) cut() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, conn := range b.conns {
		_ = conn.Close()
	}
	b.conns, b.isCut = nil, true
}

func (b *bastion) mend() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.isCut = false
}

func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
