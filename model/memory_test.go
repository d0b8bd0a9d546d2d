package model_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model"
	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// remembering starts the next Model with an empty Memory, as a first serve does.
func remembering(s *sim) *sim { return startingFrom(s, &Memory{}) }

func startingFrom(s *sim, memory *Memory) *sim {
	s.model = nil
	s.alter = func(sample *Sample) {
		if sample.Settings != nil {
			sample.Memory = memory
		}
		if sample.Focus != nil && s.fleet {
			sample.Focus.Diagnose = 50
		}
	}
	return s
}

// restartAfter has a new Model take over, by way of JSON.
func restartAfter(s *sim, down time.Duration) {
	saved, err := json.Marshal(s.model.Overview().Memory)
	require.NoError(s.t, err)
	var memory Memory
	require.NoError(s.t, json.Unmarshal(saved, &memory))
	s.skip(down)
	startingFrom(s, &memory)
}

// rememberedRise has been recommended eight members in place of four, five seconds ago.
func rememberedRise(t *testing.T) *sim {
	s := remembering(risingInput(t))
	require.Equal(t, Some(8), s.run(95*time.Second).Sizing.Recommended)
	return s
}

func behindAlertOf(t *testing.T, r *Report) Alert {
	i := slices.IndexFunc(r.Alerts, func(a Alert) bool { return a.Name == AlertBehind })
	require.GreaterOrEqual(t, i, 0, "no behind alert at %s", r.Time)
	return r.Alerts[i]
}

func TestRestartsDoNotRepeatAFutileStep(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]time.Duration{
		"before the step is seen": 0, "before it is judged": 25 * time.Second, "after that": 2 * time.Minute,
	} {
		s := rememberedRise(t)
		resize(s, 8, 150) // They share one database.
		s.run(pause)
		for range 3 {
			restartAfter(s, time.Second)
			s.run(25 * time.Second)
		}
		s.run(2 * time.Minute)
		restartAfter(s, 10*time.Minute)
		sizing := s.run(3 * time.Minute).Sizing
		assert.Equal(t, []int{8}, resizes(s, 0), name)
		assert.Equal(t, FutileStep{From: 4, To: 8, Rate: 1200}, roundedRate(s.model.Overview().Memory.Subjects[0].Size.Futile), "%s: %s", name, sizing.Reason)
	}
}

func roundedRate(step FutileStep) FutileStep {
	step.Rate = float64(int(step.Rate/100+0.5) * 100)
	return step
}

func TestACooldownGoesOnOnlyFromARecentMemory(t *testing.T) {
	t.Parallel()
	const cooldown = 3 * time.Minute
	for name, c := range map[string]struct {
		down time.Duration
		lost bool
		wait time.Duration
	}{
		"recent": {down: 10 * time.Second, wait: 50 * time.Second},
		"old":    {down: cooldown, wait: cooldown},
		"lost":   {down: 10 * time.Second, lost: true, wait: cooldown},
	} {
		s := remembering(risingInput(t))
		s.settings.Autoscale.Cooldown = cooldown
		s.run(2 * time.Minute)
		restartAfter(s, c.down)
		if c.lost {
			remembering(s)
		}
		s.run(c.wait - time.Second)
		assert.Empty(t, resizes(s, 0), name)
		assert.True(t, s.run(2*time.Second).Sizing.Resize, name)
	}
}

func TestARiseThatWasNotAppliedYetStandsAfterARestart(t *testing.T) {
	t.Parallel()
	s := rememberedRise(t)
	restartAfter(s, time.Second)
	from := len(s.reports)
	s.run(15 * time.Second)
	assert.Empty(t, recommendations(s, from), "nothing has been measured yet")
	s.run(30 * time.Second)
	assert.Equal(t, []int{8}, recommendations(s, from))
}

