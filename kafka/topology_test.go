package kafka_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/whylag/whylag/model/sample"
)

func TestNoTopicIsEverCreated(t *testing.T) {
	c := newCluster(t, kfake.AllowAutoTopicCreation())
	reader, scope := c.reader(), sample.KafkaScope{Groups: []string{"billing"}, Topics: []string{"typo"}}
	assert.Equal(t, sample.FailureNotFound, kindOf(layout(t, reader.Poll(t.Context(), scope), "typo").Failure))
	require.NoError(t, c.DeleteTopic("orders"))

	scope.Topics = append(scope.Topics, "orders")
	s := reader.Poll(t.Context(), scope)
	reader.Survey(t.Context(), scope)
	reader.LookUp(t.Context(), []sample.Lookup{{Topic: "other"}})

	assert.Equal(t, sample.FailureNotFound, kindOf(layout(t, s, "orders").Failure))
	assert.Empty(t, s.Offsets)
	for _, topic := range []string{"typo", "orders", "other"} {
		assert.Nil(t, c.TopicInfo(topic), topic)
	}
}

func TestBrokerThatCannotBeToldNotToCreateTopicsIsRefused(t *testing.T) {
	c := newEmptyCluster(t, nil, kfake.AllowAutoTopicCreation(), kfake.MaxVersions(kversion.V0_10_2()))

	s := c.reader().Poll(t.Context(), sample.KafkaScope{Topics: []string{"typo"}})

	assert.Equal(t, sample.FailureUnsupported, kindOf(s.Topology.Failure))
	assert.Nil(t, c.TopicInfo("typo"))
}

func TestRecreatedTopicHasANewID(t *testing.T) {
	c := newCluster(t)
	reader, scope := c.reader(), sample.KafkaScope{Topics: []string{"orders"}}
	before := layout(t, reader.Poll(t.Context(), scope), "orders")
	reader.Survey(t.Context(), scope)
	require.NoError(t, c.DeleteTopic("orders"))
	c.createTopic("orders", 12)

	survey := reader.Survey(t.Context(), scope)

	assert.NotEqual(t, before.ID, layout(t, survey, "orders").ID)
	assert.Len(t, survey.Configs, 1, "it counts as a new topic")
	assert.Len(t, ends(reader.Poll(t.Context(), scope), "orders"), 12)
}

func TestAddedPartitionsAreFound(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	grow := func(partitions int) {
		_, err := c.admin.UpdatePartitions(t.Context(), partitions, "orders")
		require.NoError(t, err)
	}

	grow(7)
	reader.Survey(t.Context(), watchBilling)
	assert.Len(t, ends(reader.Poll(t.Context(), watchBilling), "orders"), 7, "by a survey")

	grow(8)
	c.commit("billing", "orders", make([]int64, 8)...)
	c.skip(3 * time.Second)
	assert.Len(t, ends(reader.Poll(t.Context(), watchBilling), "orders"), 8, "by a commit in one")
}

func TestListTopicsGivesAllAndExplainsTheAbsent(t *testing.T) {
	c := newCluster(t)
	c.createTopic("audit", 1)

	survey := c.reader().Survey(t.Context(), sample.KafkaScope{ListTopics: true, Topics: []string{"gone", "orders"}})

	assert.True(t, survey.Topology.All)
	require.Len(t, survey.Topology.Topics, 3)
	assert.Len(t, layout(t, survey, "audit").Partitions, 1)
	assert.Equal(t, sample.FailureNotFound, kindOf(layout(t, survey, "gone").Failure))
	assert.Empty(t, ends(survey, "audit"))
	assert.Len(t, survey.Configs, 1)
}

// advertise makes every broker claim these addresses, and these leaders for orders.
func (c *cluster) advertise(addresses []string, leaders ...int32) {
	c.intercept(kmsg.Metadata, func(request kmsg.Request) (kmsg.Response, error) {
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		for id, address := range addresses {
			parsed := netip.MustParseAddrPort(address)
			response.Brokers = append(response.Brokers,
				kmsg.MetadataResponseBroker{NodeID: int32(id), Host: parsed.Addr().String(), Port: int32(parsed.Port())})
		}
		if len(request.(*kmsg.MetadataRequest).Topics) == 0 {
			return response, nil
		}
		topic := kmsg.MetadataResponseTopic{Topic: new("orders")}
		for i, leader := range leaders {
			topic.Partitions = append(topic.Partitions,
				kmsg.MetadataResponseTopicPartition{Partition: int32(i), Leader: leader, Replicas: []int32{7}})
		}
		response.Topics = append(response.Topics, topic)
		return response, nil
	})
}

func TestPartitionWithoutALeaderFailsAlone(t *testing.T) {
	c := newCluster(t)
	c.advertise(c.ListenAddrs(), 0, -1)
	reader := c.reader()

	s := reader.Poll(t.Context(), watchBilling)

	assert.Equal(t, offsets{0: 10}, ends(s, "orders"))
	assert.False(t, layout(t, s, "orders").Partitions[1].Leader.Known)
	require.Len(t, s.Offsets, 2)
	noLeader := &sample.Failure{Kind: sample.FailureMoved, Detail: "no leader"}
	assert.Equal(t, int32(7), s.Offsets[1].Broker)
	assert.Equal(t, []sample.PartitionOffset{{Partition: 1, Failure: noLeader}}, s.Offsets[1].Topics[0].Partitions)
	assert.Equal(t, noLeader, reader.LookUp(t.Context(), []sample.Lookup{{Topic: "orders", Partition: 1}}).Lookups[0].Failure)
}

func TestFailingAdvertisedAddressIsNamed(t *testing.T) {
	c := newCluster(t)
	closed := closedAddress(t)
	c.advertise([]string{closed}, 0)

	s := c.reader().Poll(t.Context(), sample.KafkaScope{Groups: []string{"billing"}, Topics: []string{"orders"}})

	refused := &sample.Failure{Kind: sample.FailureUnreachable, Address: closed, Detail: "connection refused; " + offerOfRoutes, Fix: offerOfRoutes}
	assert.Nil(t, s.Topology.Failure)
	assert.Equal(t, refused, s.Offsets[0].Failure)
	assert.Equal(t, refused, s.Commits[0].Failure, "that broker may be the coordinator")
}

const offerOfRoutes = "the broker advertises this address: if it is out of reach from here, use --ssh, --socks5 or --address-map"
