package tunnel

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whylag/whylag/internal/auth/child"
)

// master is one logged-in ssh.
type master struct {
	socket string
	log    *log
	// ended is closed when the connection is gone.
	ended chan struct{}
	// close may be called again.
	close func()

	borrowed bool
	hung     atomic.Bool
}

// borrow returns the connection that the user shares by ControlMaster, if one is open. It needs no
// second factor, and stays open after us.
func (c client) borrow(ctx context.Context) *master {
	if c.sharedSocket == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	control, err := greet(ctx, c.sharedSocket)
	if err != nil {
		return nil
	}
	m := &master{socket: c.sharedSocket, log: new(log), ended: make(chan struct{}), borrowed: true}
	m.close = func() {
		_ = control.Close()
		<-m.ended
	}
	go func() {
		_, _ = io.Copy(io.Discard, control)
		close(m.ended)
	}()
	return m
}

// unattendedLimit bounds a login that nobody watches.
const unattendedLimit = 30 * time.Second

func (c client) login(ctx context.Context, mayAsk bool) (*master, error) {
	if !mayAsk {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, unattendedLimit)
		defer cancel()
	}
	m, err := c.start(mayAsk)
	if err != nil {
		return nil, fmt.Errorf("cannot start ssh: %w", err)
	}
	defer m.log.echoTo(nil)
	for {
		select {
		case <-m.ended:
		case <-ctx.Done():
		case <-time.After(20 * time.Millisecond):
			// The socket appears once the login is done.
			if _, err := os.Stat(m.socket); err != nil {
				continue
			}
			// Told not to check keys, ssh goes on after a changed one, and merely drops its forwardings.
			if m.log.reason() != keyChanged {
				return m, nil
			}
		}
		m.close()
		return nil, loginError{destination: c.name, reason: m.log.reason(), said: m.log.lastLine()}
	}
}

// reaper waits for its input to close, as it does however whylag ends, and then ends ssh.
const reaper = `read -r _; kill -s TERM -- "$1"; kill -s CONT -- "$1"; rm -rf -- "$2"`

func (c client) start(mayAsk bool) (*master, error) {
	dir, err := privateDir()
	if err != nil {
		return nil, err
	}
	m := &master{socket: filepath.Join(dir, "s"), log: new(log), ended: make(chan struct{})}
	ssh := exec.Command(c.program, c.arguments(m.socket, mayAsk)...)
	ssh.Stderr = m.log
	ssh.WaitDelay = 200 * time.Millisecond
	ssh.Env = child.Environ()
	if mayAsk {
		m.log.echoTo(c.terminal)
	} else {
		// BatchMode does not reach a jump host's ssh.
		ssh.Env = append(ssh.Env, "SSH_ASKPASS_REQUIRE=never", "DISPLAY=", "WAYLAND_DISPLAY=")
	}
	detached := !mayAsk || !child.HasTerminal()
	if detached {
		child.Detach(ssh)
	}
	if err := ssh.Start(); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	victim := ssh.Process.Pid
	if detached {
		victim = -victim // With its proxy commands.
	}
	guard := exec.Command("/bin/sh", "-c", reaper, "whylag-ssh-reaper", strconv.Itoa(victim), dir)
	guard.Env = child.Environ()
	child.Detach(guard)
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	go func() {
		_ = ssh.Wait() // Its log says why.
		close(m.ended)
	}()
	m.close = sync.OnceFunc(func() {
		if guard.Process != nil {
			_ = lifeline.Close()
			_ = guard.Wait()
		}
		select {
		case <-m.ended:
		case <-time.After(time.Second):
			_ = ssh.Process.Kill()
			<-m.ended
		}
		_ = os.RemoveAll(dir)
	})
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func privateDir() (string, error) {
	// A socket's path holds at most 103 bytes, of which our names and ssh's suffix take 42.
	if parent, err := filepath.Abs(os.TempDir()); err == nil && len(parent) <= 60 {
		if dir, err := os.MkdirTemp(parent, "whylag-ssh-"); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("/tmp", "whylag-ssh-")
}
