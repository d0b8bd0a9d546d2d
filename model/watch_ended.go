package model

import (
	"slices"

	"github.com/whylag/whylag/model/internal/kafkastate"
	"github.com/whylag/whylag/model/sample"
)

// An ended job serves no metrics that would match it to a group. So it counts as a group's job when
// no running job can be, and nothing speaks against it.

// endedJobsOf is for a group that has no job.
func (m *Model) endedJobsOf(w *watch) []sample.JobEntry {
	g := m.kafka.Groups[w.group]
	if !g.MayBeFlinks() {
		return nil
	}
	for _, e := range m.flink.Live() {
		j := m.flink.Jobs[e.ID]
		readsNoKafka := j != nil && j.Refreshes > 1 && len(j.Positions) == 0
		if !readsNoKafka && (!m.rulesOut(j, g) || m.commitsAgree(j, g)) {
			return nil
		}
	}
	ended := slices.DeleteFunc(m.flink.Ended(), func(e sample.JobEntry) bool {
		// Among all of a cluster's groups, many may belong to jobs that run elsewhere.
		return !m.kafka.MayHaveRead(e, g, m.now) || (w.listed && m.mayHaveReadAnother(e, g))
	})
	if len(ended) == 0 {
		return nil
	}
	return ended
}

func (m *Model) mayHaveReadAnother(e sample.JobEntry, g *kafkastate.Group) bool {
	for _, other := range m.kafka.Groups {
		taken := m.fleet.claimed[other.Name]
		if other != g && !taken && other.MayBeFlinks() && m.kafka.MayHaveRead(e, other, m.now) {
			return true
		}
	}
	return false
}
