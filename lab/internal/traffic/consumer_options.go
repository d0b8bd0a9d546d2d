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
	// ReadCommitted stops at the last stable offset. Transaction markers are never committed past,
	// so such a topic keeps a lag of 1 in each partition, as it does with many real clients.
	ReadCommitted bool
}

func (o ConsumerOptions) clientOptions(ctx context.Context) ([]kgo.Opt, error) {
	opts := []kgo.Opt{
		kgo.SeedBrokers(o.Addr), kgo.ClientID(cmp.Or(o.ClientID, "lab-consumer")),
		kgo.MetadataMinAge(100 * time.Millisecond), kgo.FetchMaxWait(250 * time.Millisecond),
		// Small fetches make a backlog's partitions advance together.
		kgo.FetchMaxPartitionBytes(16 << 10),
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
	// The client's own commits are off so that CommitEvery is the only cadence.
	return append(opts, kgo.ConsumerGroup(o.Group), kgo.ConsumeTopics(o.Topics...), kgo.DisableAutoCommit(),
		kgo.HeartbeatInterval(500*time.Millisecond)), nil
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
