package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/lab/internal/trial"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

func TestDrains(t *testing.T) {
	labtest.Long(t)
	bench, err := trial.StartBench(t.Context(), 1, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(bench.Stop)
	plainGroup := func(change func(*trial.Plan)) func(*testing.T, *trial.Bench) {
		return func(t *testing.T, bench *trial.Bench) {
			plan := drainingGroup(t)
			change(&plan)
			assertETA(t, stagePlan(t, bench, plan), 0, nil)
		}
	}
	sideBySide(t, bench, map[string]func(*testing.T, *trial.Bench){
		"even_owners": plainGroup(func(*trial.Plan) {}),
		"uneven_owners": plainGroup(func(p *trial.Plan) {
			p.PlainGroup.SlowPace, p.PlainGroup.Pace, p.Lagging = p.PlainGroup.Pace, 2*p.PlainGroup.Pace, []int{0, 1, 2, 3, 4, 5}
		}),
		"stepped_commits": plainGroup(func(p *trial.Plan) { p.PlainGroup.CommitEvery = 15 * time.Second }),
		"memberless": plainGroup(func(p *trial.Plan) {
			p.PlainGroup.Members, p.PlainGroup.Pace, p.PlainGroup.Protocol = 1, 3*p.PlainGroup.Pace, traffic.Memberless
		}),
		"change_of_rate": testETAAfterAChangeOfRate,
		"job":            func(t *testing.T, bench *trial.Bench) { assertETA(t, stagePlan(t, bench, drainingJob(t)), 0, nil) },
		"plan_for_group": func(t *testing.T, bench *trial.Bench) { testApplyingThePlan(t, bench, drainingGroup(t)) },
		"plan_for_job":   func(t *testing.T, bench *trial.Bench) { testApplyingThePlan(t, bench, drainingJob(t)) },
	})
}

// drainingPlan has a backlog of 100 s, which takes about 170 s to drain.
func drainingPlan(t *testing.T, name string) trial.Plan {
	trials, err := trial.Find(name)
	require.NoError(t, err)
	plan := trials[0].Plan(t.Name())
	plan.Input.Normal, plan.Partitions, plan.Behind, plan.AtOnce = 120, 6, 100*time.Second, true
	return plan
}

func drainingGroup(t *testing.T) trial.Plan {
	plan := drainingPlan(t, "draining-group")
	plan.PlainGroup.Members, plan.PlainGroup.Pace, plan.PlainGroup.CommitEvery = 3, 66, 3*time.Second
	plan.PlainGroup.Steady = true // An ETA can be judged only against a pace that lasts.
	return plan
}

func drainingJob(t *testing.T) trial.Plan {
	plan := drainingPlan(t, "draining-job")
	spec := &plan.Job.Spec
	spec.Parallelism, spec.Chained, spec.Knobs.MapWait = 2, false, time.Second/105
	return plan
}

func stagePlan(t *testing.T, bench *trial.Bench, plan trial.Plan) *trial.Stage {
	staged, err := bench.Stage(t.Context(), plan)
	require.NoError(t, err)
	t.Cleanup(staged.Stop)
	return staged
}

// drainedAt goes by the lab's own count of what the readers have done.
func drainedAt(t *testing.T, staged *trial.Stage) time.Time {
	for began := time.Now(); ; {
		lag, err := staged.Lag(t.Context())
		require.NoError(t, err)
		if float64(lag) < staged.Plan.Input.Normal {
			return time.Now()
		}
		require.Less(t, time.Since(began), 8*time.Minute, "%d records are left", lag)
		time.Sleep(500 * time.Millisecond)
	}
}

// assertETA holds the ETA a quarter of the way in against the time that was really left. The way
// begins with watching, or at a change that is made after some time.
func assertETA(t *testing.T, staged *trial.Stage, after time.Duration, change func()) {
	w := watch(t, staged.Flags()...)
	if change != nil {
		w.during(after)
		change()
	}
	began := time.Now()
	ended := drainedAt(t, staged)
	reports := w.all()
	quarter := reports[slices.IndexFunc(reports, func(r *report.Report) bool { return r.Time.After(began.Add(ended.Sub(began) / 4)) })]
	drain, left := quarter.Drain, ended.Sub(quarter.Time)
	t.Logf("a drain of %.0fs; a quarter in, ETA %.0fs (%.0f to %.0f) against %.0fs: %+.1f%%", ended.Sub(began).Seconds(),
		drain.ETA.Value.Seconds(), drain.Earliest.Value.Seconds(), drain.Latest.Value.Seconds(), left.Seconds(), 100*(drain.ETA.Value.Seconds()/left.Seconds()-1))
	if !assert.InEpsilon(t, left.Seconds(), drain.ETA.Value.Seconds(), 0.15) {
		logReport(t, w.recording, quarter)
	}
}

func testETAAfterAChangeOfRate(t *testing.T, bench *trial.Bench) {
	var halved atomic.Bool
	plan := drainingGroup(t)
	plan.Behind = 160 * time.Second
	plan.Input.Level = func(time.Duration) float64 {
		if halved.Load() {
			return 0.5
		}
		return 1
	}
	assertETA(t, stagePlan(t, bench, plan), 30*time.Second, func() { halved.Store(true) })
}

// testApplyingThePlan sets a target that the drain would miss.
func testApplyingThePlan(t *testing.T, bench *trial.Bench, plan trial.Plan) {
	plan.Behind, plan.Partitions = 200*time.Second, 12
	staged := stagePlan(t, bench, plan)
	target := slices.Concat(staged.Flags(), []string{"--below", "1500", "--restart", "20s"})
	planned := run(t, slices.Concat([]string{"plan", "--json", "--within", "150s"}, target)...)
	var got struct {
		OnCourse    opt.Opt[bool] `json:"on_course"`
		Parallelism int
		Target      struct {
			Within float64 `json:"within_seconds"`
		}
		Advice string
	}
	require.NoError(t, json.Unmarshal([]byte(planned.stdout), &got), planned.stderr)
	require.Equal(t, opt.Some(false), got.OnCourse, planned.stdout)
	require.Greater(t, got.Parallelism, plan.Readers(), planned.stdout)

	deadline := time.Now().Add(time.Duration(got.Target.Within * float64(time.Second)))
	require.NoError(t, staged.Scale(t.Context(), got.Parallelism))
	waited := run(t, slices.Concat([]string{"wait", "--within", strconv.Itoa(int(time.Until(deadline).Seconds()))}, target)...)
	assert.Equal(t, exitOK, waited.exit, waited.stdout)
	lag, err := staged.Lag(t.Context())
	require.NoError(t, err)
	assert.Less(t, lag, int64(1500), "by the lab's own count")
	t.Log(got.Advice, fmt.Sprintf("The target was met with %.0fs of %.0fs to spare.", time.Until(deadline).Seconds(), got.Target.Within))
}
