package jvm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// guarded runs a command beside a shell that blocks on a pipe from us. When the pipe closes,
// because we stop the process or die in any way, that shell kills its own process group. This
// works on every Unix, and on a process that is frozen.
const guarded = `(read -r _ <&3; kill -KILL 0) & exec "$@" 3<&-`

// IsGuard says whether a command line is that of such a shell, which is a child of the process.
func IsGuard(commandLine string) bool { return strings.Contains(commandLine, guarded) }

// Command describes a JVM to start.
type Command struct {
	Name      string // Names the process in errors, and its log file.
	Dir       string // The working folder, which takes the log and temporary files.
	Launcher  []string
	ClassPath []string
	HeapMB    int
	Flags     []string
	Main      string
	Args      []string
}

// Process is a running Command.
type Process struct {
	name     string
	argv     []string
	logPath  string
	cmd      *exec.Cmd
	lifeline *os.File
	exited   chan struct{}
	exitErr  error
}

// Start runs the command with flags that favour a quick start over peak speed.
func (c Command) Start() (*Process, error) {
	argv := append([]string{}, c.Launcher...)
	argv = append(argv, "java",
		fmt.Sprintf("-Xmx%dm", c.HeapMB),
		"-XX:+IgnoreUnrecognizedVMOptions", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:-PrintWarnings",
		"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir="+c.Dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-cp", strings.Join(c.ClassPath, string(os.PathListSeparator)))
	argv = append(argv, c.Flags...)
	argv = append(argv, c.Main)
	return start(c.Name, c.Dir, append(argv, c.Args...))
}

func start(name, dir string, argv []string) (*Process, error) {
	log, err := os.CreateTemp(dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", append([]string{"-c", guarded, filepath.Base(argv[0])}, argv...)...)
	cmd.Dir = dir
	cmd.Stdout = log
	cmd.Stderr = log
	lifeline, err := startWithLifeline(cmd)
	_ = log.Close() // The child has its own copy, and nothing was written through ours.
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &Process{name: name, argv: argv, logPath: log.Name(), cmd: cmd, lifeline: lifeline, exited: make(chan struct{})}
	go func() {
		p.exitErr = cmd.Wait()
		_ = lifeline.Close() // Releases the guard.
		close(p.exited)
	}()
	return p, nil
}

// startWithLifeline gives cmd the reading end of a pipe as descriptor 3, and returns the other.
// A session of its own keeps the terminal's Ctrl+C away, so that the lab decides the order.
func startWithLifeline(cmd *exec.Cmd) (*os.File, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return ours, nil
}

// Stop kills the process and waits until it is gone. It may be called again.
func (p *Process) Stop() {
	_ = p.lifeline.Close() // Fails only when already closed.
	<-p.exited
}

// Restart kills the process if it still runs, and starts its command again with a new log.
func (p *Process) Restart() (*Process, error) {
	p.Stop()
	return start(p.name, p.cmd.Dir, p.argv)
}

// PID is the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Freeze suspends the process. Its ports go on accepting connections, and never answer.
func (p *Process) Freeze() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() error { return p.cmd.Process.Signal(syscall.SIGCONT) }

// Alive returns nil while the process runs, and afterwards an error with the end of its log.
func (p *Process) Alive() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s has ended (%s)\n%s", p.name, p.cmd.ProcessState, p.LogTail())
	default:
		return nil
	}
}

// Output waits for the process to end by itself, and returns all that it printed.
func (p *Process) Output(ctx context.Context) (string, error) {
	select {
	case <-ctx.Done():
		p.Stop()
		return "", ctx.Err()
	case <-p.exited:
	}
	if p.exitErr != nil {
		return "", p.Alive()
	}
	return p.Log()
}

// Log returns all that the process has printed so far.
func (p *Process) Log() (string, error) {
	out, err := os.ReadFile(p.logPath)
	return string(out), err
}

// LogTail returns the last few kilobytes that the process printed, under a heading.
func (p *Process) LogTail() string {
	const tailBytes = 6000
	out, err := os.ReadFile(p.logPath)
	if err != nil {
		return fmt.Sprintf("--- no log of %s: %v\n", p.name, err)
	}
	return fmt.Sprintf("--- log of %s\n%s\n", p.name, out[max(0, len(out)-tailBytes):])
}
