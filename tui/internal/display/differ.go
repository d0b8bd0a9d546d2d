package display

import (
	"bytes"
	"slices"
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
	var whole []int
	for y, row := range rows {
		if row == d.rows[y] {
			continue
		}
		if last := y == len(rows)-1; isSentWhole(row, last) {
			whole = append(whole, y)
			row = standIn
		} else if isSentWhole(d.rows[y], last) {
			d.rewrite(y, standIn)
		}
		uv.NewStyledString(row).Draw(d.cells, uv.Rect(0, y, frame.Width, 1))
	}
	d.rows = rows
	d.out.Reset()
	d.renderer.Render(d.cells.RenderBuffer)
	for _, y := range whole {
		d.rewrite(y, rows[y])
	}
	_ = d.renderer.Flush() // A Buffer takes all.
	return d.out.Bytes()
}

// standIn is what the renderer takes a row that is sent whole to hold. It may erase rows that it thinks blank.
const standIn = "."

// isSentWhole picks the rows that the renderer gets wrong: those with characters that may not be one
// cell wide, on which terminals also disagree; and a blank last row, with which it erases the row above.
func isSentWhole(row string, last bool) bool {
	if last && strings.TrimSpace(ansi.Strip(row)) == "" {
		return true
	}
	return strings.ContainsFunc(row, func(r rune) bool {
		return r >= '\u0300' && (r < '─' || r > '●') && (r < '⠀' || r > '⣿') && r != '…' && r != '✓' && r != '✗'
	})
}

// rewrite bypasses the renderer, and leaves the cursor where the renderer thinks it is.
func (d *Differ) rewrite(y int, row string) {
	d.renderer.MoveTo(0, y)
	_, _ = d.renderer.WriteString(ansi.EraseEntireLine + ansi.ResetModeAutoWrap + row + "\r" + ansi.SetModeAutoWrap)
}

func (d *Differ) reset(width, height int) {
	// For plain xterm the renderer keeps to sequences that tmux, screen, PuTTY and Linux have too.
	d.renderer = uv.NewTerminalRenderer(&d.out, []string{"TERM=xterm"})
	d.renderer.SetColorProfile(colorprofile.TrueColor) // The Frame's colours already suit the terminal.
	d.renderer.SetFullscreen(true)
	d.renderer.Erase()
	d.cells, d.rows = uv.NewScreenBuffer(width, height), slices.Repeat([]string{"?\n"}, height) // No row is like that.
}
