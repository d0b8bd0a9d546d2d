package e2etunnel

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/model/report"
)

// idleFlink is a stand-in for the tests that are about ssh alone. Only a bastion finds its address.
func idleFlink(t *testing.T) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(writer, `{"jobs":[{"jid":"1","name":"enrich-orders","state":"RUNNING"}]}`)
	}))
	t.Cleanup(server.Close)
	return flinkName + ":" + portOf(server.URL)
}

func flinkAnswers(r *report.Report) bool {
	state := r.Sources.Flink.State
	return state == report.SourceOK || (state == report.SourcePartial && !strings.Contains(r.Sources.Flink.Problem.String(), "ssh"))
}

func flinkProblemSays(words string) func(*report.Report) bool {
	return func(r *report.Report) bool { return strings.Contains(r.Sources.Flink.Problem.String(), words) }
}

func TestALoginThatFailsGetsOneLine(t *testing.T) {
	t.Parallel()
	changeHostKey := func(b *bastion) { b.newKey("host", "") }
	for name, test := range map[string]struct {
		spoil func(*bastion)
		want  string
	}{
		"unknown host key": {func(b *bastion) { b.write("known_hosts", "") }, "the host key is not known"},
		"changed host key": {changeHostKey, "the host key has changed"},
		"changed host key, unchecked": {func(b *bastion) {
			changeHostKey(b)
			b.configure("StrictHostKeyChecking no")
		}, "the host key has changed"},
		"key not authorised": {func(b *bastion) { b.write("id.pub", "") }, "the login was refused"},
		"no sshd":            {func(b *bastion) { _ = b.listener.Close() }, "connection refused"},
		"bad config":         {func(b *bastion) { b.configure("Nonsense yes") }, "ssh cannot read its config"},
		"forwarding forbidden": {func(b *bastion) {
			b.write("sshd_config", "AllowTcpForwarding no\n"+b.read("sshd_config"))
		}, "the ssh host forbids forwarding"},
	} {
		t.Run(name, func(t *testing.T) {
			flink := idleFlink(t)
			b := startBastion(t, flink)
			test.spoil(b)
			known := b.read("known_hosts")

			p := newProcess(t, append([]string{"check"}, b.flags("--flink", flink)...)).start()

			assert.Equal(t, 3, p.wait())
			assert.Contains(t, p.output(), test.want)
			assert.Equal(t, 1, strings.Count(p.output(), "\n"))
			assert.Equal(t, known, b.read("known_hosts"))
			p.requireNothingLeft()
		})
	}
}

func TestAClosedPortBehindTheBastionIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	flink := flinkName + ":" + portOf(server.URL)
	b := startBastion(t, flink)
	server.Close()

	printed, _ := run(t, append([]string{"check"}, b.flags("--flink", flink)...)...)

	assert.Contains(t, printed, flink+": connection refused, from the ssh host")
}

func TestNothingListensAndNothingIsLeft(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		for _, onTerminal := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, terminal %t", signal, onTerminal), func(t *testing.T) {
				t.Parallel()
				flink := idleFlink(t)
				b := startBastion(t, flink)
				ports, err := jvm.FreePorts(1)
				require.NoError(t, err)
				// The user's config has a jump host, and asks for a port and for ssh to stay behind.
				b.configure(fmt.Sprintf("Host bastion\nProxyJump jump\nLocalForward %d %s\nControlMaster auto\nControlPersist 10m\nForkAfterAuthentication yes",
					ports[0], flink))
				p := watch(t, b.flags("--flink", flink)...)
				if onTerminal {
					p.onTerminal()
				}
				p.start().until("Flink to answer", flinkAnswers)

				assert.EqualValues(t, 2, b.logins.Load())
				assert.GreaterOrEqual(t, len(p.family()), 4, "whylag, two of ssh, and the reaper")
				assert.Empty(t, p.listeningSockets())
				folders, _ := filepath.Glob(filepath.Join(p.temp, "*"))
				require.Len(t, folders, 1)
				info, err := os.Stat(folders[0])
				require.NoError(t, err)
				assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())

				b.freeze() // So that no server's goodbye does the tidying.
				p.stop(signal)
				p.requireNothingLeft()
			})
		}
	}
}

