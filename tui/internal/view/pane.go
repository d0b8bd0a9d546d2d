package view

import (
	"strconv"

	"github.com/whylag/whylag/tui/internal/ink"
)

// Pane is a part of the screen, numbered by the digit that zooms it.
type Pane int

// The panes.
const (
	PaneQuestions Pane = iota + 1
	PaneRates
	PanePartitions
	PaneFlink
	PaneFigures
	PaneActions
	PaneEvents
	// PaneDetails has no digit, and is only ever zoomed.
	PaneDetails
	// paneWorkers sits beside PaneFlink on a wide screen, and is zoomed with it.
	paneWorkers
)

// pane is what the layout needs to know of a Pane.
type pane struct {
	digit Pane
	name  string
	// least is the fewest rows in which it is worth drawing.
	least int
	// stretches marks a pane that can use any number of rows. The others are as long as their text.
	stretches bool
	// draw fills at most height rows; a zoomed pane may give more, and then scrolls.
	draw func(width, height int) content
}

// content is the inside of a pane, and a few words for its top border.
type content struct {
	lines []ink.Line
	aside ink.Line
}

func (p pane) title() ink.Line {
	if p.digit == 0 {
		return ink.Strong.Say(p.name)
	}
	return ink.Join(1, ink.Key.Say(strconv.Itoa(int(p.digit))), ink.Strong.Say(p.name))
}

func (s scene) pane(id Pane) pane {
	switch id {
	case PaneQuestions:
		return pane{digit: id, name: "Questions", least: 4, draw: s.questions}
	case PaneRates:
		return pane{digit: id, name: "Rates", least: 3, stretches: true, draw: s.rates}
	case PanePartitions:
		return pane{digit: id, name: "Partitions", least: 3, stretches: true, draw: s.partitions}
	case PaneFlink:
		return pane{digit: id, name: "Flink", least: s.leastFlinkRows(), draw: s.flink}
	case PaneFigures:
		return pane{digit: id, name: "Figures", least: 3, draw: s.figures}
	case PaneActions:
		return pane{digit: id, name: "What to try", least: min(len(s.Verdict.Actions), 2), draw: s.actions}
	case PaneEvents:
		return pane{digit: id, name: "Events", least: min(len(s.Events), 2), draw: s.events}
	case paneWorkers:
		return pane{name: "Workers", least: 2, draw: s.workers}
	default:
		return pane{name: "Details", draw: s.details}
	}
}

// zoomed is a pane with all that it has to show.
func (s scene) zoomed(id Pane) pane {
	p := s.pane(id)
	switch draw := p.draw; id {
	case PaneRates:
	case PanePartitions:
		p.draw = s.allPartitions
	case PaneFlink:
		p.draw = s.wholeJob
	default:
		p.draw = func(width, _ int) content { return draw(width, unlimited) }
	}
	return p
}
