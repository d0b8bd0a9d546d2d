package e2e

import (
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/scenario"
	"github.com/whylag/whylag/model/report"
)

const (
	steadyRate       = 200
	steadyCheckpoint = 30 * time.Second
)

// TestLongRuns starts the other labs as soon as the steady rates have been measured. Starting JVMs
// starves a running job, and its rates would then really waver.
func TestLongRuns(t *testing.T) {
	labtest.Long(t)
	lab := labtest.Scenario(t, scenario.Options{Partitions: 100, Uneven: true, Rate: steadyRate, Checkpoint: steadyCheckpoint})
	recorded := submitRecordedJob(t, lab)

	var running sync.WaitGroup
	running.Go(func() { t.Run("recording_size", func(t *testing.T) { testRecordingSize(t, recorded) }) })
	t.Run("no_sawtooth", func(t *testing.T) { testNoSawtooth(t, lab) })
	running.Go(func() { t.Run("lab_watch", testLabWatch) })
	t.Run("jobs", testJobs)
	running.Wait()
}

func testNoSawtooth(t *testing.T, lab *scenario.Scenario) {
	w := watch(t, lab.Flags()...)
	warm := w.until("a verdict and rates", func(r *report.Report) bool { return r.Verdict.Cause != report.CauseUnknown && hasRates(r) })
	before, err := lab.Job.Checkpoints(t.Context())
	require.NoError(t, err)
	reports := append([]*report.Report{warm}, w.during(2*steadyCheckpoint+10*time.Second)...)
	after, err := lab.Job.Checkpoints(t.Context())
	require.NoError(t, err)
	require.GreaterOrEqual(t, after.Completed-before.Completed, 2)

	var inputs, outputs []float64
	var lags []int64
	for _, r := range reports {
		inputs, outputs = append(inputs, r.Rates.Input.Value), append(outputs, r.Rates.Processing.Value)
		lags = append(lags, r.Lag.Records.Value)
	}
	t.Logf("warm after %s, then %d Reports over %d checkpoints: in %.0f to %.0f/s, out %.0f to %.0f/s, lag up to %d",
		age(warm), len(reports), after.Completed-before.Completed,
		slices.Min(inputs), slices.Max(inputs), slices.Min(outputs), slices.Max(outputs), slices.Max(lags))
	w.assertEvery(reports, func(r *report.Report) bool {
		return assert.Equal(t, report.CauseHealthy, r.Verdict.Cause) && assert.Equal(t, report.StatusOK, r.Status) &&
			assertNear(t, steadyRate, r.Rates.Input, 0.1, "input") && assertNear(t, steadyRate, r.Rates.Processing, 0.1, "processing")
	})
}

// submitRecordedJob adds a job whose frequent checkpoints leave more to record, and returns its flags.
func submitRecordedJob(t *testing.T, lab *scenario.Scenario) []string {
	spec := lab.Job.Spec
	spec.Name, spec.Group, spec.Checkpoint = "recorded", "recorded-reader", 10*time.Second
	f := feed{Target: lab.Target(), t: t, kafka: lab.Kafka, group: spec.Group}
	f.commit(f.ends()...)
	require.NoError(t, labtest.Job(t, lab.Flink, spec).AwaitCheckpoint(t.Context()))
	return f.flags("--flink", lab.Flink.URL, "--job", spec.Name)
}

// testRecordingSize counts the start, with its rebuilt history, once, and the rest of the hour at
// the pace of the next two minutes.
func testRecordingSize(t *testing.T, flags []string) {
	const start, span, limit = 15 * time.Second, 2 * time.Minute, 5e6
	w := watch(t, flags...)
	sizeAfter := func(span time.Duration) (float64, *report.Report) {
		reports := w.during(span)
		info, err := os.Stat(w.recording)
		require.NoError(t, err)
		return float64(info.Size()), reports[len(reports)-1]
	}
	atStart, first := sizeAfter(start)
	atEnd, last := sizeAfter(span)
	require.True(t, first.Rates.Normal.Known, "the history was rebuilt at the start")
	require.Len(t, last.Partitions, 100)
	require.NotNil(t, last.Job)
	require.True(t, last.Job.Operators[1].Busy.Known, "Flink's metrics are recorded")

	perHour := atStart + (atEnd-atStart)*float64(time.Hour)/float64(last.Time.Sub(first.Time))
	t.Logf("%.0f bytes in the first %s, %.0f in the next %s: %.2f MB an hour", atStart, start, atEnd-atStart, span, perHour/1e6)
	assert.Less(t, perHour, limit)
}
