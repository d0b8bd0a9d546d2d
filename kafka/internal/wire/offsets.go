package wire

import (
	"context"
	"time"

	"github.com/IBM/sarama"

	"github.com/whylag/whylag/model"
)

const (
	listOffsetsVersion = 6
	// localStartVersion, of Kafka 3.5, is beyond those that sarama declares, but is laid out as
	// version 6 is. An older broker would take localStartPlace for a time.
	localStartVersion = 8
	localStartPlace   = -4
)

// LogOffsets reads one place in the logs of partitions that this broker leads. The result keeps
// their order, and leaves Broker for the caller to fill in.
func (c *Conn) LogOffsets(ctx context.Context, kind model.OffsetKind, topics []model.Assignment) (model.LogOffsets, *Fault) {
	request := &sarama.OffsetRequest{Version: listOffsetsVersion}
	place := sarama.OffsetNewest
	switch kind {
	case model.OffsetEnd:
	case model.OffsetStart:
		place = sarama.OffsetOldest
	case model.OffsetLastStable:
		request.IsolationLevel = sarama.ReadCommitted
	case model.OffsetLocalStart:
		request.Version, place = localStartVersion, localStartPlace
	}
	for _, topic := range topics {
		for _, partition := range topic.Partitions {
			request.AddBlock(topic.Topic, partition, place, 1)
		}
	}
	answer, fault := exchange(ctx, c, (*sarama.Broker).GetAvailableOffsets, request)
	if fault != nil {
		return model.LogOffsets{}, fault
	}
	if kind == model.OffsetLocalStart && request.Version < localStartVersion {
		return model.LogOffsets{}, c.refusal(sarama.ErrUnsupportedVersion)
	}

	offsets := model.LogOffsets{At: answer.at, Took: answer.took, Kind: kind, Topics: make([]model.TopicOffsets, len(topics))}
	offsets.Throttled = time.Duration(max(answer.body.ThrottleTimeMs, 0)) * time.Millisecond
	for i, topic := range topics {
		blocks := answer.body.Blocks[topic.Topic]
		partitions := make([]model.PartitionOffset, len(topic.Partitions))
		for j, partition := range topic.Partitions {
			partitions[j] = logOffset(partition, blocks[partition])
		}
		offsets.Topics[i] = model.TopicOffsets{Topic: topic.Topic, Partitions: partitions}
	}
	return offsets, nil
}

func logOffset(partition int32, block *sarama.OffsetResponseBlock) model.PartitionOffset {
	if failure := blockFailure(block); failure != nil {
		return model.PartitionOffset{Partition: partition, Failure: failure}
	}
	if block.Offset < 0 {
		return model.PartitionOffset{Partition: partition, Failure: leftOut()}
	}
	return model.PartitionOffset{Partition: partition, Offset: block.Offset}
}

// LookUp answers look-ups in distinct partitions that this broker leads, in the order given.
func (c *Conn) LookUp(ctx context.Context, lookups []model.Lookup) ([]model.LookupReply, *Fault) {
	request := &sarama.OffsetRequest{Version: listOffsetsVersion}
	for _, lookup := range lookups {
		request.AddBlock(lookup.Topic, lookup.Partition, lookup.Millis, 1)
	}
	answer, fault := exchange(ctx, c, (*sarama.Broker).GetAvailableOffsets, request)
	if fault != nil {
		return nil, fault
	}

	replies := make([]model.LookupReply, len(lookups))
	for i, lookup := range lookups {
		block := answer.body.GetBlock(lookup.Topic, lookup.Partition)
		replies[i] = model.LookupReply{Lookup: lookup, Failure: blockFailure(block)}
		if replies[i].Failure == nil && block.Offset >= 0 {
			replies[i].Offset = model.Some(block.Offset)
			replies[i].Stamp = unlessNegative(block.Timestamp)
		}
	}
	return replies, nil
}

func blockFailure(block *sarama.OffsetResponseBlock) *model.Failure {
	if block == nil {
		return leftOut()
	}
	return codeFailure(block.Err)
}
