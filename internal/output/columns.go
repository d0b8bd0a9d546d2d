package output

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const columnGap = 2

// columns lines up a table, and can be used again for the next.
type columns struct {
	rows   []byte // A tab ends each cell but a row's last, and a newline each row.
	widths []int
}

// flush appends the rows, lined up and with no spaces at their ends, and forgets them.
func (c *columns) flush(out []byte) []byte {
	for row := range bytes.Lines(c.rows) {
		for i := 0; ; i++ {
			cell, after, more := bytes.Cut(row, []byte{'\t'})
			if !more {
				break
			}
			if i == len(c.widths) {
				c.widths = append(c.widths, 0)
			}
			c.widths[i], row = max(c.widths[i], utf8.RuneCount(cell)), after
		}
	}
	for row := range bytes.Lines(c.rows) {
		start := len(out)
		for i, more := 0, true; more; i++ {
			var cell []byte
			cell, row, more = bytes.Cut(row, []byte{'\t'})
			out = append(out, cell...)
			if more {
				out = append(out, strings.Repeat(" ", c.widths[i]+columnGap-utf8.RuneCount(cell))...)
			}
		}
		out = append(out[:start+len(bytes.TrimRight(out[start:], " \n"))], '\n')
	}
	c.rows = c.rows[:0]
	c.widths = c.widths[:0]
	return out
}

// aligned lines up tab-separated rows.
func aligned(rows []string) string {
	table := columns{rows: []byte(strings.Join(rows, "\n") + "\n")}
	return string(table.flush(nil))
}
