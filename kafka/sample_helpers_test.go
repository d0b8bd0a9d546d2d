package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/sample"
)

// offsets is the known offsets of one topic, by partition.
type offsets map[int32]int64

var (
	seededEnds    = offsets{0: 10, 1: 11, 2: 12, 3: 13, 4: 14, 5: 15}
	seededCommits = offsets{0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5}
)

func (o offsets) add(topics []sample.TopicOffsets, name string) offsets {
	for _, topic := range topics {
		for _, partition := range topic.Partitions {
			if topic.Topic == name && partition.Failure == nil {
				o[partition.Partition] = partition.Offset
			}
		}
	}
	return o
}

func logOffsets(sample sample.Sample, kind sample.OffsetKind, topic string) offsets {
	known := offsets{}
	for _, reading := range sample.Offsets {
		if reading.Kind == kind {
			known.add(reading.Topics, topic)
		}
	}
	return known
}

func ends(s sample.Sample, topic string) offsets {
	return logOffsets(s, sample.OffsetEnd, topic)
}

// commits returns what the Sample's only group has committed in orders.
func commits(t *testing.T, sample sample.Sample) offsets {
	t.Helper()
	require.Len(t, sample.Commits, 1)
	require.Nil(t, sample.Commits[0].Failure)
	return offsets{}.add(sample.Commits[0].Topics, "orders")
}

func layout(t *testing.T, s sample.Sample, name string) sample.TopicLayout {
	t.Helper()
	require.NotNil(t, s.Topology)
	for _, topic := range s.Topology.Topics {
		if topic.Name == name {
			return topic
		}
	}
	require.Failf(t, "topic not in the Topology", "%s is not in %+v", name, s.Topology)
	return sample.TopicLayout{}
}

// kindOf is blank for no failure.
func kindOf(failure *sample.Failure) sample.FailureKind {
	if failure == nil {
		return ""
	}
	return failure.Kind
}
