package tui

import (
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/view"
)

// monitor is what is being looked at in one subject.
type monitor struct {
	// shown is latest, except while paused.
	shown, latest *report.Report
	paused        bool
	// following keeps up with a paused replay that has been stepped past its latest Report.
	following bool
	stop
	// parent is where Esc leads, if not to the panes.
	parent opt.Opt[stop]
}

// stop is a zoomed pane, or none, and the user's place in it.
type stop struct {
	zoom view.Pane
	at   view.Position
}

func (m *monitor) show(r *report.Report) {
	m.latest = r
	if !m.paused || m.following && r != nil {
		m.shown = r
	}
}

func (m *monitor) togglePause() {
	m.paused = !m.paused && m.shown != nil
	m.following = false
	m.show(m.latest)
}

func (m *monitor) toggleZoom(pane view.Pane) {
	if m.zoom == pane {
		pane = 0
	}
	m.stop, m.parent = stop{zoom: pane}, opt.Opt[stop]{}
}

// stepBack goes back by a time, or as far as Reports are kept if that is less.
func (m *monitor) stepBack(source Source, by time.Duration) {
	for stride := by; stride > 0 && by > 0; {
		earlier := source.ReportAt(m.shown.Time.Add(-min(stride, by)))
		if earlier == nil || !earlier.Time.Before(m.shown.Time) {
			stride /= 2
			continue
		}
		by -= m.shown.Time.Sub(earlier.Time)
		m.shown = earlier
	}
}

// stepForward goes on by a time, or further if no Report comes that soon.
func (m *monitor) stepForward(source Source, by time.Duration) {
	if m.latest == nil {
		return
	}
	for ; by < m.latest.Time.Sub(m.shown.Time); by += by/4 + time.Millisecond {
		if later := source.ReportAt(m.shown.Time.Add(by)); later != nil && later.Time.After(m.shown.Time) {
			m.shown = later
			return
		}
	}
	m.shown = m.latest
}

func (m *monitor) view(choices view.Choices) view.Monitor {
	v := view.Monitor{Report: m.shown, Zoom: m.zoom, At: m.at, Choices: choices}
	v.Paused.Known = m.paused
	if m.latest != nil {
		v.Paused.Value = m.latest.Time.Sub(m.shown.Time)
	}
	return v
}
