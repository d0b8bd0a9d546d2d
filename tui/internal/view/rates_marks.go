package view

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// ruler is a row of labels that never overlap: the first to claim a place keeps it.
type ruler struct {
	width  int
	labels []label
}

type label struct {
	from, to int
	text     ink.Line
}

func (r *ruler) place(from int, text ink.Line) bool {
	to := from + text.Width()
	if from < 0 || to > r.width || slices.ContainsFunc(r.labels, func(l label) bool { return from <= l.to && l.from <= to }) {
		return false
	}
	r.labels = append(r.labels, label{from, to, text})
	return true
}

// point puts an arrow at a column, with the first of the words that fits on either side of it.
func (r *ruler) point(column int, tone ink.Tone, words ...string) {
	for _, word := range append(words, "") {
		if r.place(column, tone.Say("▲"+word)) || r.place(column-len(word), tone.Say(word+"▲")) {
			return
		}
	}
}

func (r *ruler) line() ink.Line {
	slices.SortFunc(r.labels, func(a, b label) int { return a.from - b.from })
	var line ink.Line
	drawn := 0
	for _, l := range r.labels {
		line = ink.Concat(line, ink.Gap(l.from-drawn), l.text)
		drawn = l.to
	}
	return line
}

// marks is the row under a chart: the onset, the start of watching, events, and times between them.
func (s scene) marks(timeline chart.Timeline, width int) *ruler {
	r := &ruler{width: width}
	columns := timeline.Columns()
	timeOf := func(at time.Time, fine bool) string {
		if fine || timeline.Window() < 10*time.Minute {
			return s.style.In(at).Format(time.TimeOnly)
		}
		return s.style.In(at).Format("15:04")
	}
	mark := func(at time.Time, tone ink.Tone, word string) {
		switch column, shown := timeline.Column(at); {
		case !shown:
		case columns >= 60:
			r.point(column, tone, word+" "+timeOf(at, false), word)
		default:
			r.point(column, tone, word)
		}
	}
	r.place(columns-1, ink.Dim.Say("now"))
	mark(s.Started, ink.Dim, "watch")
	if onset, ok := s.Rates.Onset.Get(); ok {
		mark(onset, ink.Warn, "onset")
	}
	for _, event := range slices.Backward(s.Events) {
		switch {
		case event.Kind == report.EventVerdict:
		case event.Kind != report.EventOnset:
			mark(event.Time, ink.Warn, s.id(string(event.Kind)))
		case !s.Rates.Onset.Known: // A change of input that is over, or its end.
			mark(event.Time, ink.Warn, "input")
		}
	}
	const apart = 20
	for column := 0; column < columns; column += apart {
		fine := timeline.Break > 0 && column >= timeline.Break && s.watched() < 10*time.Minute
		lead := min(column, 1) // With a space on each side, a time cannot pass for part of a mark.
		r.place(column-lead, ink.Concat(ink.Gap(lead), ink.Dim.Say(timeOf(timeline.Start(column), fine)+" ")))
	}
	return r
}
