// Package tui is whylag's live screen. It draws the model's Reports and handles keys; it decides
// nothing about health, and never waits on the network.
//
// Importing it also stops bubbletea from querying the terminal at start, which would stall every
// command for five seconds on a terminal that does not answer.
package tui

import (
	"context"
	"fmt"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/hush"
	"github.com/whylag/whylag/tui/internal/ink"
)

func init() { hush.Restore() }

// Source is where the screen gets what it draws. None of its methods may block.
type Source interface {
	// Report is the latest Report on the watched subject, or nil until there is one.
	Report() *model.Report
	// Overview is the latest view of every subject, or nil until there is one.
	Overview() *model.Overview
	// ReportAt is the last Report at or before a time, or nil if none is kept.
	ReportAt(time.Time) *model.Report
	// Focus is told what the screen shows: the list, or one subject.
	Focus(model.Focus)
	// Changed is ready to receive from when Report or Overview has something new. It is called anew
	// before each wait.
	Changed() <-chan struct{}
}

// KeySampler is what a Source adds if it can read records; a replay cannot. The screen calls it in
// the background, and only when the user asks.
type KeySampler interface {
	SampleKeys(context.Context, model.KeyQuery) (model.KeySample, error)
}

// Options are the choices that a user makes before the screen opens.
type Options struct {
	// Subject is what to watch. If it is unknown, the screen opens on a list to choose from.
	Subject model.Opt[model.Subject]
	// ASCII keeps to characters that every terminal has.
	ASCII bool
	Color Color
	// Label is a word for the header, such as REPLAY.
	Label string
	// Location is the zone of the times shown; nil means UTC.
	Location *time.Location
}

// framesPerSecond bounds how often the terminal is written to. More only costs idle CPU.
const framesPerSecond = 20

// Run shows the screen on standard output, which must be a terminal, until the user quits or ctx
// ends. It then restores the terminal and returns nil. Signals are left to the caller.
func Run(ctx context.Context, source Source, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	painter := ink.NewPainter(options.Color.profile(os.Getenv), ink.Standard, options.ASCII)
	screen := newApp(ctx.Done(), source, options, painter)
	defer screen.hotKeys.stop()
	program := tea.NewProgram(screen,
		tea.WithAltScreen(), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("show the screen: %w", err)
	}
	return nil
}
