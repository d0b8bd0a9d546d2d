package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"net"
	"slices"
	"strconv"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const (
	metadataVersion = 11
	// Below this version a broker may create any topic that it is asked about.
	firstHarmlessMetadataVersion = 4
	firstRightsMetadataVersion   = 8
)

// Metadata is a Topology, with what only the reader needs to know about it.
type Metadata struct {
	sample.Topology
	// Orphans gives the preferred replica of each partition that has no leader.
	Orphans map[TopicPartition]int32
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// Metadata reads the brokers and the named topics, or all topics.
func (c *Conn) Metadata(ctx context.Context, topics []string, all bool) (Metadata, *Fault) {
	request := &kmsg.MetadataRequest{AllowAutoTopicCreation: false}
	if !all {
		request.Topics = make([]kmsg.MetadataRequestTopic, len(topics)) // Nil would mean all.
		for i := range topics {
			request.Topics[i].Topic = &topics[i]
		}
	}
	answer, fault := exchangeRaw(ctx, c, api{kmsg.Metadata, firstHarmlessMetadataVersion, metadataVersion}, request, readMetadata)
	switch {
	case fault != nil && fault.Stage == Refused:
		return Metadata{}, c.fault(Refused, sample.FailureUnsupported, "the broker is older than Kafka 0.11")
	case fault != nil:
		return Metadata{}, fault
	case len(answer.body.Brokers) == 0:
		return Metadata{}, c.fault(Refused, sample.FailureMoved, "the broker is still starting")
	}
	answer.body.At = answer.at
	answer.body.All = all
	return answer.body, nil
}

// readMetadata is written by hand because both libraries miss the budget of a Survey in
// TestWhatAWarmPollAllocates: 200 B and 1 object for each partition. The first three columns are
// from BenchmarkMetadata, and the lead is from the poll row of lab bench, which must stay at 5×.
//
//	         Time   Bytes   Allocations   Lead over kadm in bytes   For each partition
//	this       1×      1×            1×                      6.7×   142 B, 0.5 objects
//	kmsg     1.6×    3.4×          7.6×                      5.4×   287 B, 2.7 objects
//	sarama   1.8×    4.5×           11×                      5.2×   338 B, 4.0 objects
func readMetadata(d *decoder) Metadata {
	m := Metadata{Orphans: map[TopicPartition]int32{}}
	d.int32() // The throttle time.
	for range d.count(11) {
		id := d.int32()
		host := d.bytes()
		port := d.int32()
		m.Brokers = append(m.Brokers, sample.Broker{ID: id, Address: net.JoinHostPort(string(host), strconv.Itoa(int(port)))})
		d.bytes() // The rack.
		d.endStruct()
	}
	d.bytes() // The cluster's id.
	d.int32() // Its controller.
	topics := d.count(9)
	m.Topics = slices.Grow(m.Topics, topics)
	for range topics {
		m.Topics = append(m.Topics, m.readTopic(d))
	}
	if d.version <= 10 {
		d.skipSince(firstRightsMetadataVersion, 4)
	}
	d.endStruct()
	m.Brokers = sortedOnce(m.Brokers, func(a, b sample.Broker) int { return cmp.Compare(a.ID, b.ID) })
	m.Topics = sortedOnce(m.Topics, func(a, b sample.TopicLayout) int { return cmp.Compare(a.Name, b.Name) })
	return m
}

func (m *Metadata) readTopic(d *decoder) sample.TopicLayout {
	layout := sample.TopicLayout{Failure: codeFailure(d.errorCode()), Name: string(d.bytes())}
	var id sarama.Uuid
	if d.version >= 10 {
		copy(id[:], d.take(len(id)))
	}
	d.take(1) // Whether it is internal.
	partitions := make([]sample.PartitionLayout, d.count(17))
	for i := range partitions {
		partitions[i] = m.readPartition(d, layout.Name)
	}
	d.skipSince(firstRightsMetadataVersion, 4)
	d.endStruct()
	if layout.Failure != nil {
		return layout
	}
	if id != (sarama.Uuid{}) {
		layout.ID = id.String()
	}
	layout.Partitions = sortedOnce(partitions, func(a, b sample.PartitionLayout) int { return cmp.Compare(a.Partition, b.Partition) })
	return layout
}

func (m *Metadata) readPartition(d *decoder, topic string) sample.PartitionLayout {
	_ = d.errorCode() // It can be about a mere follower, so only the leader counts.
	layout := sample.PartitionLayout{Partition: d.int32(), Leader: unlessNegative(d.int32())}
	d.skipSince(7, 4) // The leader's epoch.
	layout.Replicas = d.count(4)
	if replicas := d.take(4 * layout.Replicas); !layout.Leader.Known && len(replicas) > 0 {
		m.Orphans[TopicPartition{topic, layout.Partition}] = max(int32(binary.BigEndian.Uint32(replicas)), 0)
	}
	layout.InSync = d.count(4)
	d.take(4 * layout.InSync)
	if d.version >= 5 {
		d.take(4 * d.count(4)) // The replicas that are offline.
	}
	d.endStruct()
	return layout
}

// unlessNegative reads a number for which Kafka writes "none" as -1.
func unlessNegative[T int32 | int64](value T) opt.Opt[T] {
	if value < 0 {
		return opt.Opt[T]{}
	}
	return opt.Some(value)
}

// Unreadable returns those of the topics whose records this login may not read. It fetches none,
// and leaves no denial in the broker's log.
func (c *Conn) Unreadable(ctx context.Context, topics []string) ([]string, *Fault) {
	request := &sarama.MetadataRequest{Topics: append([]string{}, topics...), IncludeTopicAuthorizedOperations: true}
	wanted := api{kmsg.Metadata, firstHarmlessMetadataVersion, metadataVersion}
	answer, fault := exchange(ctx, c, wanted, (*sarama.Broker).GetMetadata, request, &request.Version)
	if fault != nil {
		return nil, fault
	}
	var unreadable []string
	for _, topic := range answer.body.Topics {
		switch rights := topic.TopicAuthorizedOperations; {
		case topic.Err == sarama.ErrTopicAuthorizationFailed:
			unreadable = append(unreadable, topic.Name)
		case request.Version < firstRightsMetadataVersion || rights <= 0:
			return nil, c.fault(Refused, sample.FailureUnsupported, "the broker does not tell a client its permissions")
		case rights&(1<<sarama.AclOperationRead) == 0:
			unreadable = append(unreadable, topic.Name)
		}
	}
	slices.Sort(unreadable)
	return unreadable, nil
}
