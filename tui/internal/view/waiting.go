package view

import (
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/tui/internal/ink"
)

// Waiting is the time before there is anything to draw.
type Waiting struct {
	// Subject is unknown while the list is awaited.
	Subject opt.Opt[sample.Subject]
	// Overview, if there is one, tells how the sources are.
	Overview *report.Overview
	Elapsed  time.Duration
}

// Waiting shows that something is happening, and for how long it has.
func (s Screen) Waiting(w Waiting) Picture {
	f := format{s.Style}
	h := heading{titles: f.titles(w.Subject.Value, nil)}
	words := "Looking for groups and jobs"
	if w.Subject.Known {
		words = "Waiting for the first reading"
	}
	const dots, pace = 3, 250 * time.Millisecond
	lit := int(w.Elapsed / pace % dots)
	progress := ink.Concat(ink.Border.Repeat("○", lit), ink.Key.Say("●"), ink.Border.Repeat("○", dots-1-lit))
	body := []ink.Line{nil, ink.Join(1, progress, ink.Plain.Say(words), ink.Dim.Say(f.style.Duration(w.Elapsed.Truncate(time.Second))))}
	if w.Overview != nil {
		h.sources, h.time = w.Overview.Sources, w.Overview.Time
		body = append(body, f.noticeLines(f.problems(h.sources, w.Overview.Problems), s.Width-2, 3)...)
	}
	return s.picture([]ink.Line{s.header(h)}, margin(body))
}
