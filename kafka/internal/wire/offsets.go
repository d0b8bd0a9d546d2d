package wire

import (
	"context"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model"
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
func (c *Conn) LogOffsets(ctx context.Context, kind model.OffsetKind, topics []model.Assignment) (model.LogOffsets, *Fault) {
	wanted, place := api{kmsg.ListOffsets, isolationVersion, listOffsetsVersion}, sarama.OffsetNewest
	query := newOffsetQuery(topics, func(int) int64 { return place })
	switch kind {
	case model.OffsetEnd:
	case model.OffsetStart:
		place = sarama.OffsetOldest
	case model.OffsetLastStable:
		query.IsolationLevel = int8(sarama.ReadCommitted)
	case model.OffsetLocalStart:
		wanted, place = api{kmsg.ListOffsets, localStartVersion, localStartVersion}, localStartPlace
	case model.OffsetPendingUpload:
		wanted, place = api{kmsg.ListOffsets, lastUploadedVersion, lastUploadedVersion}, lastUploadedPlace
		query.shift = 1 // Where nothing has been uploaded, the answer is -1.
	}
	answer, fault := stream(ctx, c, wanted, query, query.readOffsets)
	if fault != nil {
		return model.LogOffsets{}, fault
	}
	answer.body.At, answer.body.Took, answer.body.Kind = answer.at, answer.took, kind
	answer.body.RemoteFirst = kind == model.OffsetLocalStart && answer.offered < localFirstVersion
	return answer.body, nil
}

func (q *offsetQuery) readOffsets(d *decoder) model.LogOffsets {
	offsets := model.LogOffsets{Topics: make([]model.TopicOffsets, len(q.topics))}
	all, missing := make([]model.PartitionOffset, 0, q.size), leftOut()
	for i, topic := range q.topics {
		for _, partition := range topic.Partitions {
			all = append(all, model.PartitionOffset{Partition: partition, Failure: missing})
		}
		offsets.Topics[i] = model.TopicOffsets{Topic: topic.Topic, Partitions: all[q.firsts[i]:len(all):len(all)]}
	}
	offsets.Throttled = q.read(d, func(number int, answer listed) {
		switch entry := &all[number]; {
		case answer.code != sarama.ErrNoError:
			entry.Offset, entry.Failure = 0, codeFailure(answer.code)
		case answer.offset+q.shift >= 0:
			entry.Offset, entry.Failure = answer.offset+q.shift, nil
		}
	})
	return offsets
}

// LookUp answers look-ups in sorted, distinct partitions that this broker leads, in the same order.
// It also says how long the broker was waited for once connected, even where it gave no answer.
func (c *Conn) LookUp(ctx context.Context, lookups []model.Lookup) ([]model.LookupReply, time.Duration, *Fault) {
	var topics []model.Assignment
	replies, missing := make([]model.LookupReply, len(lookups)), leftOut()
	for i, lookup := range lookups {
		if i == 0 || lookup.Topic != lookups[i-1].Topic {
			topics = append(topics, model.Assignment{Topic: lookup.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, lookup.Partition)
		replies[i] = model.LookupReply{Lookup: lookup, Failure: missing}
	}
	query := newOffsetQuery(topics, func(number int) int64 { return lookups[number].Millis })
	reply, fault := stream(ctx, c, api{kmsg.ListOffsets, isolationVersion, listOffsetsVersion}, query, func(d *decoder) time.Duration {
		return query.read(d, func(number int, answer listed) {
			replies[number] = model.LookupReply{Lookup: lookups[number], Failure: codeFailure(answer.code)}
			if answer.code == sarama.ErrNoError && answer.offset >= 0 {
				replies[number].Offset, replies[number].Stamp = model.Some(answer.offset), unlessNegative(answer.stamp)
			}
		})
	})
	if fault != nil {
		return nil, reply.took, fault
	}
	return replies, reply.took, nil
}
