package wire

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/whylag/whylag/model"
)

// batchedOffsetFetchVersion, of Kafka 3.0, is the first to take several groups.
const batchedOffsetFetchVersion = 8

// Commits reads all the commits of each group, in the order given. That is one request, or one
// per group before Kafka 3.0.
func (c *Conn) Commits(ctx context.Context, groups []string) ([]model.Commits, *Fault) {
	request := offsetFetchRequest(groups)
	answer, fault := exchange(ctx, c, (*sarama.Broker).FetchOffset, request)
	batched := request.Version >= batchedOffsetFetchVersion
	switch {
	case fault != nil && fault.Stage == Refused && !batched && len(groups) > 1:
		// sarama has lowered the version, found that the groups do not fit, and sent nothing.
		return c.commitsOneByOne(ctx, groups)
	case fault != nil:
		return nil, fault
	case !batched:
		return []model.Commits{groupCommits(answer.at, groups[0], answer.body.Err, answer.body.Blocks)}, nil
	}

	answered := make(map[string]*sarama.OffsetFetchResponseGroup, len(groups))
	for i := range answer.body.Groups {
		answered[answer.body.Groups[i].GroupId] = &answer.body.Groups[i]
	}
	commits := make([]model.Commits, len(groups))
	for i, name := range groups {
		if group := answered[name]; group != nil {
			commits[i] = groupCommits(answer.at, name, group.Err, group.Blocks)
		} else {
			commits[i] = model.Commits{At: answer.at, Group: name, Failure: leftOut()}
		}
	}
	return commits, nil
}

func (c *Conn) commitsOneByOne(ctx context.Context, groups []string) ([]model.Commits, *Fault) {
	commits := make([]model.Commits, 0, len(groups))
	for i := range groups {
		one, fault := c.Commits(ctx, groups[i:i+1])
		if fault != nil {
			return nil, fault
		}
		commits = append(commits, one...)
	}
	return commits, nil
}

// offsetFetchRequest leaves RequireStable off, as it would fail while a transaction is committing.
func offsetFetchRequest(groups []string) *sarama.OffsetFetchRequest {
	request := &sarama.OffsetFetchRequest{
		Version: batchedOffsetFetchVersion,
		Groups:  make([]sarama.OffsetFetchRequestGroup, len(groups)),
	}
	for i, group := range groups {
		request.Groups[i].GroupId = group // No partitions means all of them.
	}
	return request
}

func groupCommits(
	at time.Duration, group string, code sarama.KError, topics map[string]map[int32]*sarama.OffsetFetchResponseBlock,
) model.Commits {
	commits := model.Commits{At: at, Group: group, Failure: codeFailure(code)}
	if commits.Failure != nil {
		return commits
	}
	for topic, blocks := range topics {
		if partitions := partitionCommits(blocks); len(partitions) > 0 {
			commits.Topics = append(commits.Topics, model.TopicOffsets{Topic: topic, Partitions: partitions})
		}
	}
	slices.SortFunc(commits.Topics, func(a, b model.TopicOffsets) int { return cmp.Compare(a.Topic, b.Topic) })
	return commits
}

func partitionCommits(blocks map[int32]*sarama.OffsetFetchResponseBlock) []model.PartitionOffset {
	partitions := make([]model.PartitionOffset, 0, len(blocks))
	for partition, block := range blocks {
		if failure := codeFailure(block.Err); failure != nil {
			partitions = append(partitions, model.PartitionOffset{Partition: partition, Failure: failure})
		} else if block.Offset >= 0 { // Else nothing was ever committed.
			partitions = append(partitions, model.PartitionOffset{Partition: partition, Offset: block.Offset})
		}
	}
	slices.SortFunc(partitions, func(a, b model.PartitionOffset) int { return cmp.Compare(a.Partition, b.Partition) })
	return partitions
}
