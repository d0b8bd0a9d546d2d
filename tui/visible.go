package tui

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

const (
	// settleTime is how long the groups on show must stay the same before the source is told, so that paging
	// through the list asks the brokers for nothing.
	settleTime = 500 * time.Millisecond
	// longestDelay bounds that wait, for a list whose rows never stop changing places.
	longestDelay = 3 * time.Second
)

// visible is the groups on show in the list. In a large fleet the source reads those most often.
type visible struct {
	// shown and told are sorted.
	shown, told []string
	// changed is when shown last changed, and differsSince when it first differed from told.
	changed, differsSince time.Time
}

func (v *visible) show(rows []report.Summary) {
	groups := make([]string, 0, len(rows))
	for i := range rows {
		if group := rows[i].Subject.Group; group != "" {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	if slices.Equal(groups, v.shown) {
		return
	}
	v.changed = time.Now()
	if slices.Equal(v.shown, v.told) {
		v.differsSince = v.changed
	}
	v.shown = groups
}

// tell passes on a change once it has settled, and says whether one is still waiting to.
func (v *visible) tell(source Source) (settling bool) {
	if slices.Equal(v.shown, v.told) {
		return false
	}
	if time.Since(v.changed) < settleTime && time.Since(v.differsSince) < longestDelay {
		return true
	}
	v.told = v.shown
	source.Focus(sample.Focus{Fleet: true, Visible: v.told})
	return false
}
