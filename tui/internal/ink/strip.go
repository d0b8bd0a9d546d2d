package ink

import "strings"

// Strip builds a Line glyph by glyph, with one Span for each run of a Tone. The zero Strip is empty.
type Strip struct {
	line Line
	run  strings.Builder
	tone Tone
}

// Add appends n of a glyph that is one cell wide. Spaces take no ink, so they join any run but a filled one.
func (s *Strip) Add(glyph rune, tone Tone, n int) {
	if tone != s.tone && (glyph != ' ' || s.tone.filled()) {
		s.line = s.Line()
		s.tone = tone
		s.run.Reset()
	}
	for range n {
		s.run.WriteRune(glyph)
	}
}

// Line is what has been added.
func (s *Strip) Line() Line {
	if s.run.Len() == 0 {
		return s.line
	}
	return append(s.line, Span{Text: s.run.String(), Tone: s.tone})
}
