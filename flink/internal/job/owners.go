package job

import (
	"cmp"
	"slices"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// partitionOwners finds the subtask that reads each partition. When a rescale moves a partition,
// the JobManager keeps its last offsets under the former subtask as well, for good.
type partitionOwners struct {
	// contested holds the claims on each partition that had several, as last read.
	contested map[ownedPartition][]claim
}

type ownedPartition struct {
	operator string
	topicPartition
}

// claim is a subtask's offsets in a partition.
type claim struct {
	subtask int
	attempt attempt
	offsets sample.SourcePartition
	// hasMoved says that they were seen to change during this attempt, which leftovers never do.
	hasMoved bool
}

// dropLeftovers leaves each partition with one subtask.
func (o *partitionOwners) dropLeftovers(subtasks map[int]*subtask) {
	contested := contestedPartitions(subtasks)
	for key, claims := range contested {
		for i := range claims {
			claims[i].compareWith(o.contested[key])
		}
		owner := slices.MaxFunc(claims, compareClaims)
		for _, other := range claims {
			if other.subtask != owner.subtask {
				subtasks[other.subtask].dropPartition(key)
			}
		}
	}
	o.contested = contested
}

func contestedPartitions(subtasks map[int]*subtask) map[ownedPartition][]claim {
	claims := map[ownedPartition][]claim{}
	for index, task := range subtasks {
		for _, source := range task.Sources {
			for _, offsets := range source.Partitions {
				key := ownedPartition{source.Operator, topicPartition{offsets.Topic, offsets.Partition}}
				claims[key] = append(claims[key], claim{subtask: index, attempt: task.attempt(), offsets: offsets})
			}
		}
	}
	for key := range claims {
		if len(claims[key]) == 1 {
			delete(claims, key)
		}
	}
	return claims
}

func (c *claim) compareWith(earlier []claim) {
	// A value that is unknown on one side may only have failed to be read.
	differ := func(a, b opt.Opt[int64]) bool { return a.Known && b.Known && a != b }
	for _, last := range earlier {
		if last.subtask == c.subtask && last.attempt == c.attempt {
			c.hasMoved = last.hasMoved ||
				differ(last.offsets.Current, c.offsets.Current) || differ(last.offsets.Committed, c.offsets.Committed)
		}
	}
}

// compareClaims prefers offsets that move, and until some do, those that are further on.
func compareClaims(a, b claim) int {
	switch {
	case a.hasMoved && !b.hasMoved:
		return 1
	case b.hasMoved && !a.hasMoved:
		return -1
	}
	return cmp.Or(
		cmp.Compare(a.offsets.Current.Or(-1), b.offsets.Current.Or(-1)),
		cmp.Compare(a.offsets.Committed.Or(-1), b.offsets.Committed.Or(-1)),
		cmp.Compare(a.subtask, b.subtask),
	)
}

func (s *subtask) dropPartition(key ownedPartition) {
	for i, source := range s.Sources {
		if source.Operator == key.operator {
			s.Sources[i].Partitions = slices.DeleteFunc(source.Partitions, func(offsets sample.SourcePartition) bool {
				return offsets.Topic == key.topic && offsets.Partition == key.partition
			})
		}
	}
}
