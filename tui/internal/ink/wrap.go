package ink

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks the Line at spaces into at least one row of at most width cells. A word is split only
// if it is wider than a row. When rows run out, the last one ends with an ellipsis.
func (l Line) Wrap(width, rows int) []Line {
	if width < 2 || rows <= 1 || l.Width() <= width {
		return []Line{l.Cut(width)}
	}
	var wrapped []Line
	var row Line
	used := 0
	for _, span := range l {
		for word := range strings.SplitAfterSeq(span.Text, " ") {
			for len(wrapped) < rows-1 && used+cellsOf(strings.TrimRight(word, " ")) > width {
				if used == 0 {
					head := ansi.Truncate(word, width, "")
					row = span.Tone.Say(head)
					word = strings.TrimPrefix(word, head)
				}
				wrapped = append(wrapped, row.trimmed().Cut(width))
				row, used = nil, 0
				word = strings.TrimLeft(word, " ")
			}
			row = append(row, span.Tone.Say(word)...)
			used += cellsOf(word)
		}
	}
	row = row.trimmed()
	if len(row) > 0 || len(wrapped) == 0 {
		wrapped = append(wrapped, row.Cut(width))
	}
	return wrapped
}

// trimmed drops trailing spaces, except from a badge.
func (l Line) trimmed() Line {
	for len(l) > 0 && !l[len(l)-1].Tone.filled() {
		last := l[len(l)-1]
		l = l[:len(l)-1]
		if text := strings.TrimRight(last.Text, " "); text != "" {
			return Concat(l, last.Tone.Say(text))
		}
	}
	return l
}

// Hang wraps body to the right of label, and indents the rows after the first to match.
func Hang(label, body Line, width, rows int) []Line {
	indent := label.Width()
	lines := body.Wrap(width-indent, rows)
	for i, line := range lines {
		if i > 0 {
			label = Gap(indent)
		}
		lines[i] = Concat(label, line).Cut(width)
	}
	return lines
}

// Pack fills rows of width cells with whole items, gap cells apart.
func Pack(width, gap int, items ...Line) []Line {
	var rows []Line
	for _, item := range items {
		switch last := len(rows) - 1; {
		case len(item) == 0:
		case last >= 0 && rows[last].Width()+gap+item.Width() <= width:
			rows[last] = Join(gap, rows[last], item)
		default:
			rows = append(rows, item.Cut(width))
		}
	}
	return rows
}
