package fleet

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These stand for a time in a ListOffsets request.
const (
	placeEnd        = -1
	placeStart      = -2
	placeLocalStart = -4
)

func offsetKind(place int64, isolation int8) string {
	switch {
	case place == placeEnd && isolation == 0:
		return KindEnds
	case place == placeEnd:
		return "last stable offsets"
	case place == placeStart:
		return KindStarts
	case place == placeLocalStart:
		return "local starts"
	default:
		return KindByTime
	}
}

// listOffsets also returns the kind of the request, going by its last partition.
func (f *Fleet) listOffsets(request *kmsg.ListOffsetsRequest) (response *kmsg.ListOffsetsResponse, kind string) {
	now, wall := f.now(), time.Now()
	kind = KindEnds
	response = &kmsg.ListOffsetsResponse{Version: request.Version, Topics: make([]kmsg.ListOffsetsResponseTopic, len(request.Topics))}
	for i, asked := range request.Topics {
		topic, exists := f.topicIndex[asked.Topic]
		answers := make([]kmsg.ListOffsetsResponseTopicPartition, len(asked.Partitions))
		for j, p := range asked.Partitions {
			answer := &answers[j]
			answer.Partition = p.Partition
			answer.Offset = -1
			answer.Timestamp = -1
			kind = offsetKind(p.Timestamp, request.IsolationLevel)
			switch {
			case !exists || p.Partition < 0 || p.Partition >= TopicPartitions:
				answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
			case kind == KindByTime:
				f.meter.tally.Lookups++
				if offset, written, found := FirstSince(topic, p.Partition, time.UnixMilli(p.Timestamp).Sub(f.began), now); found {
					answer.Offset, answer.Timestamp = offset, f.began.Add(written).UnixMilli()
				}
			case p.Timestamp == placeEnd:
				answer.Offset = End(topic, p.Partition, now)
				if kind == KindEnds {
					f.meter.ends.read(topic*TopicPartitions+int(p.Partition), wall)
				}
			default:
				answer.Offset = Start(topic, p.Partition, now)
			}
		}
		response.Topics[i] = kmsg.ListOffsetsResponseTopic{Topic: asked.Topic, Partitions: answers}
	}
	return response, kind
}

// fetchCommits gives whole topics, even where a request names some of their partitions.
func (f *Fleet) fetchCommits(request *kmsg.OffsetFetchRequest, node int32) *kmsg.OffsetFetchResponse {
	now, wall := f.now(), time.Now()
	response := &kmsg.OffsetFetchResponse{Version: request.Version, Groups: make([]kmsg.OffsetFetchResponseGroup, len(request.Groups))}
	if len(request.Groups) == 0 {
		response.ErrorCode = kerr.UnsupportedVersion.Code
	}
	for i, asked := range request.Groups {
		answer := &response.Groups[i]
		answer.Group = asked.Group
		group, exists := f.groupIndex[asked.Group]
		if !exists {
			continue
		}
		if f.groups[group].coordinator != node {
			answer.ErrorCode = kerr.NotCoordinator.Code
			continue
		}
		f.meter.commits.read(group, wall)
		for topic := group; topic < len(f.topics); topic += len(f.groups) {
			if asked.Topics == nil || slices.ContainsFunc(asked.Topics, f.topics[topic].is) {
				answer.Topics = append(answer.Topics, f.topicCommits(topic, now))
			}
		}
	}
	return response
}

func (t topic) is(asked kmsg.OffsetFetchRequestGroupTopic) bool {
	return asked.Topic == t.name || asked.TopicID == t.id
}

func (f *Fleet) topicCommits(topic int, now time.Duration) kmsg.OffsetFetchResponseGroupTopic {
	partitions, metadata := make([]kmsg.OffsetFetchResponseGroupTopicPartition, TopicPartitions), new(string)
	for p := range int32(TopicPartitions) {
		partitions[p].Partition, partitions[p].Offset, partitions[p].Metadata = p, f.spec.Commit(topic, p, now), metadata
	}
	return kmsg.OffsetFetchResponseGroupTopic{Topic: f.topics[topic].name, TopicID: f.topics[topic].id, Partitions: partitions}
}
