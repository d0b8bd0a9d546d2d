package e2e

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
)

// feed is a topic and the group that reads it. Both are named after a test, so tests can share a broker.
type feed struct {
	traffic.Target
	t     *testing.T
	kafka *broker.Cluster
	group string
}

func newFeed(t *testing.T, kafka *broker.Cluster, partitions int, configs ...string) feed {
	t.Helper()
	name := path.Base(t.Name())
	return feed{t: t, kafka: kafka, group: name + "-reader"}.withTopic(name, partitions, configs...)
}

// withTopic is the same group on another, new topic.
func (f feed) withTopic(name string, partitions int, configs ...string) feed {
	f.t.Helper()
	f.Target = labtest.Topic(f.t, f.kafka, broker.Topic{Name: name, Partitions: partitions, Configs: configs})
	return f
}

// in is the same feed, failing a subtest in place of its parent.
func (f feed) in(t *testing.T) feed {
	f.t = t
	return f
}

// flags point whylag at the group.
func (f feed) flags(more ...string) []string {
	return append([]string{"-b", f.Addr, "-g", f.group}, more...)
}

func (f feed) write(counts ...int) {
	f.t.Helper()
	require.NoError(f.t, traffic.Write(f.t.Context(), f.Target, counts))
}

func (f feed) commit(offsets ...int64) {
	f.t.Helper()
	require.NoError(f.t, f.kafka.Commit(f.t.Context(), f.group, f.Topic, offsets))
}

// commitAt places the group where the log ended at a time.
func (f feed) commitAt(at time.Time) {
	f.t.Helper()
	listed, err := f.kafka.Admin.ListOffsetsAfterMilli(f.t.Context(), at.UnixMilli(), f.Topic)
	require.NoError(f.t, errors.Join(err, listed.Error()))
	require.NoError(f.t, f.kafka.Admin.CommitAllOffsets(f.t.Context(), f.group, listed.Offsets()))
}

func (f feed) produce(rate float64) *traffic.Producer {
	f.t.Helper()
	return labtest.Producer(f.t, f.Target, rate, traffic.Mix{})
}

// consume reads the feed's topic, and any others that the options name.
func (f feed) consume(opts traffic.ConsumerOptions) *traffic.Consumer {
	f.t.Helper()
	opts.Addr, opts.Group, opts.Topics = f.Addr, f.group, append(opts.Topics, f.Topic)
	return labtest.Consumer(f.t, opts)
}

// awaitCommits returns once the group has got at least this far in every partition.
func (f feed) awaitCommits(offsets ...int64) {
	f.t.Helper()
	labtest.Until(f.t, fmt.Sprint("commits of ", offsets), func(ctx context.Context) error {
		commits, err := f.kafka.Committed(ctx, f.group, f.Topic)
		if err == nil && !slices.EqualFunc(commits, offsets, func(got, want int64) bool { return got >= want }) {
			return fmt.Errorf("they are %v", commits)
		}
		return err
	})
}

func (f feed) ends() []int64 {
	f.t.Helper()
	ends, err := f.kafka.Ends(f.t.Context(), f.Topic)
	require.NoError(f.t, err)
	return ends
}

// recordAt fetches the first record at or after an offset.
func (f feed) recordAt(partition int, offset int64) *kgo.Record {
	f.t.Helper()
	position := map[string]map[int32]kgo.Offset{f.Topic: {int32(partition): kgo.NewOffset().At(offset)}}
	client, err := kgo.NewClient(kgo.SeedBrokers(f.Addr), kgo.ConsumePartitions(position), kgo.FetchMaxPartitionBytes(16<<10))
	require.NoError(f.t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	fetched := client.PollRecords(ctx, 1)
	require.NoError(f.t, fetched.Err())
	return fetched.Records()[0]
}

// awaitCoordinator has a new cluster create its offsets topic, which it does on first use.
func awaitCoordinator(t *testing.T, kafka *broker.Cluster) {
	t.Helper()
	labtest.Until(t, "a group coordinator", func(ctx context.Context) error {
		_, err := kafka.Admin.FetchOffsets(ctx, "anyone")
		return err
	})
}

func times[T any](n int, value T) []T { return slices.Repeat([]T{value}, n) }
