package e2e

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

func testAddedPartitions(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 12)
	producer := f.produce(120)
	// Like a Flink job without discovery, it keeps to the partitions that it began with.
	f.consume(traffic.ConsumerOptions{Protocol: traffic.Memberless})
	f.awaitCommits(times[int64](12, 1)...)
	w := watch(t, f.flags()...)
	w.until("rates", hasRates)

	require.NoError(t, errors.Join(kafka.GrowTopic(t.Context(), f.Topic, 24), producer.Stop()))
	f.produce(120)
	r := w.until("no_consumer", hasCause(report.CauseNoConsumer))
	t.Log(r.Verdict.Summary)
	assert.Regexp(t, f.Topic+`\D+12\b`, r.Verdict.Summary.String())
	require.Len(t, r.Partitions, 24)
	for _, p := range r.Partitions {
		assert.Equal(t, p.Partition >= 12, p.State == report.PartitionNoPosition, "partition %d is %s", p.Partition, p.State)
	}
}

func testLostRecords(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 1)
	f.write(4000)
	f.commit(1000)
	require.NoError(t, kafka.DeleteRecords(t.Context(), f.Topic, []int64{4000}))

	c := check(t, f.flags()...)
	assert.Equal(t, exactly(0), c.Lag.Records)
	assert.Equal(t, exactly(3000), c.Lag.Lost)
}

func (f feed) transactor() *traffic.Transactor {
	f.t.Helper()
	transactor, err := traffic.NewTransactor(f.t.Context(), f.Target, f.Topic+"-writer")
	require.NoError(f.t, err)
	f.t.Cleanup(transactor.Close)
	return transactor
}

// testTransactionMarkers shortens the SLO, so that half a minute shows what ten minutes would.
func testTransactionMarkers(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 12)
	transactor := f.transactor()
	require.NoError(t, transactor.Write(t.Context(), times(12, 100)))
	require.NoError(t, transactor.Commit(t.Context()))
	f.consume(traffic.ConsumerOptions{ReadCommitted: true})
	f.awaitCommits(times[int64](12, 100)...)
	require.Equal(t, times[int64](12, 101), f.ends())

	w := watch(t, f.flags("--slo", "3s")...)
	w.until("healthy", hasCause(report.CauseHealthy))
	w.until("a note on markers", hasNote("transaction markers"))
	w.assertEvery(w.during(30*time.Second), func(r *report.Report) bool {
		return assert.Equal(t, report.DrainCaughtUp, r.Drain.State) && assert.Equal(t, opt.Some(time.Duration(0)), r.Lag.Behind)
	})
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return assert.Contains(t, []report.Status{report.StatusUnknown, report.StatusOK}, r.Status)
	})
}

func testOpenTransaction(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 1)
	f.write(500)
	require.NoError(t, f.transactor().Write(t.Context(), []int{9000}))
	f.consume(traffic.ConsumerOptions{ReadCommitted: true})
	f.awaitCommits(500)

	r := watch(t, f.flags()...).until("open_transaction", hasCause(report.CauseOpenTransaction))
	t.Logf("after %s: %s", age(r), r.Verdict.Summary)
	assert.Equal(t, exactly(9000), r.Lag.Records)
	assert.Equal(t, exactly(9000), r.Lag.HeldBack)
	assert.Equal(t, report.ScalingWasted, r.Verdict.Scaling)
}

func testCompaction(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 1, "cleanup.policy=compact", "segment.bytes=1048576", "min.cleanable.dirty.ratio=0.01")
	now := time.Now()
	require.NoError(t, traffic.WriteHistory(t.Context(), f.Target, traffic.History{
		From: now.Add(-1000 * time.Second), To: now, Rate: traffic.Steady(30),
		Mix: traffic.Mix{ByCustomer: true, HotKeys: []traffic.HotKey{{Customer: "regular", Share: 0.9}}},
	}))
	labtest.Until(t, "the cleaner", func(context.Context) error {
		if f.recordAt(0, 0).Offset == 0 {
			return errors.New("the first record is still there")
		}
		return nil
	})
	f.commit(0)

	w := watch(t, f.flags()...)
	r := w.until("a note on compaction", hasNote("is compacted"))
	assert.Equal(t, exactly(30_000), r.Lag.Records)
	assert.True(t, r.Lag.AtMost, "the lag is marked as an upper bound")
	f.consume(traffic.ConsumerOptions{Pace: 10})
	r = w.until("an ETA", func(r *report.Report) bool { return r.Drain.ETA.Known })
	assert.True(t, r.Drain.Rough, "the ETA is marked as rough")
}

func testRecreatedTopic(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 6)
	f.write(times(6, 2000)...)
	f.commit(times[int64](6, 2000)...)
	w := watch(t, f.flags()...)
	w.until("an input rate", func(r *report.Report) bool { return r.Rates.Input.Known })

	require.NoError(t, kafka.DeleteTopic(t.Context(), f.Topic))
	f = f.withTopic(f.Topic, 12)
	f.write(times(12, 40)...)
	f.commit(times[int64](12, 10)...)
	w.until("the new topic's lag", func(r *report.Report) bool { return r.Lag.Records == exactly(12*30) })
	after := w.during(5 * time.Second)
	last := after[len(after)-1]
	assert.Len(t, last.Partitions, 12)
	assert.Contains(t, eventTexts(last, report.EventTopic), "recreated")
	assert.Zero(t, last.Lag.Lost.Value)
	w.assertRatesUpTo(12 * 40)
}

func eventTexts(r *report.Report, kind report.EventKind) (texts string) {
	for _, event := range r.Events {
		if event.Kind == kind {
			texts += event.Text.String() + "\n"
		}
	}
	return texts
}

// testCreatesNoTopic leads whylag to two names that the broker would create if asked carelessly:
// one that a member subscribes to, and one that is deleted while it is watched.
func testCreatesNoTopic(t *testing.T, kafka *broker.Cluster) {
	const neverMade = "never-made"
	f := newFeed(t, kafka, 1)
	f.write(10)
	f.consume(traffic.ConsumerOptions{Topics: []string{neverMade}})
	f.awaitCommits(10)
	w := watch(t, f.flags()...)
	w.until("rates", func(r *report.Report) bool { return r.Rates.Input.Known })

	require.NoError(t, kafka.DeleteTopic(t.Context(), f.Topic))
	w.until("the topic to be missed", func(r *report.Report) bool { return !r.Lag.Records.Known })
	listing := run(t, append([]string{"snapshot"}, f.flags()...)...)
	assert.Equal(t, exitWarn, listing.exit, "a snapshot with a lag missing is not complete")
	assert.Contains(t, listing.stdout, f.group)
	w.during(20 * time.Second)
	for _, topic := range []string{f.Topic, neverMade} {
		exists, err := kafka.HasTopic(t.Context(), topic)
		require.NoError(t, err)
		assert.False(t, exists, "%s was created", topic)
	}
}
