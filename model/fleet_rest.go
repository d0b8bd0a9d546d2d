package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/kafkastate"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/report"
)

// Measuring a group costs several times as much as reading it. So a group in which nothing changes, and
// that is not on show, is measured only after every few polls. It is read at each, so its commits are timed
// as exactly as ever.

const (
	// smallFleet is the partitions up to which neither measurements nor look-ups are worth sparing.
	smallFleet = 2000
	// longestRest is under the time that a commit every 5 s takes to become overdue, so a group that stops
	// is back at every poll before its status is due to change. One that is then found to keep up, which
	// takes far less than measuring it, rests for as long again.
	longestRest = 5 * time.Second
	// steadyAfter is how long a status and a cause must have stood.
	steadyAfter = 30 * time.Second
)

// planRest leaves no rest for a line that must be measured at the next tick.
func (fl *fleet) planRest(l *line, f *measure.Facts) {
	l.rest, l.keepsUpWithin = 0, 0
	if fl.partitions <= smallFleet || l.subject.Job != "" || l.optedIn || l.causeTurn.taken || f.SlowInterval > 0 {
		return
	}
	steady := f.Now.Since(l.changedAt) >= steadyAfter
	// A line of the list has no Report, and shows no alerts.
	if r := l.report; r != nil {
		alertMayChange := slices.ContainsFunc(r.Alerts, func(a report.Alert) bool { return a.State == report.AlertPending || a.Clearing })
		steady = steady && (r.Settled || r.Brief) && !alertMayChange
	}
	margin := f.Tolerance() / 4
	keepsUp := l.summary.Status == report.StatusOK && f.Behind < margin
	if steady && (keepsUp || l.summary.Status == report.StatusCritical) {
		l.rest = min(longestRest, f.Tolerance())
	}
	if steady && keepsUp && f.Cadence.Learned {
		l.keepsUpWithin = f.Cadence.Every + margin
	}
}

// rests ends early if the group comes on show or cannot be read, or if its members have changed.
func (l *line) rests(m *Model, g *kafkastate.Group) bool {
	rested := m.now.Since(l.measuredAt.Value)
	if rested >= l.rest && l.keepsUpWithin > 0 {
		if m.kafka.HasCommitted(g, m.now.Elapsed-l.keepsUpWithin) {
			l.rest *= 2
		}
		l.keepsUpWithin = 0
	}
	return rested < l.rest && g.Failure == nil && g.Current(m.now, m.settings.Interval) &&
		g.State() == l.summary.State && g.Members() == l.summary.Members &&
		!slices.Contains(m.fleet.visible, l.group) && m.watchOf(l) == nil
}
