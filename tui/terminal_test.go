//go:build unix

package tui

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
)

const asProgram = "WHYLAG_TUI_TEST_PROGRAM"

// TestMain lets the test binary stand in for a program that shows the screen, because what happens
// before main can only be seen from outside.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		m.Run()
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	source := &fakeSource{}
	source.pass(1)
	before, _ := term.GetState(os.Stdin.Fd())
	err := Run(ctx, source, Options{Subject: model.Some(model.Subject{})})
	after, _ := term.GetState(os.Stdin.Fd())
	fmt.Printf("TERM=%s error=%v restored=%t;", os.Getenv("TERM"), err, *before == *after)
}

func TestOnATerminalThatNeverAnswers(t *testing.T) {
	for name, end := range map[string]func(*os.File, *os.Process) error{
		"q":       func(terminal *os.File, _ *os.Process) error { _, err := terminal.WriteString("q"); return err },
		"ctrl+c":  func(terminal *os.File, _ *os.Process) error { _, err := terminal.WriteString("\x03"); return err },
		"context": func(_ *os.File, process *os.Process) error { return process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			program := exec.CommandContext(ctx, os.Args[0])
			program.Env = []string{asProgram + "=1", "TERM=xterm-256color"} // With CI set there is no query to stop.
			terminal, err := pty.StartWithSize(program, &pty.Winsize{Cols: 80, Rows: 24})
			require.NoError(t, err)
			defer func() { assert.NoError(t, terminal.Close()) }()

			var output strings.Builder
			reader := bufio.NewReader(terminal)
			await := func(text string) {
				for !strings.HasSuffix(output.String(), text) {
					b, err := reader.ReadByte()
					require.NoError(t, err, "waiting for %q in %q", text, output.String())
					output.WriteByte(b)
				}
			}
			await("quit")
			assert.Contains(t, output.String(), "SOURCE SPIKE")
			assert.NotContains(t, output.String(), "\x1b]11;?", "the background colour was asked for")

			require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Cols: 200, Rows: 50}))
			await("Figures")

			require.NoError(t, end(terminal, program.Process))
			await(ansi.ResetModeAltScreenSaveCursor)
			await("TERM=xterm-256color error=<nil> restored=true;")
			require.NoError(t, program.Wait())
		})
	}
}