func (p *process) listeningSockets() (found []string) {
	var table []byte
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		part, _ := os.ReadFile(path)
		table = append(table, part...)
	}
	require.NotEmpty(p.t, table)
	for _, folder := range p.family() {
		descriptors, _ := filepath.Glob(filepath.Join(folder, "fd", "*"))
		for _, descriptor := range descriptors {
			link, _ := os.Readlink(descriptor)
			for line := range strings.Lines(string(table)) {
				const listening = "0A"
				if fields := strings.Fields(line); fields[3] == listening && link == "socket:["+fields[9]+"]" {
					found = append(found, fields[1])
				}
			}
		}
	}
	return found
}

func TestSSHAsksBeforeTheScreenAndNeverOverIt(t *testing.T) {
	t.Parallel()
	const passphrase, prompt, screenOpens = "open sesame", "Enter passphrase", "\x1b[?1049h"
	for name, config := range map[string]string{"direct": "", "by a jump host": "Host bastion\nProxyJump jump"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flink := idleFlink(t)
			b := startBastion(t, flink)
			b.newKey("id", passphrase)
			b.configure(config)
			p := watch(t, b.flags("--flink", flink)...).onTerminal().start()
			prompts := 1 + strings.Count(config, "ProxyJump")
			for asked := range prompts {
				eventually(t, "a prompt", func() bool { return strings.Count(p.output(), prompt) > asked })
				assert.NotContains(t, p.output(), screenOpens)
				_, err := io.WriteString(p.keyboard, passphrase+"\n")
				require.NoError(t, err)
			}
			p.awaitOutput(screenOpens)
			p.until("Flink to answer", flinkAnswers)

			b.cut()
			b.mend()

			p.until("the reason", flinkProblemSays("cannot log in again without asking"))
			assert.Equal(t, prompts, strings.Count(p.output(), prompt))
			assert.NotContains(t, p.output(), passphrase)
			assert.EqualValues(t, prompts+1, b.logins.Load(), "a refused login is not tried again at once")
		})
	}
}

// share opens the user's own ControlMaster, and returns what tells whether it is still open.
func (b *bastion) share() (isOpen func() bool) {
	dir, err := os.MkdirTemp("", "whylag-shared-") // Short enough for a socket.
	require.NoError(b.t, err)
	b.configure("ControlPath " + filepath.Join(dir, "%r"))
	ssh := func(args ...string) *exec.Cmd {
		return exec.CommandContext(b.t.Context(), "ssh", append([]string{"-F", b.path("ssh_config"), "-o", "BatchMode=yes"}, args...)...)
	}
	master := ssh("-M", "-N", "bastion")
	require.NoError(b.t, master.Start())
	b.t.Cleanup(func() { _, _ = master.Wait(), os.RemoveAll(dir) })
	isOpen = func() bool { return ssh("-O", "check", "bastion").Run() == nil }
	eventually(b.t, "the user's ssh", isOpen)
	return isOpen
}

func TestTheUsersOwnSharedConnectionIsUsedAndLeftOpen(t *testing.T) {
	t.Parallel()
	flink := idleFlink(t)
	b := startBastion(t, flink)
	isOpen := b.share()

	p := watch(t, b.flags("--flink", flink)...).start()
	p.until("Flink to answer", flinkAnswers)
	p.stop(syscall.SIGTERM)

	assert.EqualValues(t, 1, b.logins.Load())
	assert.True(t, isOpen())
}

func TestASharedConnectionThatHangsIsReplaced(t *testing.T) {
	labtest.Long(t)
	t.Parallel()
	flink := idleFlink(t)
	b := startBastion(t, flink)
	b.share()
	p := watch(t, b.flags("--flink", flink)...).start()
	p.until("Flink to answer", flinkAnswers)

	thaw := b.freeze()
	eventually(t, "a login of whylag's own", func() bool { return b.logins.Load() > 1 })
	thaw()

	p.until("Flink to answer again", flinkAnswers)
}

func TestAHostKeyThatChangesMeanwhileIsRefused(t *testing.T) {
	t.Parallel()
	flink := idleFlink(t)
	b := startBastion(t, flink)
	p := watch(t, b.flags("--flink", flink)...).start()
	p.until("Flink to answer", flinkAnswers)

	b.cut()
	b.newKey("host", "")
	b.mend()

	p.until("the reason", flinkProblemSays("the ssh tunnel is down: the host key has changed"))
}
