package wire

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/sample"
)

// These benchmarks make one request for 10,000 partitions with this package's decoder, with kmsg and
// with sarama, in turn, and report each library's cost as a multiple of ours. Ours includes building
// the sample's values. The libraries' does not, so their ratios are lower bounds.
const (
	benchTopics     = 1000
	benchPartitions = 10 // Of each topic.
	benchGroups     = 100
)

func benchTopic(i int) string { return fmt.Sprintf("topic-%05d", i) }

func BenchmarkMetadata(b *testing.B) {
	response := &kmsg.MetadataResponse{Version: metadataVersion, Brokers: []kmsg.MetadataResponseBroker{{Host: "one", Port: 9092}}}
	replicas := []int32{0, 1, 2}
	for i := range benchTopics {
		topic := kmsg.MetadataResponseTopic{Topic: new(benchTopic(i)), TopicID: [16]byte{1}}
		for partition := range int32(benchPartitions) {
			topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{Partition: partition, Replicas: replicas, ISR: replicas})
		}
		response.Topics = append(response.Topics, topic)
	}
	c := connAnswering(b, response)
	wanted := api{kmsg.Metadata, metadataVersion, metadataVersion}
	compareDecoders(b,
		func() *Fault { return faultOf(c.Metadata(b.Context(), nil, true)) },
		func() *Fault { return throughKmsg(b, c, wanted, &kmsg.MetadataRequest{}) },
		func() *Fault {
			request := &sarama.MetadataRequest{}
			return faultOf(exchange(b.Context(), c, wanted, (*sarama.Broker).GetMetadata, request, &request.Version))
		})
}

func BenchmarkOffsetFetch(b *testing.B) {
	response := &kmsg.OffsetFetchResponse{Version: batchedGroupsVersion}
	var groups []string
	for i := range benchGroups {
		groups = append(groups, fmt.Sprintf("group-%03d", i))
		response.Groups = append(response.Groups, kmsg.OffsetFetchResponseGroup{Group: groups[i]})
	}
	for i := range benchTopics {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: benchTopic(i)}
		for partition := range int32(benchPartitions) {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: partition, Metadata: new("")})
		}
		group := &response.Groups[i%benchGroups]
		group.Topics = append(group.Topics, topic)
	}
	c := connAnswering(b, response)
	wanted := api{kmsg.OffsetFetch, batchedGroupsVersion, batchedGroupsVersion}
	compareDecoders(b,
		func() *Fault { return faultOf(c.Commits(b.Context(), groups, nil)) },
		func() *Fault {
			request := &kmsg.OffsetFetchRequest{Groups: make([]kmsg.OffsetFetchRequestGroup, len(groups))}
			for i, group := range groups {
				request.Groups[i].Group = group
			}
			return throughKmsg(b, c, wanted, request)
		},
		func() *Fault {
			request := &sarama.OffsetFetchRequest{Groups: make([]sarama.OffsetFetchRequestGroup, len(groups))}
			for i, group := range groups {
				request.Groups[i].GroupId = group
			}
			return faultOf(exchange(b.Context(), c, wanted, (*sarama.Broker).FetchOffset, request, &request.Version))
		})
}

