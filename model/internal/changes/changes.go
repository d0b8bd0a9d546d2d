// Package changes keeps the latest events of a topic, group, job or subject, on the elapsed clock.
package changes

import (
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// change is an Event on the elapsed clock.
type change struct {
	At   time.Duration
	Kind report.EventKind
	Text text.Text
}

// Log is the latest changes to a topic, group, job or watch.
type Log []change

const maxChanges = 100

// Add drops a change that repeats the last within moments, as one per partition would.
func (c *Log) Add(at time.Duration, kind report.EventKind, text text.Text) {
	if n := len(*c); n > 0 && at-(*c)[n-1].At < 3*time.Second && (*c)[n-1].Text.String() == text.String() {
		return
	}
	*c = append((*c)[max(len(*c)-maxChanges+1, 0):], change{At: at, Kind: kind, Text: text})
}

// Count is the changes of a kind since a time, and when the last of them came.
func (c Log) Count(kind report.EventKind, since time.Duration) (n int, last time.Duration) {
	for _, ch := range c {
		if ch.Kind == kind && ch.At >= since {
			n, last = n+1, ch.At
		}
	}
	return n, last
}

// Shift keeps each change at its time of day.
func (c Log) Shift(jump time.Duration) {
	for i := range c {
		c[i].At -= jump
	}
}
