package view

import (
	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

// Help lists the keys, and says what the words on the screen mean.
func (s Screen) Help(keys []Hint, scroll int) Picture {
	top := []ink.Line{s.header(heading{titles: format{s.Style}.titles(model.Subject{}, nil)})}
	return s.scrolling(top, pane{name: "Help", draw: func(width, _ int) content {
		var lines []ink.Line
		entry := func(term ink.Line, meaning string) {
			lines = append(lines, ink.Hang(term.Left(min(16, width/3)), ink.Plain.Say(meaning), width, unlimited)...)
		}
		for _, key := range keys {
			entry(ink.Key.Say(key.Keys), key.Does)
		}
		lines = append(lines, nil)
		for _, word := range []struct{ term, meaning string }{
			{"behind", "Age of the oldest unread record. The SLO is set on this"},
			{"wait", "How long a record written now will wait"},
			{"ETA", "Time until the slowest reader has drained its backlog"},
			{"in, out", "Records written and records processed, a second"},
			{"watch", "When whylag began. Only input is known before it"},
			{"bp", "Back-pressured: waiting for the next operator"},
			{"replay", "Records that a restart of the job would read again"},
			{"held back", "Records behind an open transaction"},
			{"until loss", "Time until retention may delete a record still needed"},
			{"?", "Not known. It does not mean zero, or fine"},
		} {
			entry(ink.Strong.Say(word.term), word.meaning)
		}
		return content{lines: lines}
	}}, scroll)
}
