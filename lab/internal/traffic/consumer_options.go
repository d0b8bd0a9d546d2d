package traffic

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Protocol is how a consumer comes by its partitions.
type Protocol int

const (
	// Classic joins the group, and its members share out the partitions.
	Classic Protocol = iota
	// KIP848 joins the group, and the broker shares out the partitions.
	KIP848
	// Memberless reads every partition and commits without joining, as Flink does.
	Memberless
)

// ConsumerOptions describe one consumer. Start several with one Group to have several members.
type ConsumerOptions struct {
	Addr, Group string
	Topics      []string
	Protocol    Protocol
	ClientID    string        // "lab-consumer" when empty.
	Pace        float64       // The most records a second. Zero is no limit.
	CommitEvery time.Duration // 1 s when zero.
	// Steady makes up for the time spent waiting for a fetch, so that a consumer with a backlog holds
	// its Pace on a busy machine too.
	Steady bool
	// ReadCommitted stops at the last stable offset. Transaction markers are never committed past,
	// so such a topic keeps a lag of 1 in each partition, as it does with many real clients.
	ReadCommitted bool
	// FetchBytes is the most fetched from a partition at once: 16 KB when zero. Small fetches make a
	// backlog's partitions advance together.
	FetchBytes int32
	// Ranges gives each member a block of neighbouring partitions, as Java's default assignor does.
	Ranges bool
	// Paused starts the consumer as if Pause had been called.
	Paused bool
	// Delay keeps the consumer that far behind the log, as on a retry topic.
	Delay time.Duration
	// Stuck partitions are owned like any other, and never get past their next record.
	Stuck []int32
	// ServicePort, if set, is a service that is called for each record. It takes the place of Pace.
	ServicePort int
	// Observer may be nil.
	Observer Observer
}

// Observer is told what a consumer does, from several goroutines.
type Observer interface {
	Read(partition int32, offset int64)
	Assigned(partition int32)
	Revoked(partition int32)
}

func (o ConsumerOptions) clientOptions(ctx context.Context) ([]kgo.Opt, error) {
	opts := []kgo.Opt{
		kgo.SeedBrokers(o.Addr), kgo.ClientID(cmp.Or(o.ClientID, "lab-consumer")),
		kgo.MetadataMinAge(100 * time.Millisecond), kgo.FetchMaxWait(250 * time.Millisecond),
		kgo.FetchMaxPartitionBytes(cmp.Or(o.FetchBytes, 16<<10)),
	}
	if o.ReadCommitted {
		opts = append(opts, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if o.Protocol == Memberless {
		positions, err := o.committedPositions(ctx)
		return append(opts, kgo.ConsumePartitions(positions.KOffsets())), err
	}
	if o.Protocol == KIP848 {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	if o.Ranges {
		opts = append(opts, kgo.Balancers(kgo.RangeBalancer()))
	}
	if o.Observer != nil {
		opts = append(opts, kgo.OnPartitionsAssigned(forEach(o.Observer.Assigned)), kgo.OnPartitionsRevoked(forEach(o.Observer.Revoked)))
	}
	// The client's own commits are off so that CommitEvery is the only cadence.
	return append(opts, kgo.ConsumerGroup(o.Group), kgo.ConsumeTopics(o.Topics...), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(500*time.Millisecond)), nil
}

func forEach(tell func(partition int32)) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, byTopic map[string][]int32) {
		for _, partitions := range byTopic {
			for _, partition := range partitions {
				tell(partition)
			}
		}
	}
}

func (o ConsumerOptions) committedPositions(ctx context.Context) (kadm.Offsets, error) {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(o.Addr))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	starts, err := admin.ListStartOffsets(ctx, o.Topics...)
	if err := errors.Join(err, starts.Error()); err != nil {
		return nil, err
	}
	commits, err := admin.FetchOffsets(ctx, o.Group)
	if err := errors.Join(err, commits.Error()); err != nil {
		return nil, err
	}
	var positions kadm.Offsets
	starts.Each(func(start kadm.ListedOffset) {
		commit, _ := commits.Lookup(start.Topic, start.Partition)
		positions.AddOffset(start.Topic, start.Partition, max(start.Offset, commit.At), -1)
	})
	return positions, nil
}
