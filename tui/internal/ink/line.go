// Package ink is text with meaning in place of colour. Panes build Lines in Unicode and name a Tone
// for each piece; only a [Painter] knows what the terminal can show.
package ink

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Span is a run of printable text in one Tone.
type Span struct {
	Text string
	Tone Tone
}

// Line is one row of the screen, or a part of one. Its methods never change it.
type Line []Span

// Say makes a Line of text in this Tone.
func (t Tone) Say(text string) Line {
	// This selector widens whatever stands before it, on some terminals only, and has no ink itself.
	const emojiSelector = "\ufe0f"
	text = strings.ReplaceAll(text, emojiSelector, "")
	if text == "" {
		return nil
	}
	return Line{{Text: text, Tone: t}}
}

// Repeat makes a Line of n glyphs in this Tone; none if n is negative.
func (t Tone) Repeat(glyph string, n int) Line { return t.Say(strings.Repeat(glyph, max(n, 0))) }

// Gap is n spaces.
func Gap(n int) Line { return Plain.Repeat(" ", n) }

// Concat puts parts end to end.
func Concat(parts ...Line) Line { return slices.Concat(parts...) }

// Join puts gap spaces between the parts that are not empty.
func Join(gap int, parts ...Line) Line {
	spans := 0
	for _, part := range parts {
		spans += len(part)
	}
	if spans == 0 {
		return nil
	}
	line := make(Line, 0, spans+len(parts)-1)
	for _, part := range parts {
		if len(line) > 0 && len(part) > 0 {
			line = append(line, Gap(gap)...)
		}
		line = append(line, part...)
	}
	return line
}

// cellsOf is the width of a text. Most text is ASCII and our own glyphs, which need no look-up.
func cellsOf(text string) int {
	cells := 0
	for _, r := range text {
		if ours := r >= ' ' && r <= '~' || r >= '─' && r <= '●' || r >= '⠀' && r <= '⣿' || r == '·' || r == '…'; !ours {
			return ansi.StringWidth(text)
		}
		cells++
	}
	return cells
}

// Width counts terminal cells.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += cellsOf(span.Text)
	}
	return width
}

// String is the text without its tones.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Tint puts the whole Line in one Tone.
func (l Line) Tint(tone Tone) Line { return tone.Say(l.String()) }

// Cut shortens the Line to at most width cells, and ends it with an ellipsis if it did.
func (l Line) Cut(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width <= 0 {
		return nil
	}
	var cut Line
	space := width - 1
	for _, span := range l {
		cells := cellsOf(span.Text)
		if cells > space {
			return append(cut, Span{Text: ansi.Truncate(span.Text, space, "") + "…", Tone: span.Tone})
		}
		cut = append(cut, span)
		space -= cells
	}
	return cut
}

// Left makes the Line exactly width cells, padded on the right.
func (l Line) Left(width int) Line {
	cut := l.Cut(width)
	return Concat(cut, Gap(width-cut.Width()))
}

// Right makes the Line exactly width cells, padded on the left.
func (l Line) Right(width int) Line {
	cut := l.Cut(width)
	return Concat(Gap(width-cut.Width()), cut)
}

// Centre makes the Line exactly width cells, padded on both sides.
func (l Line) Centre(width int) Line { return Concat(Gap((width-l.Width())/2), l).Left(width) }

// Spread puts two parts at the ends of width cells. The left one is cut first.
func Spread(left, right Line, width int) Line {
	if len(right) == 0 {
		return left.Cut(width)
	}
	right = right.Cut(width)
	space := width - right.Width()
	return Concat(left.Cut(space-2).Left(space), right)
}

// FirstFit picks the first choice that fits in width cells, or else the last, cut.
func FirstFit(width int, choices ...Line) Line {
	for _, choice := range choices {
		if choice.Width() <= width {
			return choice
		}
	}
	return choices[len(choices)-1].Cut(width)
}

// Widest is the width of the widest Line.
func Widest(lines ...Line) int {
	widest := 0
	for _, line := range lines {
		widest = max(widest, line.Width())
	}
	return widest
}
