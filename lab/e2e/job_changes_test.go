package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/model/report"
)

func testLifeCycle(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	job := s.start(t, spec, f)
	w := watch(t, s.flags("--job", spec.Name)...)
	recovers := func(event report.EventKind) {
		t.Helper()
		seen := w.until("the event "+string(event), hasEvent(event))
		r := w.until("healthy after the "+string(event), func(r *report.Report) bool {
			return r.Status == report.StatusOK && r.Job != nil && r.Job.ID == job.ID && r.Group == spec.Group && hasRates(r) &&
				len(r.Job.Operators[1].Subtasks) == job.Spec.Parallelism && r.Job.Operators[1].Records.Known
		})
		t.Logf("%s after the %s: out %.1f/s", r.Time.Sub(seen.Time).Round(time.Second), event, r.Rates.Processing.Value)
	}
	w.until("healthy", hasCause(report.CauseHealthy))

	require.NoError(t, job.FailOnce(t.Context()))
	recovers(report.EventRestart)

	require.NoError(t, job.Rescale(t.Context(), 1))
	recovers(report.EventRescale)
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return assert.Contains(t, []report.Cause{report.CauseUnknown, report.CauseHealthy}, r.Verdict.Cause)
	})

	require.NoError(t, job.Cancel(t.Context()))
	w.until("the job to have ended", func(r *report.Report) bool { return r.Job == nil || r.Job.State == "CANCELED" })
	job = labtest.Job(t, s.flink, job.Spec)
	recovers(report.EventDeploy)
	// A job that starts again reads its backlog at once, but never the whole log.
	w.assertRatesUpTo(5 * jobRate)
}

// testStalledCheckpoints shortens the SLO, which is how long checkpoints may be missing.
func testStalledCheckpoints(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	job := s.start(t, spec, f)
	w := watch(t, s.flags("--job", spec.Name, "--slo", "20s")...)
	w.until("healthy", hasCause(report.CauseHealthy))

	require.NoError(t, job.SetKnobs(cluster.Knobs{StallCheckpoints: true}))
	r := w.until("slow_checkpoints", hasCause(report.CauseSlowCheckpoints))
	commits, err := s.kafka.Committed(t.Context(), f.group, f.Topic)
	require.NoError(t, err)
	var pastCheckpoint int64
	for _, p := range r.Partitions {
		pastCheckpoint += p.Position.Value - commits[p.Partition]
	}
	t.Logf("replay %d, lag %d: %s", r.Lag.Replay.Value, r.Lag.Records.Value, r.Verdict.Summary)
	assert.Equal(t, report.StatusCritical, r.Status)
	assert.Equal(t, exactly(pastCheckpoint), r.Lag.Replay)
	assert.Greater(t, r.Lag.Replay.Value, int64(10*jobRate))
	assert.Equal(t, report.DrainCaughtUp, r.Drain.State)

	require.NoError(t, job.SetKnobs(cluster.Knobs{}))
	w.until("ok again", func(r *report.Report) bool { return r.Status == report.StatusOK })
}
