package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/wait"
)

// terminal is a program on a pseudo-terminal, with an emulator in place of a window.
type terminal struct {
	t           testing.TB
	cmd         *exec.Cmd
	master, tty *os.File
	modeAtStart *term.State
	ended       chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	// bitsPerSecond, unless it is 0, slows what the program writes to the pace of a link.
	bitsPerSecond int
	// arrivals are the times at which output has come through.
	arrivals []time.Time
}

func openTerminal(t testing.TB, width, height int, program string, args ...string) *terminal {
	t.Helper()
	master, tty, err := pty.Open()
	require.NoError(t, err)
	s := &terminal{t: t, master: master, tty: tty, emulator: vt.NewEmulator(width, height), ended: make(chan struct{})}
	s.resize(width, height)
	s.modeAtStart = s.mode()

	s.cmd = command(context.Background(), program, args...)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait() // quit looks at the exit code.
		close(s.ended)
	}()
	// Both copies end when the terminal is closed. The second carries the emulator's replies.
	go func() { _, _ = io.Copy(s, master) }()
	go func() { _, _ = io.Copy(master, s.emulator) }()
	t.Cleanup(s.close)
	return s
}

func (s *terminal) close() {
	if s.alive() == nil {
		assert.NoError(s.t, syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL))
		<-s.ended
	}
	replies, _ := s.emulator.InputPipe().(io.Closer)
	assert.NoError(s.t, errors.Join(s.tty.Close(), s.master.Close(), replies.Close()))
}

func (s *terminal) Write(output []byte) (int, error) {
	const packetBytes = 1400
	for packet := range slices.Chunk(output, packetBytes) {
		s.mu.Lock()
		pace := s.bitsPerSecond
		s.mu.Unlock()
		if pace > 0 {
			time.Sleep(time.Duration(8*len(packet)) * time.Second / time.Duration(pace))
		}
		s.mu.Lock()
		s.arrivals = append(s.arrivals, time.Now())
		_, err := s.emulator.Write(packet)
		s.mu.Unlock()
		if err != nil {
			return 0, err
		}
	}
	return len(output), nil
}

func (s *terminal) throttle(bitsPerSecond int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bitsPerSecond = bitsPerSecond
}

// arrivedSince lists the arrivals after a time.
func (s *terminal) arrivedSince(start time.Time) []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.arrivals), start.After)
}

func (s *terminal) look() (text string, alternate bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String(), s.emulator.IsAltScreen()
}

func (s *terminal) mode() *term.State {
	state, err := term.GetState(int(s.master.Fd()))
	require.NoError(s.t, err)
	return state
}

// resize blanks the emulator, so that whatever shows afterwards was drawn for the new size.
func (s *terminal) resize(width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	_, err := s.emulator.WriteString("\x1b[2J")
	require.NoError(s.t, errors.Join(err, pty.Setsize(s.tty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})))
}

func (s *terminal) press(keys string) {
	_, err := s.master.WriteString(keys)
	require.NoError(s.t, err)
}

func (s *terminal) alive() error {
	select {
	case <-s.ended:
		return wait.Hopeless(fmt.Errorf("the program has ended: %v", s.cmd.ProcessState))
	default:
		return nil
	}
}

// await waits for one screen that matches all the patterns, and returns it.
func (s *terminal) await(patterns ...string) (text string) {
	s.t.Helper()
	labtest.Until(s.t, "the screen", func(context.Context) error {
		text, _ = s.look()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				return errors.Join(fmt.Errorf("nothing matches %s in\n%s", pattern, text), s.alive())
			}
		}
		return nil
	})
	return text
}

// quit presses q, and checks that the program ends well.
func (s *terminal) quit() {
	s.t.Helper()
	s.end(func() { s.press("q") }, exitOK)
}

// end checks that an action ends the program, and that the terminal is left as it was found.
func (s *terminal) end(action func(), exitCode int) {
	s.t.Helper()
	_, alternate := s.look()
	assert.True(s.t, alternate, "the screen is drawn on the alternate buffer")
	assert.NotEqual(s.t, s.modeAtStart, s.mode(), "the terminal is raw while the screen is up")
	pressed := time.Now()
	action()
	select {
	case <-s.ended:
	case <-time.After(patience):
		require.Fail(s.t, "the program did not end")
	}
	s.t.Logf("quit in %s", time.Since(pressed).Round(time.Millisecond))
	assert.Equal(s.t, exitCode, s.cmd.ProcessState.ExitCode())
	assert.Equal(s.t, s.modeAtStart, s.mode(), "the terminal's mode is restored")
	labtest.Until(s.t, "the normal buffer to return", func(context.Context) error {
		if text, alternate := s.look(); alternate {
			return errors.New(text)
		}
		return nil
	})
}
