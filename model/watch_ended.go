package model

import (
	"cmp"
	"slices"
	"time"
)

// An ended job serves no metrics that would match it to a group. So it counts as a group's job when
// no running job can be, and nothing speaks against it.

// ended lists the last run of each job that is not running now, the latest first.
func (f *flinkCluster) ended() []JobEntry {
	var ended []JobEntry
	for _, e := range f.entries {
		superseded := func(other JobEntry) bool {
			return other.Name == e.Name && (!jobEnded(other.State) || other.StartMillis > e.StartMillis)
		}
		if jobEnded(e.State) && !slices.ContainsFunc(f.entries, superseded) {
			ended = append(ended, e)
		}
	}
	slices.SortStableFunc(ended, func(a, b JobEntry) int { return cmp.Compare(b.EndMillis, a.EndMillis) })
	return ended
}

// endedJobsOf is for a group that has no job.
func (m *Model) endedJobsOf(w *watch) []JobEntry {
	g := m.kafka.groups[w.group]
	if !g.mayBeFlinks() {
		return nil
	}
	for _, e := range m.flink.live() {
		j := m.flink.jobs[e.ID]
		readsNoKafka := j != nil && j.refreshes > 1 && len(j.positions) == 0
		if !readsNoKafka && (!m.rulesOut(j, g) || m.commitsAgree(j, g)) {
			return nil
		}
	}
	ended := slices.DeleteFunc(m.flink.ended(), func(e JobEntry) bool {
		// Among all of a cluster's groups, many may belong to jobs that run elsewhere.
		return !m.mayHaveRead(e, g) || (w.listed && m.mayHaveReadAnother(e, g))
	})
	if len(ended) == 0 {
		return nil
	}
	return ended
}

// mayBeFlinks says that the group has commits, and that no member has ever joined it.
func (g *group) mayBeFlinks() bool {
	return g != nil && len(g.commits) > 0 && g.members() == Some(0) && !g.deserted()
}

// mayHaveRead says that the group has not got on since the job ended.
func (m *Model) mayHaveRead(e JobEntry, g *group) bool {
	// The JobManager's clock is not ours, nor the producers'.
	const clocksApart = 2 * time.Minute
	if e.EndMillis == 0 {
		return !g.lastMove.Known
	}
	ended := m.now.elapsedAt(e.EndMillis) + clocksApart
	if g.lastMove.Known && (g.lastMove.Value > ended || m.now.since(g.lastMove.Value) < linkGrace) {
		return false
	}
	for id, commit := range g.commits {
		t := m.kafka.topics[id.topic]
		if t == nil || t.find(id.partition) == nil {
			continue
		}
		if written := t.bracket(t.find(id.partition), commit.offset.Value-1, m.now).After; written.Known && m.now.elapsedAt(written.Millis) > ended {
			return false
		}
	}
	return true
}

func (m *Model) mayHaveReadAnother(e JobEntry, g *group) bool {
	for _, other := range m.kafka.groups {
		taken := m.fleet.claimed[other.name]
		if other != g && !taken && other.mayBeFlinks() && m.mayHaveRead(e, other) {
			return true
		}
	}
	return false
}

// ending says how a job ended, and when if Flink has said.
func (e JobEntry) ending() Text {
	how := map[string]string{"CANCELED": "was cancelled", "FAILED": "failed", "FINISHED": "finished", "SUSPENDED": "was suspended"}[e.State]
	if e.EndMillis == 0 {
		return say("{} "+how, named(e.Name))
	}
	return say("{} "+how+" at {}", named(e.Name), clock(time.UnixMilli(e.EndMillis).UTC()))
}
