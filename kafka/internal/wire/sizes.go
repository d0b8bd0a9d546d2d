package wire

import (
	"context"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/sample"
)

const describeLogDirsVersion = 4

// Sizes reads the bytes that this broker stores for some partitions, in the order given. One on
// a failed disk is left out. It leaves Broker for the caller to fill in.
func (c *Conn) Sizes(ctx context.Context, topics []sample.Assignment) (sample.LogSizes, *Fault) {
	request := &sarama.DescribeLogDirsRequest{}
	for _, topic := range topics {
		request.DescribeTopics = append(request.DescribeTopics,
			sarama.DescribeLogDirsRequestTopic{Topic: topic.Topic, PartitionIDs: topic.Partitions})
	}
	wanted := api{kmsg.DescribeLogDirs, 0, describeLogDirsVersion}
	answer, fault := exchange(ctx, c, wanted, (*sarama.Broker).DescribeLogDirs, request, &request.Version)
	switch {
	case fault != nil:
		return sample.LogSizes{}, fault
	case answer.body.ErrorCode != sarama.ErrNoError:
		return sample.LogSizes{}, c.refusal(answer.body.ErrorCode)
	case len(answer.body.LogDirs) == 0:
		// Before version 3 there is no error code, and this is how a broker refuses.
		return sample.LogSizes{}, c.refusal(sarama.ErrClusterAuthorizationFailed)
	}

	stored := storedBytes(answer.body.LogDirs)
	if len(stored) == 0 && answer.body.LogDirs[0].ErrorCode != sarama.ErrNoError {
		return sample.LogSizes{}, c.refusal(answer.body.LogDirs[0].ErrorCode)
	}
	sizes := sample.LogSizes{At: answer.at}
	for _, topic := range topics {
		for _, partition := range topic.Partitions {
			if bytes, ok := stored[TopicPartition{topic.Topic, partition}]; ok {
				sizes.Partitions = append(sizes.Partitions, sample.PartitionSize{Topic: topic.Topic, Partition: partition, Bytes: bytes})
			}
		}
	}
	return sizes, nil
}

func storedBytes(directories []sarama.DescribeLogDirsResponseDirMetadata) map[TopicPartition]int64 {
	stored := map[TopicPartition]int64{}
	for _, directory := range directories {
		if directory.ErrorCode != sarama.ErrNoError {
			continue
		}
		for _, topic := range directory.Topics {
			for _, partition := range topic.Partitions {
				// A temporary log is the unfinished copy of one that is moving between disks.
				if !partition.IsTemporary && partition.Size >= 0 {
					stored[TopicPartition{topic.Topic, partition.PartitionID}] = partition.Size
				}
			}
		}
	}
	return stored
}
