package drill

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/whylag/whylag/lab/internal/jvm"
)

// programs are the checkout's binaries, in a temporary folder.
type programs struct{ *jvm.Scratch }

func build(ctx context.Context) (*programs, error) {
	const module = "github.com/whylag/whylag/"
	scratch, err := jvm.NewScratch("drill")
	if err != nil {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, "go", "build", "-o", scratch.Path,
		module+"cmd/whylag", module+"cmd/lagload", module+"lab/internal/drill/rescale").CombinedOutput()
	if err != nil {
		scratch.Remove()
		return nil, fmt.Errorf("building: %w\n%s", err, out)
	}
	return &programs{scratch}, nil
}

func (p *programs) path(name string) string { return filepath.Join(p.Path, name) }

// process is one of the programs, running.
type process struct {
	name string
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// start logs what the program prints. It keeps the user's own config and variables from it, since
// they may name a real webhook or command.
func (p *programs) start(ctx context.Context, log *slog.Logger, name string, args []string, env ...string) (*process, error) {
	cmd := exec.CommandContext(ctx, p.path(name), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "WHYLAG_") })
	cmd.Env = append(append(cmd.Env, "XDG_CONFIG_HOME="+p.Path, "STATE_DIRECTORY="+p.Path), env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr, cmd.WaitDelay = endWithLab(), 10*time.Second
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := &process{name: name, cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(started.done)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			log.Info(name + ": " + lines.Text())
		}
		started.err = cmd.Wait()
	}()
	return started, nil
}

func (p *process) wait() error {
	<-p.done
	if p.err != nil {
		return fmt.Errorf("%s: %w", p.name, p.err)
	}
	return nil
}

func (p *process) alive() error {
	select {
	case <-p.done:
		return errors.Join(fmt.Errorf("%s has ended", p.name), p.err)
	default:
		return nil
	}
}

// kill sends SIGKILL, which leaves the program no time to save anything.
func (p *process) kill() error {
	err := p.cmd.Process.Kill()
	<-p.done
	return err
}

func (p *process) stop() error {
	_ = p.cmd.Cancel() // It may have ended, and then wait says how.
	return p.wait()
}
