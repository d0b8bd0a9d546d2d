package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

func TestKafkaAlone(t *testing.T) {
	t.Parallel()
	kafka := labtest.Kafka(t, broker.Options{Users: []broker.User{viewer()}, AutoCreateTopics: true, QuickRetention: true})
	awaitCoordinator(t, kafka)
	sideBySide(t, kafka, map[string]func(*testing.T, *broker.Cluster){
		"same_as_kafkas_tool": testSameAsKafkasTool,
		"no_commit":           testNoCommit,
		"standing_commit":     testStandingCommit,
		"reset_back":          func(t *testing.T, kafka *broker.Cluster) { testReset(t, kafka, 0) },
		"reset_forward":       func(t *testing.T, kafka *broker.Cluster) { testReset(t, kafka, 19_000) },
		"reset_to_latest":     func(t *testing.T, kafka *broker.Cluster) { testReset(t, kafka, 25_000) },
		"abandoned_topic":     testAbandonedTopic,
		"kip_848":             testNewProtocol,
		"memberless":          testMemberless,
		"added_partitions":    testAddedPartitions,
		"lost_records":        testLostRecords,
		"markers":             testTransactionMarkers,
		"open_transaction":    testOpenTransaction,
		"compaction":          testCompaction,
		"recreated_topic":     testRecreatedTopic,
		"creates_no_topic":    testCreatesNoTopic,
		"forbidden_topic":     testForbiddenTopic,
		"ended_spike":         testEndedSpike,
		"future_timestamps":   testFutureTimestamps,
		"replayed_timestamps": testReplayedTimestamps,
		"missing_timestamps":  testMissingTimestamps,
		"wrong_group":         testWrongGroup,
		"silent_address":      testSilentAddress,
		"list":                testList,
		"wait":                testWait,
		"plain_text":          testPlainText,
		"killed_recording":    testKilledRecording,
	})
}

func testSameAsKafkasTool(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 6)
	producer, consumer := f.produce(60), f.consume(traffic.ConsumerOptions{})
	f.awaitCommits(times[int64](6, 10)...)
	require.NoError(t, errors.Join(consumer.Stop(), producer.Stop()))
	f.write(100, 1200, 300, 900, 500, 700)

	rows, err := kafka.DescribeGroup(t.Context(), f.group)
	require.NoError(t, err)
	require.Len(t, rows, 6)
	var want []partitionRow
	var lags []int64
	var total int64
	for _, row := range rows {
		require.Positive(t, row.Lag)
		require.NotContains(t, lags, row.Lag)
		lags, total = append(lags, row.Lag), total+row.Lag
		want = append(want, partitionRow{
			Topic: row.Topic, Partition: row.Partition, State: "live",
			Position: exactly(row.Current), End: exactly(row.End), Lag: exactly(row.Lag),
		})
	}
	t.Log("kafka-consumer-groups gives lags of", lags)

	c := check(t, f.flags()...)
	assert.Equal(t, want, c.Partitions)
	assert.Equal(t, exactly(total), c.Lag.Records)
	assert.Equal(t, exactly(slices.Max(lags)), c.Lag.Max)
	for _, flags := range [][]string{f.flags(), {"-b", f.Addr}} {
		group := snapshot(t, f.group, flags...)
		assert.Equal(t, want, group.Partitions)
		assert.Equal(t, exactly(total), group.Lag)
	}
}

func testNoCommit(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 2)
	f.write(1400, 50)
	require.NoError(t, kafka.DeleteRecords(t.Context(), f.Topic, []int64{900, -1}))
	f.commit(-1, 50)

	c := check(t, f.flags()...)
	require.Len(t, c.Partitions, 2)
	assert.Equal(t, partitionRow{Topic: f.Topic, State: "no_position", End: exactly(1400)}, c.Partitions[0])
	assert.Equal(t, exactly(0), c.Lag.Records)
	assert.Equal(t, 1, c.Lag.UnknownPartitions)
	assert.Contains(t, fmt.Sprint(c.Problems), "up to 500 ")
	assert.NotEqual(t, "ok", c.Status)
	assert.NotEqual(t, exitOK, c.exit)
}

func testStandingCommit(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 1)
	f.write(5000)
	f.commit(5000)
	f.produce(100)

	c := check(t, f.flags("--for", "25s")...)
	t.Logf("lag %d, growing %.1f/s", c.Lag.Records.Value, c.Lag.Growth.Value)
	require.Len(t, c.Partitions, 1)
	assert.Equal(t, exactly(c.Partitions[0].End.Value-5000), c.Lag.Records)
	assert.Greater(t, c.Lag.Records.Value, int64(2000))
	assertNear(t, 100, c.Lag.Growth, 0.1, "growth")
	assert.False(t, c.Drain.ETA.Known, "there is an ETA")
}

