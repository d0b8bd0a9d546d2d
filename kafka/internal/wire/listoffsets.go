package wire

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/sample"
)

// offsetQuery is a ListOffsets request that is written straight from a route. Its partitions are
// numbered through, from topic to topic.
//
// It is written and read by hand because both libraries miss the poll row of lab bench, where the
// lead must stay at 5×, and a Poll's 150 B for each partition in TestWhatAWarmPollAllocates. With
// kmsg for the reply alone, the lead is 5.5× and a Poll takes 185 B. The first three columns are
// from BenchmarkListOffsets.
//
//	         Time   Bytes   Allocations   Lead over kadm in bytes   For each partition
//	this       1×      1×            1×                      6.7×   106 B, 0.3 objects
//	kmsg     1.4×    3.8×          120×                      4.6×   232 B, 0.6 objects
//	sarama    10×    8.5×         1600×                      3.4×   886 B, 6.4 objects
type offsetQuery struct {
	kmsg.ListOffsetsRequest
	topics []sample.Assignment // Sorted, as are their partitions.
	firsts []int               // The number of each topic's first partition.
	size   int
	// place gives the time, or the negative code of a place in the log, to ask of a partition.
	place func(number int) int64
	// shift is added to each offset that is found for a place in the log.
	shift int64
}

func newOffsetQuery(topics []sample.Assignment, place func(number int) int64) *offsetQuery {
	q := &offsetQuery{topics: topics, firsts: make([]int, len(topics)), place: place}
	for i, topic := range topics {
		q.firsts[i] = q.size
		q.size += len(topic.Partitions)
	}
	return q
}

// AppendTo writes the body, of versions 2 to 8.
func (q *offsetQuery) AppendTo(out []byte) []byte {
	const (
		none             = 1<<32 - 1 // As the replica id and the leader's epoch.
		bytesOfPartition = 17
	)
	flexible := q.IsFlexible()
	count := func(out []byte, n int) []byte {
		if flexible {
			return binary.AppendUvarint(out, uint64(n)+1)
		}
		return binary.BigEndian.AppendUint32(out, uint32(n))
	}
	endStruct := func(out []byte) []byte {
		if flexible {
			return append(out, 0)
		}
		return out
	}
	out = binary.BigEndian.AppendUint32(slices.Grow(out, q.size*bytesOfPartition), none)
	out = count(append(out, byte(q.IsolationLevel)), len(q.topics))
	for i, topic := range q.topics {
		if flexible {
			out = count(out, len(topic.Topic))
		} else {
			out = binary.BigEndian.AppendUint16(out, uint16(len(topic.Topic)))
		}
		out = count(append(out, topic.Topic...), len(topic.Partitions))
		for j, partition := range topic.Partitions {
			out = binary.BigEndian.AppendUint32(out, uint32(partition))
			if q.Version >= 4 {
				out = binary.BigEndian.AppendUint32(out, none)
			}
			out = endStruct(binary.BigEndian.AppendUint64(out, uint64(q.place(q.firsts[i]+j))))
		}
		out = endStruct(out)
	}
	return endStruct(out)
}

// listed is what a broker said of one partition.
type listed struct {
	code          sarama.KError
	stamp, offset int64
}

// read calls found for each partition that was asked for, and returns the throttle time.
func (q *offsetQuery) read(d *decoder, found func(number int, answer listed)) time.Duration {
	throttled := time.Duration(max(d.int32(), 0)) * time.Millisecond
	for i := range d.count(3) {
		topic, wasAsked := q.findTopic(d.bytes(), i)
		for j := range d.count(22) {
			partition := d.int32()
			answer := listed{code: d.errorCode(), stamp: d.int64(), offset: d.int64()}
			d.skipSince(4, 4) // The leader's epoch.
			d.endStruct()
			if !wasAsked {
				continue
			}
			if k, ok := findPartition(q.topics[topic].Partitions, partition, j); ok {
				found(q.firsts[topic]+k, answer)
			}
		}
		d.endStruct()
	}
	d.endStruct()
	return throttled
}

// findTopic first tries the index that the topic has if the broker kept the order.
func (q *offsetQuery) findTopic(name []byte, guess int) (int, bool) {
	if guess < len(q.topics) && q.topics[guess].Topic == string(name) {
		return guess, true
	}
	return slices.BinarySearchFunc(q.topics, string(name), func(topic sample.Assignment, name string) int { return cmp.Compare(topic.Topic, name) })
}

func findPartition(partitions []int32, partition int32, guess int) (int, bool) {
	if guess < len(partitions) && partitions[guess] == partition {
		return guess, true
	}
	return slices.BinarySearch(partitions, partition)
}
