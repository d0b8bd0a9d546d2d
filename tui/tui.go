// Package tui is whylag's live screen. It draws the model's Reports and handles keys; it decides
// nothing about health, and never waits on the network.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/whylag/whylag/internal/crash"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
	"github.com/whylag/whylag/tui/internal/ink"
)

// Options are the choices that a user makes before the screen opens.
type Options struct {
	// Subject is what to watch. If it is unknown, the screen opens on a list to choose from.
	// Esc leads to that list unless Subject names a group or a job.
	Subject opt.Opt[sample.Subject]
	// ASCII keeps to characters that every terminal has.
	ASCII bool
	Color Color
	// ColorBlind keeps to colours that can be told apart without red and green.
	ColorBlind bool
	// Label is a word for the header, such as REPLAY.
	Label string
	// Notice stands in the footer for the first seconds.
	Notice string
	// Location is the zone of the times shown; nil means UTC.
	Location *time.Location
	// Mask is as in [text.Style]. A key turns it on and off, and with Redact it starts on.
	Mask   func(kind text.SpanKind, name string) string
	Redact bool
}

// Run shows the screen on standard output, which must be a terminal, until the user quits or ctx
// ends. It then restores the terminal, prints the last verdict and returns nil. SIGINT, SIGTERM and
// SIGHUP are left to the caller. After a panic in the screen it restores the terminal, prints the
// stack and returns an error.
func Run(ctx context.Context, source Source, options Options) error {
	if options.Redact && options.Mask == nil {
		return errors.New("show the screen: Redact needs a Mask")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	palette, profile := ink.Standard, options.Color.profile(os.Getenv)
	if options.ColorBlind {
		palette = ink.ColorBlind
	}
	screen := newApp(ctx.Done(), source, options, ink.NewPainter(profile, palette, options.ASCII))
	screen.terminal.File = os.Stdout
	defer screen.saving.Wait()
	defer screen.hotKeys.stop()
	defer screen.history.stop()
	// Bubble Tea draws a change at once, and then wakes at this rate for half a second, which costs CPU after every poll.
	const framesPerSecond = 30
	program := tea.NewProgram(screen, tea.WithOutput(&screen.terminal), tea.WithColorProfile(profile), tea.WithoutSignalHandler(),
		tea.WithFPS(framesPerSecond))
	stopForSignals, stopForPanics := beforeAbort(program.Kill), crash.Before(program.Kill)
	_, err := program.Run()
	stopForSignals()
	stopForPanics()
	switch last := screen.monitor.latest; {
	case errors.Is(err, tea.ErrProgramPanic):
		return errors.New("internal error: please report it, with the stack above")
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("show the screen: %w", err)
	case last == nil || len(last.Missing) == 0:
		_, _ = os.Stdout.WriteString(screen.status(last)) // After SIGHUP there may be no terminal to tell.
	}
	return nil
}
