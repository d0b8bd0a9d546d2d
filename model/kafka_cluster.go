package model

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// kafkaCluster is what has been read from the brokers. Subjects share it.
type kafkaCluster struct {
	// contact is the last answer from any broker, and the last failure to reach the cluster.
	contact freshness
	brokers map[int32]*broker
	topics  map[string]*topic
	groups  map[string]*group
	// listedAt is when all topics were last listed.
	listedAt Opt[time.Duration]
	// throttledAt is when a broker last held whylag's own requests back.
	throttledAt Opt[time.Duration]
	// pace is the times between the latest readings of log ends, the last of which was at polledAt.
	pace     [3]time.Duration
	polledAt Opt[time.Duration]
	history  historyScope
	// forbidden is Model.forbiddenGroups as of this tick.
	forbidden Text
}

type broker struct {
	address string
	// failure is that of the last request for log ends, and listFailure that of the last for groups.
	failure, listFailure *Failure
	took                 time.Duration
	groups               []string
}

func newKafkaCluster() *kafkaCluster {
	return &kafkaCluster{brokers: map[int32]*broker{}, topics: map[string]*topic{}, groups: map[string]*group{}}
}

// entry returns the value for a key, and makes it first if need be.
func entry[K comparable, V comparable](m map[K]V, key K, create func() V) V {
	value, ok := m[key]
	if !ok {
		value = create()
		m[key] = value
	}
	return value
}

func sortedKeys[K cmp.Ordered, V comparable](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func (k *kafkaCluster) broker(id int32) *broker {
	return entry(k.brokers, id, func() *broker { return &broker{} })
}

func (k *kafkaCluster) topic(name string) *topic {
	return entry(k.topics, name, func() *topic { return newTopic(name) })
}

func (k *kafkaCluster) group(name string) *group {
	return entry(k.groups, name, func() *group { return newGroup(name) })
}

func (k *kafkaCluster) apply(sample Sample, now moment, interval time.Duration) {
	if sample.Topology != nil {
		k.applyTopology(*sample.Topology)
	}
	for _, list := range sample.GroupLists {
		b := k.broker(list.Broker)
		if b.listFailure = list.Failure; list.Failure == nil {
			b.groups = list.Groups
			k.contact.record(list.At, nil)
		}
	}
	for _, membership := range sample.Members {
		k.group(membership.Group).applyMembership(membership)
	}
	for _, offsets := range sample.Offsets {
		k.applyOffsets(offsets)
	}
	if slices.ContainsFunc(sample.Offsets, func(read LogOffsets) bool { return read.Kind == OffsetEnd }) {
		k.pace, k.polledAt = [3]time.Duration{now.since(k.polledAt.Or(now.elapsed)), k.pace[0], k.pace[1]}, Some(now.elapsed)
	}
	for _, commits := range sample.Commits {
		k.group(commits.Group).applyCommits(commits, k, interval)
		if commits.Failure == nil {
			k.contact.record(commits.At, nil)
		}
	}
	for _, config := range sample.Configs {
		if t := k.topic(config.Topic); config.Failure == nil || t.config == nil {
			t.config = &config
		}
	}
	for _, offsets := range sample.Offsets {
		k.applyTiering(offsets)
	}
	for _, sizes := range sample.Sizes {
		for _, size := range sizes.Partitions {
			k.topic(size.Topic).log(size.Partition).applySize(size.Bytes)
		}
	}
	k.applyLookups(sample.Lookups, now)
}

func (k *kafkaCluster) applyTopology(topology Topology) {
	if k.contact.record(topology.At, topology.Failure); topology.Failure != nil {
		return
	}
	for _, b := range topology.Brokers {
		k.broker(b.ID).address = b.Address
	}
	maps.DeleteFunc(k.brokers, func(id int32, _ *broker) bool {
		return !slices.ContainsFunc(topology.Brokers, func(b Broker) bool { return b.ID == id })
	})
	for _, layout := range topology.Topics {
		k.topic(layout.Name).applyLayout(layout, topology.At)
	}
	if topology.All {
		k.listedAt = Some(topology.At)
	}
}

func (k *kafkaCluster) applyOffsets(offsets LogOffsets) {
	if offsets.Throttled > 0 {
		k.throttledAt = Some(offsets.At)
	}
	// Partitions with no leader come in a reading of their own, for which no broker was asked.
	asked := offsets.Failure != nil || offsets.Took > 0 || slices.ContainsFunc(offsets.Topics, func(t TopicOffsets) bool {
		return slices.ContainsFunc(t.Partitions, func(p PartitionOffset) bool { return p.Failure == nil })
	})
	if offsets.Kind == OffsetEnd && asked {
		b := k.broker(offsets.Broker)
		b.failure, b.took = offsets.Failure, offsets.Took
		if offsets.Failure != nil {
			k.failLeader(offsets.Broker, offsets.Failure)
			return
		}
		k.contact.record(offsets.At, nil)
	}
	for _, read := range offsets.Topics {
		t := k.topic(read.Topic)
		for _, p := range read.Partitions {
			t.applyOffset(offsets.Kind, offsets.At, p)
		}
	}
}

func (k *kafkaCluster) failLeader(id int32, failure *Failure) {
	for _, t := range k.topics {
		for _, l := range t.logs {
			if l.layout.Leader == Some(id) {
				l.failure = failure
			}
		}
	}
}

// groupNames lists the groups that the brokers coordinate.
func (k *kafkaCluster) groupNames() []string {
	var names []string
	for _, b := range k.brokers {
		names = append(names, b.groups...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
