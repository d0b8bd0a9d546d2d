package broker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
)

func TestOneBroker(t *testing.T) {
	viewer := broker.User{Name: "viewer", Password: `a"b\c d`}
	kafka := labtest.Kafka(t, broker.Options{Users: []broker.User{viewer}, AutoCreateTopics: true, QuickRetention: true})
	ctx := t.Context()

	t.Run("Kafka's own tool sees what was committed", func(t *testing.T) {
		target := labtest.Topic(t, kafka, broker.Topic{Name: "shop.orders", Partitions: 3})
		require.NoError(t, traffic.Write(ctx, target, []int{10, 20, 30}))
		require.NoError(t, kafka.Commit(ctx, "billing", target.Topic, []int64{4, -1, 21}))
		committed, err := kafka.Committed(ctx, "billing", target.Topic)
		require.NoError(t, err)
		require.Equal(t, []int64{4, -1, 21}, committed)
		rows, err := kafka.DescribeGroup(ctx, "billing")
		require.NoError(t, err)
		require.Equal(t, []broker.GroupRow{
			{Group: "billing", Topic: target.Topic, Partition: 0, Current: 4, End: 10, Lag: 6},
			{Group: "billing", Topic: target.Topic, Partition: 2, Current: 21, End: 30, Lag: 9},
		}, rows)
	})

	t.Run("a topic is trimmed, grown and made again", func(t *testing.T) {
		topic := broker.Topic{Name: "changing", Partitions: 2}
		require.NoError(t, traffic.Write(ctx, labtest.Topic(t, kafka, topic), []int{5, 5}))
		require.NoError(t, kafka.DeleteRecords(ctx, topic.Name, []int64{-1, 3}))
		require.NoError(t, kafka.GrowTopic(ctx, topic.Name, 3))
		starts, err := kafka.Starts(ctx, topic.Name)
		require.NoError(t, err)
		require.Equal(t, []int64{0, 3, 0}, starts)

		require.NoError(t, kafka.DeleteTopic(ctx, topic.Name))
		require.NoError(t, kafka.CreateTopic(ctx, topic))
		ends, err := kafka.Ends(ctx, topic.Name)
		require.NoError(t, err)
		require.Equal(t, []int64{0, 0}, ends)
	})

	t.Run("retention is enforced at once", func(t *testing.T) {
		target := labtest.Topic(t, kafka, broker.Topic{Name: "brief", Partitions: 1, Configs: []string{"retention.ms=60000"}})
		require.NoError(t, traffic.WriteAt(ctx, target, time.Now().Add(-time.Hour), []int{7}))
		labtest.Until(t, "the records to expire", func(ctx context.Context) error {
			starts, err := kafka.Starts(ctx, target.Topic)
			if !slices.Equal(starts, []int64{7}) {
				return errors.Join(fmt.Errorf("the log starts at %v", starts), err)
			}
			return nil
		})
	})

	t.Run("a careless client creates a topic", func(t *testing.T) {
		request := kmsg.MetadataRequest{AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("typo")}}}
		_, err := request.RequestWith(ctx, connect(t, kgo.SeedBrokers(kafka.Addr())))
		require.NoError(t, err)
		labtest.Until(t, "the topic to appear", func(ctx context.Context) error {
			if exists, err := kafka.HasTopic(ctx, "typo"); !exists {
				return errors.Join(errors.New("it is not listed"), err)
			}
			return nil
		})
	})

	t.Run("a user has only the rights granted", func(t *testing.T) {
		labtest.Topic(t, kafka, broker.Topic{Name: "open", Partitions: 1})
		labtest.Topic(t, kafka, broker.Topic{Name: "secret", Partitions: 1})
		require.NoError(t, kafka.Grant(ctx, viewer.Name, broker.Rights{Topics: []string{"open"}, Groups: []string{"*"}}))
		client := connect(t, kgo.SeedBrokers(kafka.SASLAddr()),
			kgo.SASL(plain.Auth{User: viewer.Name, Pass: viewer.Password}.AsMechanism()))
		topics, err := kadm.NewClient(client).ListTopics(ctx)
		require.NoError(t, err)
		require.Equal(t, []string{"open"}, topics.Names())
		require.ErrorIs(t, client.ProduceSync(ctx, &kgo.Record{Topic: "open"}).FirstErr(), kerr.ClusterAuthorizationFailed)
	})
}

func TestFrozenBrokerIsSilentWhileOthersAnswer(t *testing.T) {
	labtest.Long(t)
	kafka := labtest.Kafka(t, broker.Options{Brokers: 3, FenceAfter: time.Hour}, broker.Topic{Name: "orders", Partitions: 12})
	client := connect(t, kgo.SeedBrokers(kafka.Addr()))
	ask := func(id int) error {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := client.Broker(id).Request(ctx, kmsg.NewPtrListGroupsRequest())
		return err
	}
	require.NoError(t, kafka.Freeze(3))
	require.NoError(t, ask(2))
	require.ErrorIs(t, ask(3), context.DeadlineExceeded)
	require.NoError(t, kafka.Thaw(3))
	labtest.Until(t, "broker 3 to answer", func(context.Context) error { return ask(3) })
	require.Error(t, kafka.Freeze(4))
}

func TestKafka21(t *testing.T) {
	labtest.Long(t)
	ctx := t.Context()
	kafka := labtest.Kafka(t, broker.Options{Kafka21: true, Brokers: 2, Users: []broker.User{{Name: "viewer", Password: "pw"}}})
	require.NoError(t, kafka.Grant(ctx, "viewer", broker.Rights{Topics: []string{"*"}}))
	versions, err := kafka.Admin.ApiVersions(ctx)
	require.NoError(t, err)
	require.Contains(t, new(versions[1]).VersionGuess(), "v2.1")

	target := labtest.Topic(t, kafka, broker.Topic{Name: "orders", Partitions: 2})
	require.NoError(t, traffic.Write(ctx, target, []int{10, 20}))
	require.NoError(t, kafka.Commit(ctx, "billing", target.Topic, []int64{4, 5}))
	rows, err := kafka.DescribeGroup(ctx, "billing")
	require.NoError(t, err)
	require.Equal(t, []int64{6, 15}, []int64{rows[0].Lag, rows[1].Lag})
}

func connect(t *testing.T, opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(opts...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}