func TestAnAlertKeepsItsCourseAcrossARestart(t *testing.T) {
	t.Parallel()
	s := rememberedRise(t)
	before := behindAlertOf(t, s.run(0))
	restartAfter(s, 3*time.Second)
	from := len(s.ticks)
	s.run(10 * time.Second)
	resize(s, 4, 1e6)
	after := behindAlertOf(t, s.run(70*time.Second))
	for _, r := range s.ticks[from:] {
		alert := behindAlertOf(t, r)
		require.NotEqual(t, AlertPending, alert.State)
		require.True(t, alert.Began.Equal(before.Began) && alert.Fired.Value.Equal(before.Fired.Value))
	}
	assert.Equal(t, AlertResolved, after.State)
	assert.Greater(t, after.PeakLag.Value, before.PeakLag.Value)
	assert.True(t, after.DrainTime.Known)
}

func TestAnAlertThatEndedUnwatchedHasNoDrainTime(t *testing.T) {
	t.Parallel()
	s := rememberedRise(t)
	resize(s, 4, 1e6)
	restartAfter(s, 10*time.Minute)
	alert := behindAlertOf(t, s.run(70*time.Second))
	assert.Equal(t, AlertResolved, alert.State)
	assert.False(t, alert.DrainTime.Known)
}

func TestAListedSubjectIsRememberedUntilItsSourceAnswers(t *testing.T) {
	t.Parallel()
	s := remembering(risingInput(t))
	s.fleet = true
	s.run(95 * time.Second)
	before := behindAlertOf(t, s.model.Overview().Reports[0])
	s.kafkaDown = true
	for range 2 {
		restartAfter(s, time.Second)
		s.run(3 * time.Minute)
	}
	s.kafkaDown = false
	s.run(10 * time.Second)
	assert.True(t, behindAlertOf(t, s.model.Overview().Reports[0]).Began.Equal(before.Began))
}

func TestAGroupTakesOverTheAlertsOfAJobThatEndedDuringARestart(t *testing.T) {
	t.Parallel()
	s := remembering(risingInput(t))
	s.fleet = true
	s.addJob(4).mapRate = 300
	s.run(3 * time.Minute)
	require.Len(t, s.model.Overview().Reports, 1)
	before := behindAlertOf(t, s.model.Overview().Reports[0])
	require.Equal(t, AlertFiring, before.State)

	s.job.state = "CANCELED"
	restartAfter(s, time.Second)
	s.run(5 * time.Second)
	assert.True(t, behindAlertOf(t, s.model.Overview().Reports[0]).Began.Equal(before.Began))
}

func TestASubjectThatIsGoneIsForgotten(t *testing.T) {
	t.Parallel()
	s := startingFrom(newSim(t), &Memory{Subjects: []SubjectMemory{{Subject: Subject{Group: "deleted"}}}})
	orders(s)
	s.run(time.Minute)
	assert.Len(t, s.model.Overview().Memory.Subjects, 2)
	s.run(2 * time.Minute)
	assert.Len(t, s.model.Overview().Memory.Subjects, 1)
}

func TestARunThatBeganWithAMemoryReplaysExactly(t *testing.T) {
	t.Parallel()
	s := rememberedRise(t)
	restartAfter(s, time.Second)
	from := len(s.samples)
	live := s.run(40 * time.Second)
	replay := New()
	for _, sample := range s.samples[from:] {
		line, err := json.Marshal(sample)
		require.NoError(t, err)
		var read Sample
		require.NoError(t, json.Unmarshal(line, &read))
		replay.Apply(read)
	}
	assert.Equal(t, live.Sizing, replay.Report(s.subject).Sizing)
	assert.Equal(t, s.model.Overview().Memory, replay.Overview().Memory)
}

func TestTheDeadlineOfADrainTargetSurvivesARestart(t *testing.T) {
	t.Parallel()
	s := startingFrom(newSim(t), &Memory{})
	s.settings.Target = Target{Within: 15 * time.Minute}
	orders(s).fallBehind(time.Hour)
	members(s, 600, 600, 600, 600)
	s.run(5 * time.Minute)
	restartAfter(s, 10*time.Second)
	assert.InDelta(t, 9*60+20, s.run(30*time.Second).Plan.Target.Within.Seconds(), 5)
}
