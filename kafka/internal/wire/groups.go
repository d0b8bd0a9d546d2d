package wire

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/sample"
)

const listGroupsVersion = 5

// Protocol is how a group's members are managed, which decides the request that describes them.
type Protocol int

// The protocols of groups.
const (
	ProtocolClassic  Protocol = iota
	ProtocolConsumer          // KIP-848.
	ProtocolOther             // Share and streams groups, which sarama cannot describe.
)

// Listing is a GroupList with the protocol of each group, in the same order.
type Listing struct {
	sample.GroupList
	Protocols []Protocol
}

// Groups lists the groups that this broker coordinates, less those that we may not describe. It
// leaves Broker for the caller to fill in.
func (c *Conn) Groups(ctx context.Context) (Listing, *Fault) {
	request := &sarama.ListGroupsRequest{}
	answer, fault := exchange(ctx, c, api{kmsg.ListGroups, 0, listGroupsVersion}, (*sarama.Broker).ListGroups, request, &request.Version)
	if fault != nil {
		return Listing{}, fault
	}
	if answer.body.Err != sarama.ErrNoError {
		return Listing{}, c.refusal(answer.body.Err)
	}
	names := slices.Sorted(maps.Keys(answer.body.Groups))
	listing := Listing{GroupList: sample.GroupList{At: answer.at, Groups: names}, Protocols: make([]Protocol, len(names))}
	for i, name := range names {
		listing.Protocols[i] = protocolOf(answer.body.GroupsData[name].GroupType)
	}
	return listing, nil
}

func protocolOf(groupType string) Protocol {
	switch strings.ToLower(groupType) {
	case "", "classic": // Brokers before Kafka 3.8 give no type.
		return ProtocolClassic
	case "consumer":
		return ProtocolConsumer
	default:
		return ProtocolOther
	}
}
