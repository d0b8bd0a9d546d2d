package wire

import (
	"context"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const (
	// isolationVersion of ListOffsets is the first that tells the last stable offset.
	isolationVersion   = 2
	listOffsetsVersion = 6
	// localStartVersion is of Kafka 3.5. An older broker would take localStartPlace for a time.
	localStartVersion = 8
	localStartPlace   = -4
	// lastUploadedVersion is of Kafka 3.9.
	lastUploadedVersion = 9
	lastUploadedPlace   = -5
	// localFirstVersion is of Kafka 4.0, the first to prefer a segment's local copy in a look-up by time.
	localFirstVersion = 10
)

// LogOffsets reads one place in the logs of sorted partitions that this broker leads. The result
// keeps their order, and leaves Broker for the caller to fill in.
func (c *Conn) LogOffsets(ctx context.Context, kind sample.OffsetKind, topics []sample.Assignment) (sample.LogOffsets, *Fault) {
	wanted := api{kmsg.ListOffsets, isolationVersion, listOffsetsVersion}
	place := sarama.OffsetNewest
	query := newOffsetQuery(topics, func(int) int64 { return place })
	switch kind {
	case sample.OffsetEnd:
	case sample.OffsetStart:
		place = sarama.OffsetOldest
	case sample.OffsetLastStable:
		query.IsolationLevel = int8(sarama.ReadCommitted)
	case sample.OffsetLocalStart:
		wanted = api{kmsg.ListOffsets, localStartVersion, localStartVersion}
		place = localStartPlace
	case sample.OffsetPendingUpload:
		wanted = api{kmsg.ListOffsets, lastUploadedVersion, lastUploadedVersion}
		place = lastUploadedPlace
		query.shift = 1 // Where nothing has been uploaded, the answer is -1.
	}
	answer, fault := exchangeRaw(ctx, c, wanted, query, query.readOffsets)
	if fault != nil {
		return sample.LogOffsets{}, fault
	}
	answer.body.At = answer.at
	answer.body.Took = answer.took
	answer.body.Kind = kind
	answer.body.RemoteFirst = kind == sample.OffsetLocalStart && answer.offered < localFirstVersion
	return answer.body, nil
}

func (q *offsetQuery) readOffsets(d *decoder) sample.LogOffsets {
	offsets := sample.LogOffsets{Topics: make([]sample.TopicOffsets, len(q.topics))}
	all := make([]sample.PartitionOffset, 0, q.size)
	missing := leftOut()
	for i, topic := range q.topics {
		for _, partition := range topic.Partitions {
			all = append(all, sample.PartitionOffset{Partition: partition, Failure: missing})
		}
		offsets.Topics[i] = sample.TopicOffsets{Topic: topic.Topic, Partitions: all[q.firsts[i]:len(all):len(all)]}
	}
	offsets.Throttled = q.read(d, func(number int, answer listed) {
		switch entry := &all[number]; {
		case answer.code != sarama.ErrNoError:
			entry.Offset = 0
			entry.Failure = codeFailure(answer.code)
		case answer.offset+q.shift >= 0:
			entry.Offset = answer.offset + q.shift
			entry.Failure = nil
		}
	})
	return offsets
}

// LookUp answers look-ups in sorted, distinct partitions that this broker leads, in the same order.
// It also says how long the broker was waited for once connected, even where it gave no answer.
func (c *Conn) LookUp(ctx context.Context, lookups []sample.Lookup) ([]sample.LookupReply, time.Duration, *Fault) {
	var topics []sample.Assignment
	replies := make([]sample.LookupReply, len(lookups))
	missing := leftOut()
	for i, lookup := range lookups {
		if i == 0 || lookup.Topic != lookups[i-1].Topic {
			topics = append(topics, sample.Assignment{Topic: lookup.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, lookup.Partition)
		replies[i] = sample.LookupReply{Lookup: lookup, Failure: missing}
	}
	query := newOffsetQuery(topics, func(number int) int64 { return lookups[number].Millis })
	reply, fault := exchangeRaw(ctx, c, api{kmsg.ListOffsets, isolationVersion, listOffsetsVersion}, query, func(d *decoder) time.Duration {
		return query.read(d, func(number int, answer listed) {
			replies[number] = sample.LookupReply{Lookup: lookups[number], Failure: codeFailure(answer.code)}
			if answer.code == sarama.ErrNoError && answer.offset >= 0 {
				replies[number].Offset = opt.Some(answer.offset)
				replies[number].Stamp = unlessNegative(answer.stamp)
			}
		})
	})
	if fault != nil {
		return nil, reply.took, fault
	}
	return replies, reply.took, nil
}
