package view

import "github.com/whylag/whylag/tui/internal/ink"

// table lines up rows under titles. Columns that do not fit are dropped from the right.
type table struct {
	columns []column
	rows    [][]ink.Line
}

type column struct {
	title string
	// numeric columns are aligned right, and wide enough not to shift as figures change.
	numeric bool
}

func numeric(title string) column { return column{title: title, numeric: true} }

// add appends a row: its name, and a value in tone for each other column.
func (t *table) add(name ink.Line, tone ink.Tone, values ...string) {
	cells := []ink.Line{name}
	for _, value := range values {
		cells = append(cells, figure(value, tone))
	}
	t.rows = append(t.rows, cells)
}

// lines gives the titles, then one line for each row.
func (t *table) lines(width int) []ink.Line {
	const gap, leastNumeric = 2, 6
	lines := make([]ink.Line, len(t.rows)+1)
	used := 0
	for x, c := range t.columns {
		cells := []ink.Line{ink.Dim.Say(c.title)}
		for _, row := range t.rows {
			cells = append(cells, row[x])
		}
		align, size := ink.Line.Left, ink.Widest(cells...)
		if c.numeric {
			align, size = ink.Line.Right, max(size, leastNumeric)
		}
		if x > 0 && used+size > width {
			break
		}
		for y, cell := range cells {
			lines[y] = ink.Join(gap, lines[y], align(cell, min(size, width)))
		}
		used += size + gap
	}
	return lines
}