// testReset does as an operator must: it stops the consumer, moves the offset and starts it again.
func testReset(t *testing.T, kafka *broker.Cluster, to int64) {
	const pace = 50
	// Were commits as frequent as polls, two could fall into one poll and read as twice the pace.
	reader := traffic.ConsumerOptions{Pace: pace, CommitEvery: 1500 * time.Millisecond}
	f := newFeed(t, kafka, 1)
	require.NoError(t, traffic.WriteAt(t.Context(), f.Target, time.Now().Add(-time.Hour), []int{25_000}))
	f.commit(5000)
	consumer := f.consume(reader)
	w := watch(t, f.flags()...)
	// The group also reads as empty before its member has joined.
	w.until("the member at work", func(r *report.Report) bool { return r.GroupState == "Stable" && r.Rates.Processing.Value > pace/2 })

	require.NoError(t, consumer.Stop())
	w.until("the group to be empty", func(r *report.Report) bool { return r.GroupState == "Empty" })
	f.commit(to)
	w.until("the new position", func(r *report.Report) bool { return r.Lag.Records == exactly(25_000-to) })
	f.consume(reader)
	after := w.during(10 * time.Second)
	assert.True(t, hasEvent(report.EventReset)(after[len(after)-1]), "the reset is on the timeline")
	w.assertRatesUpTo(2 * pace)
}

func testAbandonedTopic(t *testing.T, kafka *broker.Cluster) {
	current := newFeed(t, kafka, 1)
	old := current.withTopic("orders-v1", 1)
	require.NoError(t, traffic.WriteAt(t.Context(), old.Target, time.Now().Add(-48*time.Hour), []int{7100}))
	old.commit(100)
	current.write(10)
	consumer := current.consume(traffic.ConsumerOptions{})
	current.awaitCommits(10)
	consumer.Pause()
	current.write(20)

	w := watch(t, current.flags()...)
	r := w.until("a topic to be abandoned", hasNote(old.Topic+" is abandoned"))
	assert.Equal(t, exactly(20), r.Lag.Records)
	require.Len(t, r.Partitions, 2)
	assert.Equal(t, report.PartitionAbandoned, r.Partitions[1].State)
	assert.Equal(t, exactly(7000), r.Partitions[1].Lag)

	consumer.Resume()
	current.produce(20)
	old.produce(20)
	ignoring := check(t, current.flags("--ignore-topic", old.Topic)...)
	assert.Equal(t, "healthy", ignoring.Verdict.Cause)
	assert.Equal(t, exitOK, ignoring.exit)
	r = w.until("no_consumer", hasCause(report.CauseNoConsumer))
	assert.Contains(t, r.Verdict.Summary.String(), old.Topic)
}

func testNewProtocol(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 2)
	f.produce(20)
	f.consume(traffic.ConsumerOptions{Protocol: traffic.KIP848})
	f.consume(traffic.ConsumerOptions{Protocol: traffic.KIP848})
	labtest.Until(t, "both members to have a partition", func(ctx context.Context) error {
		groups, err := kafka.Admin.DescribeConsumerGroups(ctx, f.group)
		if group := groups[f.group]; err == nil && (group.State != "Stable" || len(group.Members) != 2) {
			return fmt.Errorf("the group is %s with %d members", group.State, len(group.Members))
		}
		return err
	})
	f.awaitCommits(1, 1)

	group := snapshot(t, f.group, "-b", f.Addr)
	assert.Equal(t, "Stable", group.State)
	assert.Equal(t, opt.Some(2), group.Members)
	c := check(t, f.flags()...)
	assert.Equal(t, "healthy", c.Verdict.Cause)
	require.Len(t, c.Partitions, 2)
	assert.NotEmpty(t, c.Partitions[0].Owner)
	assert.NotEmpty(t, c.Partitions[1].Owner)
	assert.NotEqual(t, c.Partitions[0].Owner, c.Partitions[1].Owner)
}

func testMemberless(t *testing.T, kafka *broker.Cluster) {
	const rate, commitEvery = 100, 15 * time.Second
	f := newFeed(t, kafka, 2)
	f.commit(0, 0)
	f.produce(rate)
	f.consume(traffic.ConsumerOptions{Protocol: traffic.Memberless, CommitEvery: commitEvery})

	w := watch(t, f.flags()...)
	// One commit does not show how often they come, so only the second has to give a rate that lasts.
	r := w.until("a processing rate after the second commit", func(r *report.Report) bool {
		var committed int64
		for _, p := range r.Partitions {
			committed += p.Position.Value
		}
		return float64(committed) > 1.5*rate*commitEvery.Seconds() && r.Rates.Processing.Value > 0
	})
	t.Logf("consuming %.1f/s, known after %s", r.Rates.Processing.Value, age(r))
	assert.Less(t, age(r), 3*commitEvery)
	w.assertEvery(w.during(commitEvery), func(r *report.Report) bool {
		return assertNear(t, rate, r.Rates.Processing, 0.15, "processing")
	})
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return !r.Rates.Processing.Known || assertNear(t, rate, r.Rates.Processing, 0.15, "processing")
	})
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return assert.Contains(t, []report.Cause{report.CauseUnknown, report.CauseHealthy}, r.Verdict.Cause)
	})
	group := snapshot(t, f.group, "-b", f.Addr)
	assert.Equal(t, "Empty", group.State)
	assert.Equal(t, opt.Some(0), group.Members)
}
