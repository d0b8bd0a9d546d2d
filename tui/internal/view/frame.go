package view

import (
	"slices"

	"github.com/whylag/whylag/tui/internal/ink"
)

const (
	// paneMargins is the border and the space on both sides of a pane that has a row to itself.
	paneMargins = 4
	// paneGap is what separates two panes in a row.
	paneGap = 3
	// asideMargins is what a top border needs besides a title and an aside.
	asideMargins   = 5
	narrowestFrame = 24
)

// row is panes side by side. Its height leaves out the borders.
type row struct {
	height int
	boxes  []box
}

// box is a pane that has been drawn.
type box struct {
	title ink.Line
	content
	width int
}

// frame draws borders around rows. Neighbours share one, which saves rows on a small screen.
func frame(rows []row, width int) []ink.Line {
	if len(rows) == 0 {
		return nil
	}
	var lines []ink.Line
	var above row
	for _, r := range rows {
		lines = append(lines, rule(above, r, width))
		for y := range r.height {
			line := ink.Border.Say("│")
			for _, b := range r.boxes {
				var text ink.Line
				if y < len(b.lines) {
					text = b.lines[y]
				}
				line = ink.Concat(line, ink.Gap(1), text.Left(b.width), ink.Border.Say(" │"))
			}
			lines = append(lines, line)
		}
		above = r
	}
	return append(lines, rule(above, row{}, width))
}

// walls lists the columns of a row's upright borders.
func (r row) walls() []int {
	if len(r.boxes) == 0 {
		return nil
	}
	walls := []int{0}
	for i, b := range r.boxes {
		walls = append(walls, walls[i]+b.width+paneGap)
	}
	return walls
}

// rule is the border between two rows, either of which may be empty, with the titles of the lower.
func rule(above, below row, width int) ink.Line {
	up, down := above.walls(), below.walls()
	glyphs := make([]rune, width)
	for x := range glyphs {
		choices := []rune("─┴┬┼")
		switch x {
		case 0:
			choices = []rune("─╰╭├")
		case width - 1:
			choices = []rune("─╯╮┤")
		}
		choice := 0
		if slices.Contains(up, x) {
			choice++
		}
		if slices.Contains(down, x) {
			choice += 2
		}
		glyphs[x] = choices[choice]
	}

	var line ink.Line
	drawn := 0
	place := func(x int, text ink.Line) {
		line = ink.Concat(line, ink.Border.Say(string(glyphs[drawn:x])), ink.Gap(1), text, ink.Gap(1))
		drawn = x + text.Width() + 2
	}
	for i, b := range below.boxes {
		title := b.title.Cut(b.width - 2)
		place(down[i]+2, title)
		if aside := b.aside.Width(); aside > 0 && title.Width()+aside+asideMargins <= b.width {
			place(down[i+1]-aside-3, b.aside)
		}
	}
	return ink.Concat(line, ink.Border.Say(string(glyphs[drawn:])))
}
