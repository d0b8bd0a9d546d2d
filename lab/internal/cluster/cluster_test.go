package cluster_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
)

func TestUnknownVersionIsRefused(t *testing.T) {
	_, err := cluster.Start(t.Context(), cluster.Options{Version: "1.19"})
	require.ErrorContains(t, err, "[2.2 1.20]")
}

func TestBothVersionsOnOneBroker(t *testing.T) {
	labtest.Long(t)
	kafka := labtest.Kafka(t, broker.Options{})
	for _, name := range []string{"shop.orders", "shop.refunds", "payments"} {
		labtest.Producer(t, labtest.Topic(t, kafka, broker.Topic{Name: name, Partitions: 4}), 50, traffic.Mix{})
	}
	for _, version := range cluster.Versions() {
		flink := labtest.Flink(t, cluster.Options{Version: version, Config: []string{"metrics.fetcher.update-interval: 2s"}})
		spec := func(name string) cluster.Spec {
			return cluster.Spec{
				Name: name, Brokers: kafka.Addr(), Group: name + "-" + string(version), Checkpoint: time.Second,
				Sources: []cluster.Source{{Topics: []string{"shop.orders"}}},
			}
		}
		t.Run(string(version)+" shapes", func(t *testing.T) { testShapes(t, kafka, flink, spec) })
		t.Run(string(version)+" life cycle", func(t *testing.T) { testLifeCycle(t, flink, spec("changing")) })
	}
}

func testShapes(t *testing.T, kafka *broker.Cluster, flink *cluster.Cluster, spec func(string) cluster.Spec) {
	union, chained, sql, groupless := spec("union"), spec("chained"), spec("sql"), spec("groupless")
	union.Sources = []cluster.Source{{Name: "shop", Topics: []string{"shop.orders", "shop.refunds"}}, {Topics: []string{"payments"}}}
	chained.Chained = true
	sql.SQL = true
	groupless.Group = ""

	for _, shape := range []struct {
		spec     cluster.Spec
		vertices int
	}{{union, 4}, {chained, 1}, {sql, 1}, {groupless, 3}} {
		job := labtest.Job(t, flink, shape.spec)
		defer func() { require.NoError(t, job.Cancel(t.Context())) }()
		activity, err := job.Meter().Next(t.Context())
		require.NoError(t, err)
		require.Len(t, activity.Vertices, shape.vertices, shape.spec.Name)
		if shape.spec.Group == "" {
			require.Positive(t, activity.Vertices[1].Rate())
			continue
		}
		for _, source := range shape.spec.Sources {
			for _, topic := range source.Topics {
				labtest.Until(t, shape.spec.Name+" to commit on "+topic, func(ctx context.Context) error {
					committed, err := kafka.Committed(ctx, shape.spec.Group, topic)
					if err == nil && committed[0] <= 0 {
						return fmt.Errorf("the offsets are %v", committed)
					}
					return err
				})
			}
		}
	}
}

func testLifeCycle(t *testing.T, flink *cluster.Cluster, spec cluster.Spec) {
	ctx := t.Context()
	spec.CheckpointTimeout = 2 * time.Second
	job := labtest.Job(t, flink, spec)
	require.NoError(t, job.AwaitCheckpoint(ctx))

	require.NoError(t, job.Rescale(ctx, 4))
	activity, err := job.Meter().Next(ctx)
	require.NoError(t, err)
	require.Len(t, activity.Vertices[1].Subtasks, 4)

	require.NoError(t, job.FailOnce(ctx))
	exceptions, err := flink.Get(ctx, "/jobs/"+job.ID+"/exceptions")
	require.NoError(t, err)
	require.Contains(t, string(exceptions), "fail once")

	before, err := job.Checkpoints(ctx)
	require.NoError(t, err)
	require.NoError(t, job.SetKnobs(cluster.Knobs{StallCheckpoints: true}))
	labtest.Until(t, "checkpoints to expire", func(ctx context.Context) error {
		now, err := job.Checkpoints(ctx)
		if err == nil && now.Failed < before.Failed+2 {
			return fmt.Errorf("the counts are %+v", now)
		}
		return err
	})
	activity, err = job.Meter().Next(ctx)
	require.NoError(t, err)
	require.Positive(t, activity.Vertices[1].Rate(), "records flow while checkpoints stall")
	require.NoError(t, job.SetKnobs(cluster.Knobs{}))
	require.NoError(t, job.AwaitCheckpoint(ctx))

	require.NoError(t, job.Cancel(ctx))
	again := labtest.Job(t, flink, job.Spec)
	require.NotEqual(t, job.ID, again.ID)
	require.NoError(t, again.Cancel(ctx))
}
