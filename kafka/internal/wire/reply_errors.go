package wire

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// replyErrors counts how often each error code occurs in one reply, for the debug log.
type replyErrors map[sarama.KError]int

func (e *replyErrors) add(code sarama.KError) {
	if code == sarama.ErrNoError {
		return
	}
	if *e == nil {
		*e = replyErrors{}
	}
	(*e)[code]++
}

// String has the names of the Kafka protocol guide, as in "GROUP_AUTHORIZATION_FAILED:3".
func (e replyErrors) String() string {
	const longest = 8 // A real reply has one or two.
	var counts []string
	for _, code := range slices.Sorted(maps.Keys(e))[:min(len(e), longest)] {
		name := fmt.Sprintf("CODE_%d", int16(code))
		if known := kerr.TypedErrorForCode(int16(code)); known.Code == int16(code) {
			name = known.Message
		}
		counts = append(counts, fmt.Sprintf("%s:%d", name, e[code]))
	}
	return strings.Join(counts, ",")
}

// addDecoded takes the codes of a reply that sarama or kmsg has decoded. A decoder counts its own.
func addDecoded[Response any](e *replyErrors, response Response) {
	switch r := any(response).(type) {
	case *sarama.ListGroupsResponse:
		e.add(r.Err)
	case *sarama.DescribeGroupsResponse:
		for _, group := range r.Groups {
			e.add(sarama.KError(group.ErrorCode))
		}
	case *sarama.ConsumerGroupDescribeResponse:
		for _, group := range r.Groups {
			e.add(group.ErrorCode)
		}
	case *kmsg.StreamsGroupDescribeResponse:
		for _, group := range r.Groups {
			e.add(sarama.KError(group.ErrorCode))
		}
	case *kmsg.ShareGroupDescribeResponse:
		for _, group := range r.Groups {
			e.add(sarama.KError(group.ErrorCode))
		}
	case *kmsg.DescribeShareGroupOffsetsResponse:
		for _, group := range r.Groups {
			e.add(sarama.KError(group.ErrorCode))
			for _, topic := range group.Topics {
				for _, partition := range topic.Partitions {
					e.add(sarama.KError(partition.ErrorCode))
				}
			}
		}
	case *sarama.MetadataResponse:
		for _, topic := range r.Topics {
			e.add(topic.Err)
		}
	case *sarama.DescribeConfigsResponse:
		for _, resource := range r.Resources {
			e.add(sarama.KError(resource.ErrorCode))
		}
	case *sarama.DescribeLogDirsResponse:
		e.add(r.ErrorCode)
		for _, directory := range r.LogDirs {
			e.add(directory.ErrorCode)
		}
	case *kmsg.DescribeClientQuotasResponse:
		e.add(sarama.KError(r.ErrorCode))
	case *sarama.FetchResponse:
		e.add(sarama.KError(r.ErrorCode))
		for _, topic := range r.Blocks {
			for _, block := range topic {
				e.add(block.Err)
			}
		}
	}
}
