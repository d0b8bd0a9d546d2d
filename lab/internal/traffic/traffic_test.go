package traffic_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
)

func TestOnARealBroker(t *testing.T) {
	kafka := labtest.Kafka(t, broker.Options{})
	t.Run("history is in the time index", func(t *testing.T) { testHistory(t, kafka) })
	t.Run("an open transaction holds the stable offset", func(t *testing.T) { testTransaction(t, kafka) })
	t.Run("a slow consumer falls behind a producer", func(t *testing.T) { testPace(t, kafka) })
	t.Run("classic", func(t *testing.T) { testGroup(t, kafka, traffic.Classic, "classic", "Stable") })
	t.Run("KIP-848", func(t *testing.T) { testGroup(t, kafka, traffic.KIP848, "consumer", "Stable") })
	t.Run("memberless", func(t *testing.T) { testGroup(t, kafka, traffic.Memberless, "classic", "Empty") })
}

func testHistory(t *testing.T, kafka *broker.Cluster) {
	target := labtest.Topic(t, kafka, broker.Topic{Name: "past", Partitions: 1})
	now := time.Now().Truncate(time.Second)
	onset := now.Add(-4 * time.Hour)
	require.NoError(t, traffic.WriteHistory(t.Context(), target, traffic.History{
		From: onset.Add(-8 * 24 * time.Hour), To: now,
		Rate: func(at time.Time) float64 {
			if at.Before(onset) {
				return 0.125
			}
			return 1
		},
	}))
	listed, err := kafka.Admin.ListOffsetsAfterMilli(t.Context(), onset.UnixMilli(), target.Topic)
	require.NoError(t, err)
	require.EqualValues(t, 8*24*3600/8, listed[target.Topic][0].Offset)
}

func testTransaction(t *testing.T, kafka *broker.Cluster) {
	ctx := t.Context()
	target := labtest.Topic(t, kafka, broker.Topic{Name: "ledger", Partitions: 1})
	stable := func(ctx context.Context) ([]int64, error) {
		listed, err := kafka.Admin.ListCommittedOffsets(ctx, target.Topic)
		return []int64{listed[target.Topic][0].Offset}, err
	}
	producer, err := traffic.NewTransactor(ctx, target, "ledger-writer")
	require.NoError(t, err)
	defer producer.Close()

	require.NoError(t, producer.Write(ctx, []int{5}))
	require.NoError(t, producer.Commit(ctx))
	require.NoError(t, producer.Write(ctx, []int{3}))
	awaitOffsets(t, []int64{6}, stable)
	ends, err := kafka.Ends(ctx, target.Topic)
	require.NoError(t, err)
	require.Equal(t, []int64{9}, ends)

	require.NoError(t, producer.Abort(ctx))
	awaitOffsets(t, []int64{10}, stable)
}

func testPace(t *testing.T, kafka *broker.Cluster) {
	target := labtest.Topic(t, kafka, broker.Topic{Name: "live", Partitions: 1})
	began := time.Now()
	producer := labtest.Producer(t, target, 1000, traffic.Mix{})
	consumer := labtest.Consumer(t, traffic.ConsumerOptions{
		Addr: target.Addr, Group: "slow", Topics: []string{target.Topic}, Pace: 100,
	})
	labtest.Until(t, "some reading", func(context.Context) error {
		if read := consumer.Read(); read < 100 {
			return fmt.Errorf("%d records were read", read)
		}
		return nil
	})
	consumer.Pause()
	read, seconds := consumer.Read(), time.Since(began).Seconds()
	require.NoError(t, errors.Join(producer.Stop(), consumer.Stop()))
	require.LessOrEqual(t, float64(read), 100*seconds)

	ends, err := kafka.Ends(t.Context(), target.Topic)
	require.NoError(t, err)
	require.InEpsilon(t, 1000*seconds, ends[0], 0.3)
	committed, err := kafka.Committed(t.Context(), "slow", target.Topic)
	require.NoError(t, err)
	require.Equal(t, []int64{read}, committed)
}

func testGroup(t *testing.T, kafka *broker.Cluster, protocol traffic.Protocol, groupType, state string) {
	name := fmt.Sprint("protocol-", protocol)
	target := labtest.Topic(t, kafka, broker.Topic{Name: name, Partitions: 2})
	require.NoError(t, traffic.Write(t.Context(), target, []int{3, 4}))
	labtest.Consumer(t, traffic.ConsumerOptions{
		Addr: target.Addr, Group: name, Topics: []string{name}, Protocol: protocol, CommitEvery: 100 * time.Millisecond,
	})
	awaitOffsets(t, []int64{3, 4}, func(ctx context.Context) ([]int64, error) { return kafka.Committed(ctx, name, name) })

	client, err := kgo.NewClient(kgo.SeedBrokers(target.Addr))
	require.NoError(t, err)
	defer client.Close()
	labtest.Until(t, "the group to be "+state, func(ctx context.Context) error {
		request := kmsg.ListGroupsRequest{TypesFilter: []string{groupType}, StatesFilter: []string{state}}
		listed, err := request.RequestWith(ctx, client)
		if err == nil && !slices.ContainsFunc(listed.Groups, func(g kmsg.ListGroupsResponseGroup) bool { return g.Group == name }) {
			return fmt.Errorf("it is not among %v", listed.Groups)
		}
		return err
	})
}

func awaitOffsets(t *testing.T, want []int64, read func(context.Context) ([]int64, error)) {
	labtest.Until(t, fmt.Sprint("offsets ", want), func(ctx context.Context) error {
		got, err := read(ctx)
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("they are %v", got)
		}
		return err
	})
}
