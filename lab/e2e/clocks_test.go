package e2e

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
)

func testFutureTimestamps(t *testing.T, kafka *broker.Cluster) {
	testWrongClock(t, kafka, func(at time.Time) time.Time { return at.Add(50 * time.Minute) })
}

func testReplayedTimestamps(t *testing.T, kafka *broker.Cluster) {
	testWrongClock(t, kafka, func(at time.Time) time.Time { return at.Add(-3 * time.Hour) })
}

func testMissingTimestamps(t *testing.T, kafka *broker.Cluster) {
	testWrongClock(t, kafka, func(time.Time) time.Time { return time.UnixMilli(-1) })
}

// testWrongClock has a healthy group on steady input, which its timestamps must not turn into an incident.
func testWrongClock(t *testing.T, kafka *broker.Cluster, stamp func(time.Time) time.Time) {
	const gap = 100 * time.Millisecond
	f := newFeed(t, kafka, 1)
	f.produceStamped(20*time.Minute, gap, stamp)
	ends := f.ends()
	f.commit(ends...)
	f.consume(traffic.ConsumerOptions{})
	f.awaitCommits(ends[0] + 1)

	w := watch(t, f.flags()...)
	r := w.until("a note on the timestamps", hasNote("come only from watching"))
	t.Logf("after %s: %v", age(r), r.Notes)
	r = w.until("a normal rate from watching", func(r *report.Report) bool { return r.Rates.Normal.Known })
	assertNear(t, 1/gap.Seconds(), r.Rates.Normal, 0.1, "normal input")
	w.until("healthy", hasCause(report.CauseHealthy))
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return assert.NotEqual(t, report.AnswerRed, r.Questions.Source.Answer) &&
			assert.Less(t, r.Lag.Behind.Value, defaultSLO) &&
			assert.Contains(t, []report.Status{report.StatusUnknown, report.StatusOK}, r.Status)
	})
}

// produceStamped writes a record every gap, from some time ago until the test ends. It returns
// once the past is written.
func (f feed) produceStamped(past, gap time.Duration, stamp func(time.Time) time.Time) {
	f.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.Addr), kgo.DefaultProduceTopic(f.Topic), kgo.ProducerBatchMaxBytes(16<<10))
	require.NoError(f.t, err)
	next := time.Now().Add(-past)
	catchUp := func(ctx context.Context) error {
		var records []*kgo.Record
		for now := time.Now(); next.Before(now); next = next.Add(gap) {
			records = append(records, &kgo.Record{Value: []byte("order"), Timestamp: stamp(next)})
		}
		return client.ProduceSync(ctx, records...).FirstErr()
	}
	var running sync.WaitGroup
	f.t.Cleanup(func() {
		running.Wait()
		client.Close()
	})
	ctx := f.t.Context()
	require.NoError(f.t, catchUp(ctx))
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(gap) {
			if err := catchUp(ctx); ctx.Err() == nil {
				assert.NoError(f.t, err)
			}
		}
	})
}