func BenchmarkListOffsets(b *testing.B) {
	response := &kmsg.ListOffsetsResponse{Version: listOffsetsVersion}
	topics := make([]sample.Assignment, benchTopics)
	for i := range topics {
		topics[i].Topic = benchTopic(i)
		topic := kmsg.ListOffsetsResponseTopic{Topic: benchTopic(i)}
		for partition := range int32(benchPartitions) {
			topics[i].Partitions = append(topics[i].Partitions, partition)
			topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsResponseTopicPartition{Partition: partition})
		}
		response.Topics = append(response.Topics, topic)
	}
	c := connAnswering(b, response)
	wanted := api{kmsg.ListOffsets, listOffsetsVersion, listOffsetsVersion}
	compareDecoders(b,
		func() *Fault { return faultOf(c.LogOffsets(b.Context(), sample.OffsetEnd, topics)) },
		func() *Fault {
			request := &kmsg.ListOffsetsRequest{Topics: make([]kmsg.ListOffsetsRequestTopic, len(topics))}
			for i, topic := range topics {
				partitions := make([]kmsg.ListOffsetsRequestTopicPartition, len(topic.Partitions))
				for j, partition := range topic.Partitions {
					partitions[j] = kmsg.ListOffsetsRequestTopicPartition{Partition: partition, Timestamp: sarama.OffsetNewest}
				}
				request.Topics[i] = kmsg.ListOffsetsRequestTopic{Topic: topic.Topic, Partitions: partitions}
			}
			return throughKmsg(b, c, wanted, request)
		},
		func() *Fault {
			request := &sarama.OffsetRequest{Version: listOffsetsVersion}
			for _, topic := range topics {
				for _, partition := range topic.Partitions {
					request.AddBlock(topic.Topic, partition, sarama.OffsetNewest, 1)
				}
			}
			return faultOf(exchange(b.Context(), c, wanted, (*sarama.Broker).GetAvailableOffsets, request, &request.Version))
		})
}

func faultOf[T any](_ T, fault *Fault) *Fault { return fault }

func throughKmsg(b *testing.B, c *Conn, wanted api, request kmsg.Request) *Fault {
	return faultOf(exchangeRaw(b.Context(), c, wanted, request, func(d *decoder) kmsg.Response {
		response := request.ResponseKind()
		require.NoError(b, response.ReadFrom(d.unread))
		return response
	}))
}

// compareDecoders reports ratios of each side's cheapest run, which leaves out warming up and other load.
func compareDecoders(b *testing.B, ours, withKmsg, withSarama func() *Fault) {
	type cost struct{ time, bytes, allocs float64 }
	sides := []func() *Fault{ours, withKmsg, withSarama}
	least := slices.Repeat([]cost{{math.Inf(1), math.Inf(1), math.Inf(1)}}, len(sides))
	for b.Loop() {
		for i, side := range sides {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			began := time.Now()
			fault := side()
			least[i].time = min(least[i].time, float64(time.Since(began)))
			runtime.ReadMemStats(&after)
			require.Nil(b, fault)
			least[i].bytes = min(least[i].bytes, float64(after.TotalAlloc-before.TotalAlloc))
			least[i].allocs = min(least[i].allocs, float64(after.Mallocs-before.Mallocs))
		}
	}
	for i, name := range []string{"kmsg", "sarama"} {
		b.ReportMetric(least[i+1].time/least[0].time, name+"-time-x")
		b.ReportMetric(least[i+1].bytes/least[0].bytes, name+"-bytes-x")
		b.ReportMetric(least[i+1].allocs/least[0].allocs, name+"-allocs-x")
	}
}

// connAnswering returns a Conn whose peer, after the greeting, answers every request with one flexible response.
func connAnswering(b *testing.B, response kmsg.Response) *Conn {
	greeting := kmsg.ApiVersionsResponse{ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: response.Key(), MaxVersion: response.GetVersion()}}}
	first := greeting.AppendTo(make([]byte, responseHeaderBytes))
	later := response.AppendTo(make([]byte, responseHeaderBytes+1)) // The header ends with no tags.
	c := NewConn("one:9092", Options{
		Timeout: time.Minute,
		Clock:   func() time.Duration { return 0 },
		Memory:  NewMemory(nil),
		Dial: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go answerWith(server, first, later)
			return client, nil
		},
	})
	b.Cleanup(c.Close)
	return c
}

// answerWith allocates nothing for a request, and returns when the client hangs up.
func answerWith(conn net.Conn, first, later []byte) {
	request := make([]byte, 1<<20)
	for frame := first; ; frame = later {
		if _, err := io.ReadFull(conn, request[:4]); err != nil {
			return
		}
		if _, err := io.ReadFull(conn, request[:binary.BigEndian.Uint32(request)]); err != nil {
			return
		}
		binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
		copy(frame[4:8], request[4:8]) // The correlation id.
		if _, err := conn.Write(frame); err != nil {
			return
		}
	}
}
