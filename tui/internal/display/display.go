// Package display sends a terminal only the cells that have changed.
//
// bubbletea sends a changed row whole, and handles no key while it waits on a slow link. So it is
// given a Display as its output and [Placeholder] as its view: it still sets the terminal's modes,
// and for as long as it has the alternate screen up, the Display draws the latest Frame there.
package display

import (
	"bytes"
	"io"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Placeholder is one cell wide, so that no screen cuts it. It never reaches the terminal.
const Placeholder = "\ufffc"

// Terminal is a file that bubbletea can put into raw mode.
type Terminal interface {
	io.ReadWriteCloser
	Fd() uintptr
}

// Display is a Terminal that also shows Frames.
type Display struct {
	Terminal
	woken chan struct{}

	// mu guards what waits to be sent, and is never held while writing.
	mu        sync.Mutex
	frame     Frame
	sequences []string
	// urgent marks a Frame that answers a key, and redraw one that cannot build on the last.
	urgent, redraw bool

	writing sync.Mutex
	// onScreen says that the alternate screen is on show, so that Frames may be drawn.
	onScreen bool
	differ   Differ
}

// New returns a Display that draws nothing until Run is called.
func New(terminal Terminal) *Display {
	return &Display{Terminal: terminal, woken: make(chan struct{}, 1)}
}

// Show replaces any Frame that has not been sent. It never waits.
func (d *Display) Show(frame Frame, urgent bool) {
	d.change(func() { d.frame, d.urgent = frame, d.urgent || urgent })
}

// Send passes on an escape sequence that draws nothing.
func (d *Display) Send(sequence string) {
	d.change(func() { d.sequences, d.urgent = append(d.sequences, sequence), true })
}

// Redraw clears the terminal and sends the whole Frame again.
func (d *Display) Redraw() { d.change(func() { d.urgent, d.redraw = true, true }) }

func (d *Display) change(apply func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	apply()
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

// Write takes bubbletea's output.
func (d *Display) Write(output []byte) (int, error) {
	d.writing.Lock()
	defer d.writing.Unlock()
	switch {
	case bytes.Contains(output, []byte(Placeholder)):
		return len(output), nil
	case bytes.Contains(output, []byte(ansi.CursorHomePosition)):
		// With this bubbletea ends its clearing of the alternate screen, at the start and on resuming.
		d.onScreen = true
		d.Redraw()
	case bytes.Contains(output, []byte(ansi.ResetModeAltScreenSaveCursor)):
		d.onScreen = false
		// GNU screen has no alternate screen by default, and would print what follows into the picture.
		_, _ = d.Terminal.Write([]byte(ansi.CursorHomePosition + ansi.EraseEntireScreen)) // If it fails, so does the next.
	}
	return d.Terminal.Write(output)
}

// Run sends Frames until done is closed. An urgent one goes at once. Later frames wait until the
// previous one has had time to send.
func (d *Display) Run(done <-chan struct{}) {
	var pauseOver <-chan time.Time
	for {
		select {
		case <-done:
			return
		case <-pauseOver:
			pauseOver = nil
		case <-d.woken:
		}
		if pause := d.flush(pauseOver != nil); pause > 0 {
			pauseOver = time.After(pause)
		}
	}
}

func (d *Display) flush(paused bool) (pause time.Duration) {
	d.writing.Lock()
	defer d.writing.Unlock()
	d.mu.Lock()
	frame := d.frame
	sequences := d.sequences
	redraw := d.redraw
	due := d.onScreen && (d.urgent || !paused)
	if due {
		d.sequences = nil
		d.urgent = false
		d.redraw = false
	}
	d.mu.Unlock()
	if !due {
		return 0
	}
	if redraw {
		d.differ = Differ{}
	}
	output := d.differ.Changes(frame)
	for _, sequence := range sequences {
		output = append(output, sequence...)
	}
	if len(output) == 0 {
		return 0
	}
	_, _ = d.Terminal.Write(output) // A terminal that has gone is noticed by SIGHUP, or by its reader.
	return pauseAfter(len(output), frame.Width*frame.Height)
}

// pauseAfter keeps a fast replay or a short interval from filling a slow link. It is at most a
// second, so that the picture is never older than that.
func pauseAfter(sent, cells int) time.Duration {
	const bytesPerCellPerSecond = 0.75
	return min(time.Duration(float64(sent)/(bytesPerCellPerSecond*float64(max(cells, 1)))*float64(time.Second)), time.Second)
}
