package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/scenario"
	"github.com/whylag/whylag/model"
)

const (
	steadyRate       = 200
	steadyCheckpoint = 30 * time.Second
)

func testSteadyLab(t *testing.T) {
	lab := labtest.Scenario(t, scenario.Options{Partitions: 100, Uneven: true, Rate: steadyRate, Checkpoint: steadyCheckpoint})
	sideBySide(t, lab, map[string]func(*testing.T, *scenario.Scenario){
		"no_sawtooth":    testNoSawtooth,
		"recording_size": testRecordingSize,
	})
}

func testNoSawtooth(t *testing.T, lab *scenario.Scenario) {
	w := watch(t, lab.Flags()...)
	warm := w.until("a verdict and rates", func(r *model.Report) bool { return r.Verdict.Cause != model.CauseUnknown && hasRates(r) })
	before, err := lab.Job.Checkpoints(t.Context())
	require.NoError(t, err)
	reports := append([]*model.Report{warm}, w.during(3*steadyCheckpoint+10*time.Second)...)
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
	w.assertEvery(reports, func(r *model.Report) bool {
		return assert.Equal(t, model.CauseHealthy, r.Verdict.Cause) && assert.Equal(t, model.StatusOK, r.Status) &&
			assertNear(t, steadyRate, r.Rates.Input, 0.1, "input") && assertNear(t, steadyRate, r.Rates.Processing, 0.1, "processing")
	})
}

// testRecordingSize counts the start, with its rebuilt history, once, and the rest at the pace of
// the next two minutes. It has a job of its own, as frequent checkpoints leave more to record.
func testRecordingSize(t *testing.T, lab *scenario.Scenario) {
	const start, span, limit = 15 * time.Second, 2 * time.Minute, 5e6
	spec := lab.Job.Spec
	spec.Name, spec.Group, spec.Checkpoint = "recorded", "recorded-reader", 10*time.Second
	f := feed{Target: lab.Target(), t: t, kafka: lab.Kafka, group: spec.Group}
	f.commit(f.ends()...)
	labtest.Job(t, lab.Flink, spec)

	w := watch(t, f.flags("--flink", lab.Flink.URL, "--job", spec.Name)...)
	sizeAfter := func(span time.Duration) (float64, *model.Report) {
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
