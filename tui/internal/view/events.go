package view

import (
	"slices"
	"time"

	"github.com/whylag/whylag/tui/internal/ink"
)

// events lists what has changed, the latest first.
func (s scene) events(width, height int) content {
	if len(s.Events) == 0 {
		return content{lines: []ink.Line{ink.Dim.Say("Nothing has changed yet.")}}
	}
	var lines []ink.Line
	for _, event := range slices.Backward(s.Events) {
		if len(lines) >= height {
			break
		}
		at := ink.Dim.Say(s.style.In(event.Time).Format(time.TimeOnly) + " ")
		lines = append(lines, ink.Hang(at, s.sentence(event.Text), width, height-len(lines))...)
	}
	return content{lines: lines}
}
