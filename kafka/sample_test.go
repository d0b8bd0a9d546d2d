package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
)

// offsets is the known offsets of one topic, by partition.
type offsets map[int32]int64

var (
	seededEnds    = offsets{0: 10, 1: 11, 2: 12, 3: 13, 4: 14, 5: 15}
	seededCommits = offsets{0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5}
)

func (o offsets) add(topics []model.TopicOffsets, name string) offsets {
	for _, topic := range topics {
		for _, partition := range topic.Partitions {
			if topic.Topic == name && partition.Failure == nil {
				o[partition.Partition] = partition.Offset
			}
		}
	}
	return o
}

func logOffsets(sample model.Sample, kind model.OffsetKind, topic string) offsets {
	known := offsets{}
	for _, reading := range sample.Offsets {
		if reading.Kind == kind {
			known.add(reading.Topics, topic)
		}
	}
	return known
}

func ends(sample model.Sample, topic string) offsets {
	return logOffsets(sample, model.OffsetEnd, topic)
}

// commits returns what the Sample's only group has committed in orders.
func commits(t *testing.T, sample model.Sample) offsets {
	t.Helper()
	require.Len(t, sample.Commits, 1)
	require.Nil(t, sample.Commits[0].Failure)
	return offsets{}.add(sample.Commits[0].Topics, "orders")
}

func layout(t *testing.T, sample model.Sample, name string) model.TopicLayout {
	t.Helper()
	require.NotNil(t, sample.Topology)
	for _, topic := range sample.Topology.Topics {
		if topic.Name == name {
			return topic
		}
	}
	require.Failf(t, "topic not in the Topology", "%s is not in %+v", name, sample.Topology)
	return model.TopicLayout{}
}

// kindOf is blank for no failure.
func kindOf(failure *model.Failure) model.FailureKind {
	if failure == nil {
		return ""
	}
	return failure.Kind
}
