package flink

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func TestEachRefreshIsReadOnceAndAtOnce(t *testing.T) {
	for _, test := range []struct {
		name               string
		poll, refresh, run time.Duration
		readings           int
	}{
		{"the defaults", time.Second, 10 * time.Second, 35 * time.Second, 4},
		{"a poll every 2 s", 2 * time.Second, 10 * time.Second, 35 * time.Second, 3},
		{"every poll starts a refresh", 15 * time.Second, 10 * time.Second, time.Minute, 4},
		{"a refresh every second", time.Second, time.Second, 10 * time.Second, 5},
	} {
		t.Run(test.name, func(t *testing.T) {
			h := newHarness(t, ordersJob(2)...)
			h.interval, h.RefreshInterval = test.poll, test.refresh

			readings := h.metricsOver(test.run)

			require.Len(t, readings, test.readings)
			assert.Zero(t, readings[0].At, "the first poll has true values")
			for _, reading := range readings {
				requireTrueAtFetch(t, reading.Metrics)
				assert.Equal(t, known(reading.NowMillis), reading.Metrics.FetchedMillis)
			}
		})
	}
}

func TestValuesFromBeforeAPauseAreNotHandedOn(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.nextMetrics()
	h.wait(time.Hour)

	reading := h.poll()

	assert.Equal(t, known(reading.NowMillis), reading.Metrics.FetchedMillis)
	requireTrueAtFetch(t, reading.Metrics)
}

func TestAnotherClientsRefreshIsReadWithItsOwnTime(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.nextMetrics()
	h.wait(5 * time.Second)
	h.connect()

	metrics := h.poll().Metrics

	assert.Equal(t, known(flinktest.EpochMillis), metrics.FetchedMillis)
	requireTrueAtFetch(t, metrics)
}

func TestALateTaskManagerIsReadAgain(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	before := h.nextMetrics().Vertices[0].Subtasks
	h.Lateness[flinktest.WorkerB] = 500 * time.Millisecond

	readings := h.metricsOver(15 * time.Second)

	require.Len(t, readings, 2)
	assert.Equal(t, readings[0].Metrics.FetchedMillis, readings[1].Metrics.FetchedMillis)
	first, second := readings[0].Metrics.Vertices[0].Subtasks, readings[1].Metrics.Vertices[0].Subtasks
	assert.Equal(t, clockOf(before[0])+11_000, clockOf(first[0]))
	assert.Equal(t, before[1], first[1])
	assert.Equal(t, clockOf(before[1])+11_500, clockOf(second[1]))
}

func TestAFrozenTaskManagerIsReadAgainOnlyTwice(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.nextMetrics()
	h.Lateness[flinktest.WorkerB] = time.Hour

	assert.Len(t, h.metricsOver(20*time.Second), 3)
}

func TestOldValuesOfALateTaskManagerAreUnknownAtFirstSight(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.Vertices[0].IsLegacySource = true
	h.nextMetrics()
	h.wait(time.Hour)
	h.connect()
	h.Lateness[flinktest.WorkerB] = 500 * time.Millisecond

	first, second := h.poll().Metrics, h.poll().Metrics

	for _, vertex := range first.Vertices {
		assert.True(t, vertex.Subtasks[0].RecordsOut.Known)
		requireNoMetrics(t, vertex.Subtasks[1])
	}
	assert.Equal(t, sample.WorkerReading{ID: flinktest.WorkerB, Cores: opt.Some(64), Slots: 8}, first.Workers[1])
	assert.Greater(t, clockOf(second.Vertices[1].Subtasks[1]), int64(2*hourMillis))
}

func TestNothingIsHandedOnUntilSomeTaskManagerAnswers(t *testing.T) {
	for name, hasOldValues := range map[string]bool{"an empty cache": false, "an old cache": true} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, ordersJob(1)...)
			if hasOldValues {
				h.nextMetrics()
				h.wait(time.Hour)
				h.connect()
			}
			h.Lateness = map[string]time.Duration{flinktest.WorkerA: 1200 * time.Millisecond, flinktest.WorkerB: time.Hour}

			assert.Nil(t, h.poll().Metrics)
			assert.Nil(t, h.poll().Metrics)
			metrics := h.poll().Metrics

			require.NotNil(t, metrics)
			subtask := metrics.Vertices[0].Subtasks[0]
			assert.Equal(t, metrics.FetchedMillis.Value+1200, subtask.StartMillis+clockOf(subtask))
		})
	}
}

func TestAClockThatWasSetBackCostsOneRefresh(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.ClockLoss = time.Minute

	readings := h.metricsOver(25 * time.Second)

	require.Len(t, readings, 3)
	requireNoMetrics(t, readings[0].Metrics.Vertices[0].Subtasks[0])
	assert.Equal(t, int64(hourMillis-60_000+11_000), clockOf(readings[1].Metrics.Vertices[0].Subtasks[0]))
	assert.Equal(t, int64(hourMillis-60_000+22_000), clockOf(readings[2].Metrics.Vertices[0].Subtasks[0]))
}

func TestAReadingThatARefreshOvertakesIsDropped(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.Override("/taskmanagers", func(writer http.ResponseWriter, _ *http.Request) {
		h.wait(10 * time.Second)
		h.Override("/taskmanagers", nil)
		writer.WriteHeader(http.StatusInternalServerError)
	})
	h.interval = 12 * time.Second

	assert.Nil(t, h.poll().Metrics)
	requireTrueAtFetch(t, h.poll().Metrics)
}

func TestRefreshesTooFastToTellApartGiveReadingsWithoutATime(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.RefreshInterval = 100 * time.Millisecond

	readings := h.metricsOver(5 * time.Second)

	require.Len(t, readings, 4)
	for _, reading := range readings {
		assert.Equal(t, unknown, reading.Metrics.FetchedMillis)
		assert.True(t, reading.Metrics.Vertices[0].Subtasks[0].RecordsOut.Known)
	}
}

func TestWithoutTheRefreshTimeMetricsAreReadEveryFewSeconds(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.Override("/backpressure", flinktest.Reply(http.StatusForbidden, ""))

	readings := h.metricsOver(13 * time.Second)

	var clocks []int64
	for _, reading := range readings {
		assert.Equal(t, unknown, reading.Metrics.FetchedMillis)
		clocks = append(clocks, clockOf(reading.Metrics.Vertices[0].Subtasks[0])-hourMillis)
	}
	assert.Equal(t, []int64{0, 0, 0, 11_000}, clocks)
}

func TestARestartedSubtaskGetsNoValuesOfItsOldAttempt(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.nextMetrics()
	h.Restart()
	h.Lateness[flinktest.WorkerB] = time.Hour

	metrics := h.nextMetrics()

	for _, vertex := range metrics.Vertices {
		assert.Equal(t, 1, vertex.Subtasks[1].Attempt)
		assert.Equal(t, known(10_000), vertex.Subtasks[0].Watermark)
		requireNoMetrics(t, vertex.Subtasks[1])
	}
}

func TestAnEndedJobHasNoMetrics(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.nextMetrics()
	h.State = "CANCELED"

	assert.Empty(t, h.metricsOver(15*time.Second))
}
