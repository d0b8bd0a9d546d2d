package e2etunnel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/wait"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// binary is the path of whylag, which TestMain builds.
var binary string

func TestMain(m *testing.M) {
	if flag.Parse(); !testing.Short() {
		dir, err := os.MkdirTemp("", "whylag-tunnel-")
		if err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(dir) }()
		binary = filepath.Join(dir, "whylag")
		if out, err := exec.Command("go", "build", "-o", binary, "github.com/whylag/whylag/cmd/whylag").CombinedOutput(); err != nil {
			panic(string(out))
		}
	}
	m.Run()
}

// process is whylag in a session of its own, so that it cannot ask on the terminal of the tests.
type process struct {
	t   *testing.T
	cmd *exec.Cmd
	// temp is its TMPDIR, by which its descendants are known too.
	temp, recording string
	keyboard        io.Writer
	ended           chan struct{}

	mutex   sync.Mutex
	printed bytes.Buffer
}

func newProcess(t *testing.T, args []string) *process {
	temp, err := os.MkdirTemp("", "whylag-tmp-") // Short enough for a socket.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	p := &process{t: t, cmd: exec.Command(binary, args...), temp: temp, ended: make(chan struct{})}
	p.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + temp, "TERM=xterm", "WHYLAG_CONFIG=" + os.DevNull}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = p, p, &syscall.SysProcAttr{Setsid: true}
	return p
}

func (p *process) start() *process {
	require.NoError(p.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // wait gives the exit code.
		close(p.ended)
	}()
	p.t.Cleanup(func() {
		if p.stop(syscall.SIGKILL); p.t.Failed() {
			p.t.Logf("whylag printed:\n%q", p.output()[max(len(p.output())-2000, 0):])
		}
	})
	return p
}

// run returns all that whylag printed, and its exit code.
func run(t *testing.T, args ...string) (string, int) {
	p := newProcess(t, args).start()
	code := p.wait()
	return p.output(), code
}

// watch is not yet started, and will record.
func watch(t *testing.T, args ...string) *process {
	path := filepath.Join(t.TempDir(), "run.whylag")
	p := newProcess(t, append(args, "--record", path))
	p.recording = path
	return p
}

func (p *process) onTerminal() *process {
	master, tty, err := pty.Open()
	require.NoError(p.t, err)
	require.NoError(p.t, pty.Setsize(master, &pty.Winsize{Cols: 120, Rows: 30}))
	p.t.Cleanup(func() { _, _ = tty.Close(), master.Close() })
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr.Setctty, p.keyboard = tty, tty, tty, true, master
	go func() { _, _ = io.Copy(p, master) }()
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.printed.Write(data)
}

func (p *process) output() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.printed.String()
}

func (p *process) awaitOutput(text string) {
	p.t.Helper()
	eventually(p.t, "whylag to print "+text, func() bool { return strings.Contains(p.output(), text) })
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) wait() int {
	eventually(p.t, "whylag to end", p.hasEnded)
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) stop(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	<-p.ended
}

// replay returns the Reports so far, and the recording as text.
func (p *process) replay() (reports []*report.Report, text string) {
	m := monitor.New()
	var samples strings.Builder
	_, _ = recording.ReadFile(p.recording, func(sample sample.Sample) error { // It may not have begun.
		if report := m.Apply(sample); report != nil {
			reports = append(reports, report)
		}
		return json.NewEncoder(&samples).Encode(sample)
	})
	return reports, samples.String()
}

// until waits for the latest Report to meet a condition.
func (p *process) until(what string, holds func(*report.Report) bool) (latest *report.Report) {
	p.t.Helper()
	labtest.Until(p.t, what, func(context.Context) error {
		if p.hasEnded() {
			return wait.Hopeless(errors.New("whylag has ended"))
		}
		reports, _ := p.replay()
		if len(reports) == 0 {
			return errors.New("no Report yet")
		}
		if latest = reports[len(reports)-1]; !holds(latest) {
			return fmt.Errorf("lag %v, problems %v", latest.Lag.Records, latest.Problems)
		}
		return nil
	})
	return latest
}

// family returns the folders in /proc of whylag and of all that it has started, orphans included.
func (p *process) family() (folders []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("TMPDIR="+p.temp+"\x00")) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	return folders
}

func (p *process) requireNothingLeft() {
	p.t.Helper()
	eventually(p.t, "whylag's processes and files to go", func() bool {
		files, err := os.ReadDir(p.temp)
		return err == nil && len(files)+len(p.family()) == 0
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	labtest.Until(t, what, func(context.Context) error {
		if !holds() {
			return errors.New("not yet")
		}
		return nil
	})
}
