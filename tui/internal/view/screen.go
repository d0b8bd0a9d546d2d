// Package view draws whole screens from Reports. It keeps no state and reads no clock: the same
// input gives the same picture. Each pane has a file, and layout.go shares the room among them.
package view

import (
	"fmt"
	"time"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

// unlimited is a number of rows that nothing reaches.
const unlimited = 1 << 20

// Screen is what every picture needs to know.
type Screen struct {
	Width, Height int
	Style         model.Style
	// Label is a word for the header, such as REPLAY.
	Label string
	// Hints are the keys for the footer. The last two stay when it is narrow.
	Hints []Hint
}

// Hint is a key and what it does.
type Hint struct{ Keys, Does string }

// Picture is at most Height lines of at most Width cells.
type Picture struct {
	Lines []ink.Line
	// Page is the number of rows in the part that scrolls, and MaxScroll how far it can.
	Page, MaxScroll int
}

// Monitor is what is being looked at in a Report.
type Monitor struct {
	Report *model.Report
	// Zoom is the pane that fills the screen, or 0.
	Zoom   Pane
	Scroll int
	// Paused is how far Report is from the latest one, while the picture is frozen.
	Paused model.Opt[time.Duration]
}

// scene is one Report and the way to put it into words. Panes are its methods.
type scene struct {
	format
	*model.Report
}

// Monitor draws the verdict above the panes that fit, or above the zoomed one.
func (s Screen) Monitor(m Monitor) Picture {
	sc := scene{format{s.Style}, m.Report}
	top := append([]ink.Line{s.header(sc.heading(m.Paused))}, margin(sc.verdict(s.Width-2, s.Height))...)
	if m.Zoom != 0 {
		return s.scrolling(top, sc.zoomed(m.Zoom), m.Scroll)
	}
	return s.picture(top, frame(sc.layout(s.Width, s.room(top)), s.Width))
}

// room is the number of rows between top and the footer.
func (s Screen) room(top []ink.Line) int { return s.Height - len(top) - 1 }

// scrolling gives one pane all the room, and shows the part of it that starts at row scroll.
func (s Screen) scrolling(top []ink.Line, p pane, scroll int) Picture {
	page := s.room(top) - 2
	if page < 1 || s.Width < narrowestFrame {
		return s.picture(top, nil)
	}
	content := p.draw(s.Width-paneMargins, page)
	maxScroll := max(len(content.lines)-page, 0)
	scroll = min(max(scroll, 0), maxScroll)
	if maxScroll > 0 {
		position := ink.Dim.Say(fmt.Sprintf("%d-%d of %d", scroll+1, scroll+page, len(content.lines)))
		room := s.Width - paneMargins - asideMargins - p.title().Width()
		content.aside = ink.FirstFit(room, ink.Join(2, content.aside, position), position)
	}
	content.lines = content.lines[scroll:]
	picture := s.picture(top, frame([]row{{height: page, boxes: []box{{p.title(), content, s.Width - paneMargins}}}}, s.Width))
	picture.Page, picture.MaxScroll = page, maxScroll
	return picture
}

// picture puts the footer on the last row, if top leaves one, and cuts everything to the screen.
func (s Screen) picture(top, body []ink.Line) Picture {
	lines := make([]ink.Line, max(s.Height, 0))
	used := copy(lines, top)
	if used < len(lines) {
		copy(lines[used:], body)
		lines[len(lines)-1] = s.footer()
	}
	for i, line := range lines {
		lines[i] = line.Cut(s.Width)
	}
	return Picture{Lines: lines}
}

func (s Screen) footer() ink.Line {
	hints := make([]ink.Line, len(s.Hints))
	for i, hint := range s.Hints {
		hints[i] = ink.Join(1, ink.Key.Say(hint.Keys), ink.Dim.Say(hint.Does))
	}
	for len(hints) > 2 && ink.Join(2, hints...).Width() > s.Width-2 {
		hints = append(hints[:len(hints)-3], hints[len(hints)-2:]...)
	}
	return ink.Concat(ink.Gap(1), ink.Join(2, hints...))
}

func margin(lines []ink.Line) []ink.Line {
	for i, line := range lines {
		lines[i] = ink.Concat(ink.Gap(1), line)
	}
	return lines
}

// first keeps at most n items.
func first[T any](items []T, n int) []T { return items[:min(max(n, 0), len(items))] }
