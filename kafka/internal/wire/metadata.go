package wire

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"

	"github.com/whylag/whylag/model"
)

const (
	metadataVersion = 11
	// Below this version a broker may create any topic that it is asked about.
	firstHarmlessMetadataVersion = 4
	firstRightsMetadataVersion   = 8
)

// Metadata is a Topology, with what only the reader needs to know about it.
type Metadata struct {
	model.Topology
	// Orphans gives the preferred replica of each partition that has no leader.
	Orphans map[TopicPartition]int32
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// Metadata reads the brokers and the named topics, or all topics. Name none in the first request
// to a cluster: it is the one that finds out whether naming a topic is harmless.
func (c *Conn) Metadata(ctx context.Context, topics []string, all bool) (Metadata, *Fault) {
	request := &sarama.MetadataRequest{Version: metadataVersion, AllowAutoTopicCreation: false}
	if !all {
		request.Topics = append([]string{}, topics...) // Nil would mean all.
	}
	answer, fault := exchange(ctx, c, (*sarama.Broker).GetMetadata, request)
	switch {
	case fault != nil:
		return Metadata{}, fault
	case request.Version < firstHarmlessMetadataVersion:
		return Metadata{}, c.fault(Refused, model.FailureUnsupported, "the broker is older than Kafka 0.11")
	case len(answer.body.Brokers) == 0:
		return Metadata{}, c.fault(Refused, model.FailureMoved, "the broker is still starting")
	}

	metadata := Metadata{Topology: model.Topology{At: answer.at, All: all}, Orphans: map[TopicPartition]int32{}}
	for _, broker := range answer.body.Brokers {
		metadata.Brokers = append(metadata.Brokers, model.Broker{ID: broker.ID(), Address: broker.Addr()})
	}
	for _, topic := range answer.body.Topics {
		metadata.addTopic(topic)
	}
	slices.SortFunc(metadata.Brokers, func(a, b model.Broker) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(metadata.Topics, func(a, b model.TopicLayout) int { return cmp.Compare(a.Name, b.Name) })
	return metadata, nil
}

func (m *Metadata) addTopic(topic *sarama.TopicMetadata) {
	layout := model.TopicLayout{Name: topic.Name, Failure: codeFailure(topic.Err)}
	if layout.Failure != nil {
		m.Topics = append(m.Topics, layout)
		return
	}
	if topic.Uuid != (sarama.Uuid{}) {
		layout.ID = topic.Uuid.String()
	}
	layout.Partitions = make([]model.PartitionLayout, len(topic.Partitions))
	for i, partition := range topic.Partitions {
		// A partition's own error code can be about a mere follower, so only the leader counts.
		layout.Partitions[i] = model.PartitionLayout{
			Partition: partition.ID,
			Leader:    unlessNegative(partition.Leader),
			Replicas:  len(partition.Replicas),
			InSync:    len(partition.Isr),
		}
		if partition.Leader < 0 && len(partition.Replicas) > 0 {
			m.Orphans[TopicPartition{topic.Name, partition.ID}] = max(partition.Replicas[0], 0)
		}
	}
	slices.SortFunc(layout.Partitions, func(a, b model.PartitionLayout) int { return cmp.Compare(a.Partition, b.Partition) })
	m.Topics = append(m.Topics, layout)
}

// unlessNegative reads a number for which Kafka writes "none" as -1.
func unlessNegative[T int32 | int64](value T) model.Opt[T] {
	if value < 0 {
		return model.Opt[T]{}
	}
	return model.Some(value)
}

// Unreadable returns those of the topics whose records this login may not read. It fetches none,
// and leaves no denial in the broker's log.
func (c *Conn) Unreadable(ctx context.Context, topics []string) ([]string, *Fault) {
	request := &sarama.MetadataRequest{Version: metadataVersion, Topics: append([]string{}, topics...), IncludeTopicAuthorizedOperations: true}
	answer, fault := exchange(ctx, c, (*sarama.Broker).GetMetadata, request)
	if fault != nil {
		return nil, fault
	}
	var unreadable []string
	for _, topic := range answer.body.Topics {
		switch rights := topic.TopicAuthorizedOperations; {
		case topic.Err == sarama.ErrTopicAuthorizationFailed:
			unreadable = append(unreadable, topic.Name)
		case request.Version < firstRightsMetadataVersion || rights <= 0:
			return nil, c.fault(Refused, model.FailureUnsupported, "the broker does not tell a client its rights")
		case rights&(1<<sarama.AclOperationRead) == 0:
			unreadable = append(unreadable, topic.Name)
		}
	}
	slices.Sort(unreadable)
	return unreadable, nil
}
