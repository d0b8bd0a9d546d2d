package display

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// Frame is a painted screen: rows of at most Width cells, each of which sets its own colours.
type Frame struct {
	Width, Height int
	Text          string
}

// Differ works out what takes a terminal from one Frame to the next. The zero Differ knows nothing
// of the terminal, and so begins by clearing it.
type Differ struct {
	renderer *uv.TerminalRenderer
	cells    uv.ScreenBuffer
	rows     []string
	out      bytes.Buffer
}

// Changes is valid until the next call. It is empty if the Frame is the same as the last.
func (d *Differ) Changes(frame Frame) []byte {
	if frame.Width <= 0 || frame.Height <= 0 {
		return nil
	}
	if d.renderer == nil || frame.Width != d.cells.Width() || frame.Height != d.cells.Height() {
		d.reset(frame.Width, frame.Height)
	}
	rows := make([]string, frame.Height)
	copy(rows, strings.Split(frame.Text, "\n"))
	for y, row := range rows {
		if row != d.rows[y] {
			uv.NewStyledString(row).Draw(d.cells, uv.Rect(0, y, frame.Width, 1))
		}
	}
	d.rows = rows
	d.out.Reset()
	d.renderer.Render(d.cells.RenderBuffer)
	_ = d.renderer.Flush() // A Buffer takes all.
	return d.out.Bytes()
}

func (d *Differ) reset(width, height int) {
	// Told of no TERM, the renderer keeps to the sequences that every terminal has.
	d.renderer = uv.NewTerminalRenderer(&d.out, nil)
	d.renderer.SetColorProfile(colorprofile.TrueColor) // The Frame's colours already suit the terminal.
	d.renderer.SetFullscreen(true)
	d.renderer.Erase()
	d.cells, d.rows = uv.NewScreenBuffer(width, height), make([]string, height)
	d.cells.Method = ansi.GraphemeWidth
}
