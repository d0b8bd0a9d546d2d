package wire

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/sample"
)

// The versions of OffsetFetch.
const (
	allPartitionsVersion = 2 // The first to give every commit of a group.
	batchedGroupsVersion = 8 // Of Kafka 3.0, and the first to take several groups.
)

// Only limits some groups to some partitions. A group that is absent from it is read whole.
type Only map[string][]sample.Assignment

// Commits reads the commits of each of the sorted groups, in the same order. That is one request,
// or one per group before Kafka 3.0. RequireStable stays off, as it fails while a transaction commits.
func (c *Conn) Commits(ctx context.Context, groups []string, only Only) ([]sample.Commits, *Fault) {
	request := &kmsg.OffsetFetchRequest{Groups: make([]kmsg.OffsetFetchRequestGroup, len(groups))}
	for i, group := range groups {
		request.Groups[i].Group = group
		if topics, limited := only[group]; limited {
			request.Groups[i].Topics = make([]kmsg.OffsetFetchRequestGroupTopic, len(topics)) // Nil means all.
			for j, topic := range topics {
				request.Groups[i].Topics[j] = kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Topic, Partitions: topic.Partitions}
			}
		}
	}
	answer, fault := exchangeRaw(ctx, c, api{kmsg.OffsetFetch, batchedGroupsVersion, batchedGroupsVersion}, request,
		func(d *decoder) []sample.Commits { return readBatchedCommits(d, groups) })
	switch {
	case fault != nil && fault.Stage == Refused:
		return c.commitsOneByOne(ctx, groups, only)
	case fault != nil:
		return nil, fault
	}
	for i := range answer.body {
		answer.body[i].At = answer.at
	}
	return answer.body, nil
}

func (c *Conn) commitsOneByOne(ctx context.Context, groups []string, only Only) ([]sample.Commits, *Fault) {
	commits := make([]sample.Commits, len(groups))
	for i, group := range groups {
		wanted := api{kmsg.OffsetFetch, allPartitionsVersion, batchedGroupsVersion - 1}
		request := &kmsg.OffsetFetchRequest{Group: group}
		if topics, limited := only[group]; limited {
			request.Topics = make([]kmsg.OffsetFetchRequestTopic, len(topics))
			for j, topic := range topics {
				request.Topics[j] = kmsg.OffsetFetchRequestTopic{Topic: topic.Topic, Partitions: topic.Partitions}
			}
		}
		answer, fault := exchangeRaw(ctx, c, wanted, request, readSingleCommits)
		if fault != nil {
			return nil, fault
		}
		commits[i] = answer.body
		commits[i].At = answer.at
		commits[i].Group = group
	}
	return commits, nil
}

func readSingleCommits(d *decoder) sample.Commits {
	d.skipSince(3, 4) // The throttle time.
	return readGroupCommits(d)
}

// readBatchedCommits is written by hand because both libraries miss the budget of a Poll in
// TestWhatAWarmPollAllocates: 150 B and 0.5 objects for each partition. The first three columns are
// from BenchmarkOffsetFetch, and the lead is from the poll row of lab bench, which must stay at 5×.
// Under the race detector, as that test is run, kmsg takes 210 B.
//
//	         Time   Bytes   Allocations   Lead over kadm in bytes   For each partition
//	this       1×      1×            1×                      6.7×   106 B, 0.3 objects
//	kmsg     1.2×    1.9×          4.8×                      6.1×   154 B, 0.4 objects
//	sarama   3.0×    3.3×           10×                      5.5×   213 B, 1.8 objects
func readBatchedCommits(d *decoder, groups []string) []sample.Commits {
	commits := make([]sample.Commits, len(groups))
	missing := leftOut()
	for i, group := range groups {
		commits[i] = sample.Commits{Group: group, Failure: missing}
	}
	d.int32() // The throttle time.
	for range d.count(5) {
		i, wasAsked := slices.BinarySearch(groups, string(d.bytes()))
		if read := readGroupCommits(d); wasAsked {
			commits[i].Failure = read.Failure
			commits[i].Topics = read.Topics
		}
	}
	d.endStruct()
	return commits
}

// readGroupCommits gives topics and partitions sorted, and each once.
func readGroupCommits(d *decoder) sample.Commits {
	var topics []sample.TopicOffsets
	for range d.count(3) {
		name := d.bytes()
		if partitions := readPartitionCommits(d); len(partitions) > 0 {
			topics = append(topics, sample.TopicOffsets{Topic: string(name), Partitions: partitions})
		}
		d.endStruct()
	}
	failure := codeFailure(d.errorCode())
	d.endStruct()
	if failure != nil {
		return sample.Commits{Failure: failure}
	}
	return sample.Commits{Topics: sortedOnce(topics, func(a, b sample.TopicOffsets) int { return cmp.Compare(a.Topic, b.Topic) })}
}

func readPartitionCommits(d *decoder) []sample.PartitionOffset {
	count := d.count(16)
	partitions := make([]sample.PartitionOffset, 0, count)
	for range count {
		partition := d.int32()
		offset := d.int64()
		d.skipSince(5, 4) // The leader's epoch.
		d.bytes()         // The consumer's own metadata.
		if code := d.errorCode(); code != sarama.ErrNoError {
			partitions = append(partitions, sample.PartitionOffset{Partition: partition, Failure: codeFailure(code)})
		} else if offset >= 0 { // Else nothing was ever committed.
			partitions = append(partitions, sample.PartitionOffset{Partition: partition, Offset: offset})
		}
		d.endStruct()
	}
	return sortedOnce(partitions, func(a, b sample.PartitionOffset) int { return cmp.Compare(a.Partition, b.Partition) })
}

// sortedOnce sorts in place, and keeps one of any that compare equal.
func sortedOnce[T any](items []T, compare func(a, b T) int) []T {
	slices.SortFunc(items, compare)
	return slices.CompactFunc(items, func(a, b T) bool { return compare(a, b) == 0 })
}
