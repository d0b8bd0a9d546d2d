package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/whylag/whylag/lab/internal/wait"
)

const terminalWidth, terminalHeight = 120, 40

// terminal is whylag on a pseudo-terminal. It notes when each of some patterns first shows.
type terminal struct {
	cmd    *exec.Cmd
	master *os.File
	began  time.Time
	ended  chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	awaited  map[string]*regexp.Regexp
	shown    map[string]time.Duration
}

func (b *Bench) openTerminal(args []string, patterns ...string) (t *terminal, err error) {
	t = &terminal{
		cmd: exec.Command(b.Whylag, args...), emulator: vt.NewEmulator(terminalWidth, terminalHeight), ended: make(chan struct{}),
		awaited: map[string]*regexp.Regexp{}, shown: map[string]time.Duration{},
	}
	for _, pattern := range patterns {
		t.awaited[pattern] = regexp.MustCompile(pattern)
	}
	t.cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "TERM=xterm-256color", "CI=", "NO_COLOR=")
	t.began = time.Now()
	if t.master, err = pty.StartWithSize(t.cmd, &pty.Winsize{Cols: terminalWidth, Rows: terminalHeight}); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(t, t.master) // Ends with the program.
		close(t.ended)
	}()
	go func() { _, _ = io.Copy(t.master, t.emulator) }() // The emulator's replies, until it is closed.
	return t, nil
}

func (t *terminal) Write(output []byte) (int, error) {
	arrived := time.Since(t.began)
	t.mu.Lock()
	defer t.mu.Unlock()
	n, err := t.emulator.Write(output)
	for name, pattern := range t.awaited {
		if pattern.MatchString(t.emulator.String()) {
			t.shown[name] = arrived
			delete(t.awaited, name)
		}
	}
	return n, err
}

// shownAfter gives the time from the start until one of the patterns showed, if it has.
func (t *terminal) shownAfter(pattern string) (after time.Duration, shown bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	after, shown = t.shown[pattern]
	return after, shown
}

// await is shownAfter for a pattern that must show.
func (t *terminal) await(ctx context.Context, pattern string) (after time.Duration, err error) {
	err = wait.Until(ctx, "the screen", func(context.Context) error {
		var shown bool
		after, shown = t.shownAfter(pattern)
		if shown {
			return nil
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		err := fmt.Errorf("nothing matches %s in\n%s", pattern, strings.TrimSpace(t.emulator.String()))
		select {
		case <-t.ended:
			return wait.Hopeless(err)
		default:
			return err
		}
	})
	return after, err
}

func (t *terminal) pid() int { return t.cmd.Process.Pid }

// close lets whylag finish its recording. How it ends is no part of any figure.
func (t *terminal) close() {
	_ = t.cmd.Process.Signal(os.Interrupt)
	overdue := time.AfterFunc(10*time.Second, func() { _ = t.cmd.Process.Kill() })
	defer overdue.Stop()
	_ = t.cmd.Wait()
	_ = t.master.Close()
	if replies, ok := t.emulator.InputPipe().(io.Closer); ok {
		_ = replies.Close()
	}
}
