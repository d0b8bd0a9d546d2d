package model

import (
	"github.com/whylag/whylag/model/internal/diagnose"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// totalsOf measures a group by its commits alone, and keeps nothing.
func (m *Model) totalsOf(name string, b *buffers) *diagnose.Findings {
	w := newListedWatch(sample.Subject{Group: name}, m.now)
	if g := m.kafka.Groups[name]; g != nil {
		w.topics = g.TopicNames()
	}
	return w.tick(m, toTotals, b).facts
}

// Snapshot is the latest reading of the groups in focus, sorted by name, and what could not be read.
func (m *Model) Snapshot() (groups []report.GroupSnapshot, problems []text.Text) {
	names := m.groupsInFocus()
	problems = m.problems()
	if forbidden := m.kafka.NoteForbidden(names); forbidden != nil {
		problems = append(problems, forbidden)
	}
	var b buffers
	for _, name := range names {
		f, g := m.totalsOf(name, &b), m.kafka.Groups[name]
		group := report.GroupSnapshot{Summary: summaryOf(f.Facts, sample.Subject{Group: name}), Partitions: partitionsOf(f.Facts)}
		group.Unread = g == nil || (!g.ReadAt.Known && !g.Absent())
		for _, p := range f.All {
			group.Unread = group.Unread || p.State == report.PartitionUnknown || p.State == report.PartitionStale
		}
		groups = append(groups, group)
		if g.Forbidden() {
			continue
		}
		for _, problem := range f.Problems() {
			problems = append(problems, text.New("{}: {}", text.Name(name), problem))
		}
	}
	return groups, problems
}
