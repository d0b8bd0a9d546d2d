package poller_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/internal/session/poller"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// brokers has one partition that has had 100 records a second for a month, and a reader an hour behind.
type brokers struct {
	clock          func() time.Duration
	began          time.Time
	hang, explode  atomic.Bool
	polls, lookups atomic.Int64
	// mute makes look-ups go unanswered, so that the model goes on wanting them.
	mute bool
}

const month = 30 * 24 * time.Hour

func offsetAt(at time.Duration) int64 { return (month + at).Milliseconds() / 10 }

func one(offset int64) []sample.TopicOffsets {
	return []sample.TopicOffsets{{Topic: "orders", Partitions: []sample.PartitionOffset{{Offset: offset}}}}
}

func (b *brokers) Poll(ctx context.Context, _ sample.KafkaScope) sample.Sample {
	if b.polls.Add(1); b.hang.Load() {
		<-ctx.Done()
	}
	if b.explode.Load() {
		panic("boom")
	}
	now := b.clock()
	return sample.Sample{
		Commits: []sample.Commits{{At: now, Group: "g", Topics: one(offsetAt(now/2 - time.Hour))}},
		Offsets: []sample.LogOffsets{{At: now, Kind: sample.OffsetEnd, Topics: one(offsetAt(now))}},
	}
}

func (b *brokers) Survey(context.Context, sample.KafkaScope) sample.Sample {
	return sample.Sample{
		Offsets: []sample.LogOffsets{{At: b.clock(), Kind: sample.OffsetStart, Topics: one(0)}},
		Configs: []sample.TopicConfig{{Topic: "orders"}},
	}
}

func (b *brokers) LookUp(_ context.Context, round []sample.Lookup) sample.Sample {
	b.lookups.Add(1)
	time.Sleep(5 * time.Millisecond)
	if b.mute {
		return sample.Sample{}
	}
	reply := sample.LookupReply{Lookup: round[0]}
	if at := max(time.UnixMilli(round[0].Millis).Sub(b.began), -month); at < b.clock() {
		reply.Offset, reply.Stamp = opt.Some(offsetAt(at)), opt.Some(b.began.Add(at).UnixMilli())
	}
	return sample.Sample{Lookups: []sample.LookupReply{reply}}
}

// start polls until stop is called. It must run in a synctest bubble, where time is simulated.
func start(b *brokers, recorder poller.Recorder) (m *monitor.Monitor, stop func() error) {
	return startFrom(b, recorder, nil)
}

func startFrom(b *brokers, recorder poller.Recorder, memory *sample.Memory) (m *monitor.Monitor, stop func() error) {
	b.clock, b.began, m = poller.NewClock(), time.Now(), monitor.New()
	p := poller.New(poller.Config{
		Kafka: b, Recorder: recorder, Monitor: m, Memory: memory, Clock: b.clock, Settings: sample.Settings{Interval: time.Second},
	}, sample.Focus{Watched: []sample.Subject{{Group: "g"}}})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- p.Run(ctx) }()
	return m, func() error { cancel(); return <-done }
}

// afterY2K moves the bubble's clock on from 2000-01-01, so that there is a past to look up.
func afterY2K() { time.Sleep(26 * 365 * 24 * time.Hour) }

func TestThePastIsKnownWithinSecondsAndPollsKeepTheirPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		afterY2K()
		b := &brokers{}
		m, stop := start(b, nil)
		time.Sleep(3 * time.Second)
		assert.InEpsilon(t, 100, m.Report().Rates.Normal.Value, 0.01)
		assert.InEpsilon(t, 3600, m.Report().Lag.Behind.Value.Seconds(), 0.01)
		time.Sleep(57*time.Second + time.Second/2)
		require.NoError(t, stop())
		assert.EqualValues(t, 61, b.polls.Load())
	})
}

func TestLookupsStayWithinTheirBudgetWhateverIsWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		afterY2K()
		b := &brokers{mute: true}
		_, stop := start(b, nil)
		time.Sleep(time.Minute)
		require.NoError(t, stop())
		assert.InDelta(t, 200+2*60, b.lookups.Load(), 1)
	})
}

func TestDataGoesStaleWhileAPollHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		afterY2K()
		b := &brokers{}
		m, stop := start(b, nil)
		time.Sleep(10 * time.Second)
		b.hang.Store(true)
		time.Sleep(15 * time.Second)
		assert.WithinDuration(t, time.Now(), m.Report().Time, 2*time.Second)
		assert.Equal(t, report.SourceDown, m.Report().Sources.Kafka.State)
		assert.False(t, m.Report().Lag.Records.Known)
		require.NoError(t, stop())
	})
}

func TestAPanicInALaneIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &brokers{}
		b.explode.Store(true)
		_, stop := start(b, nil)
		synctest.Wait()
		assert.ErrorContains(t, stop(), "boom")
	})
}

// witness notes the live Report before each Sample, and passes the Sample on.
type witness struct {
	poller.Recorder
	monitor atomic.Pointer[monitor.Monitor]
	mu      sync.Mutex
	reports []*report.Report
}

func (w *witness) note() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m := w.monitor.Load(); m != nil && (len(w.reports) == 0 || w.reports[len(w.reports)-1] != m.Report()) {
		w.reports = append(w.reports, m.Report())
	}
}

func (w *witness) Record(sample sample.Sample) *sample.Failure {
	w.note()
	return w.Recorder.Record(sample)
}

func TestAReplayGivesExactlyTheReportsOfTheLiveRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.whylag")
	synctest.Test(t, func(t *testing.T) {
		afterY2K()
		writer, err := recording.Create(path)
		require.NoError(t, err)
		writer.Keep()
		b, live := &brokers{}, &witness{Recorder: writer}
		m, stop := start(b, live)
		live.monitor.Store(m)
		time.Sleep(90 * time.Second)
		b.hang.Store(true)
		time.Sleep(20 * time.Second)
		require.NoError(t, stop())
		require.NoError(t, writer.Close())
		live.note()

		var replayed []*report.Report
		again := monitor.New()
		_, err = recording.ReadFile(path, func(sample sample.Sample) error {
			if report := again.Apply(sample); report != nil {
				replayed = append(replayed, report)
			}
			return nil
		})
		require.NoError(t, err)
		require.Greater(t, len(live.reports), 100)
		// The witness may have come too late for the very first.
		assert.True(t, reflect.DeepEqual(live.reports, replayed[len(replayed)-len(live.reports):]))
	})
}

func TestAFullDiskShowsAndPollingGoesOn(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	synctest.Test(t, func(t *testing.T) {
		afterY2K()
		writer := recording.NewWriter(full)
		m, stop := start(&brokers{}, writer)
		time.Sleep(30 * time.Second)
		require.NoError(t, stop())
		require.Error(t, writer.Close())
		assert.Equal(t, "The recording has stopped: no space left on device", m.Report().Problems[0].String())
		assert.WithinDuration(t, time.Now(), m.Report().Time, time.Second)
	})
}
