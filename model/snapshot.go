package model

import (
	"slices"
	"time"
)

// readGroup measures a group by its commits alone, and keeps nothing. It overwrites room.
func (m *Model) readGroup(name string, room []partitionFacts) *facts {
	f := &facts{now: m.now, settings: m.settings, kafka: m.kafka, group: m.kafka.groups[name], room: room}
	if f.group == nil {
		return f
	}
	f.cadence = f.group.cadence(Opt[time.Duration]{}, m.settings.Interval)
	for _, topic := range f.group.topicNames() {
		if t := m.kafka.topics[topic]; t != nil {
			f.topics = append(f.topics, t)
		}
	}
	f.readPartitions(map[partitionID]int64{})
	f.total()
	return f
}

func (f *facts) summary(subject Subject) Summary {
	summary := Summary{
		Subject: subject, Lag: f.lag.Records, UnknownPartitions: f.lag.UnknownPartitions,
		Input: f.rates.Input, Processing: f.rates.Processing,
	}
	if f.group != nil {
		summary.State, summary.Members = f.group.state(), f.group.members()
	}
	return summary
}

// Snapshot is the latest reading of the groups in focus, sorted by name, and what could not be read.
func (m *Model) Snapshot() (groups []GroupSnapshot, problems []Text) {
	problems = m.problems()
	if forbidden := m.forbiddenGroups(); forbidden != nil {
		problems = append(problems, forbidden)
	}
	var room []partitionFacts
	for _, name := range m.groupsInFocus() {
		f := m.readGroup(name, room)
		group := GroupSnapshot{Summary: f.summary(Subject{Group: name})}
		room, group.Partitions = f.room, slices.Grow(group.Partitions, len(f.partitions))
		for _, p := range f.partitions {
			group.Partitions = append(group.Partitions, p.Partition)
			group.Unread = group.Unread || p.State == PartitionUnknown || p.State == PartitionStale
		}
		if g := f.group; g == nil || (!g.readAt.Known && (g.failure == nil || g.failure.Kind != FailureNotFound)) {
			group.Unread = true
		}
		groups = append(groups, group)
		if f.group.forbidden() {
			continue
		}
		for _, problem := range f.problems() {
			problems = append(problems, say("{}: {}", named(name), problem))
		}
	}
	return groups, problems
}
