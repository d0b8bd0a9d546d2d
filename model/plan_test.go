package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model"
	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

func TestTheRateThatADrainTakes(t *testing.T) {
	p := NewPlan(Workload{Backlog: 1e6, Input: 50_000}, Target{Within: time.Minute})
	assert.InDelta(t, 66_667, p.RequiredRate, 0.5)
	assert.False(t, p.Parallelism.Known)
	assert.Equal(t, Outcome{}, p.AsItIs, "processing was not given")

	p = NewPlan(Workload{Backlog: 600_000, Input: 1000, Processing: Some(1500.0)}, Target{})
	assert.Equal(t, Some(20*time.Minute), p.AsItIs.ETA)
}

func autoscalerExample() Workload {
	return Workload{Backlog: 18e6, Input: 10_000, Capacity: Some(12_000.0), Parallelism: 8, Pieces: 48, Partitions: 48}
}

func TestThePlanAgreesWithTheFlinkAutoscaler(t *testing.T) {
	p := NewPlan(autoscalerExample(), Target{})
	assert.InDelta(t, 20_000, p.RequiredRate, 0.5)
	assert.InDelta(t, 25_952, p.RecommendedCapacity, 0.5)
	assert.Equal(t, Some(24), p.Parallelism, "18 leaves three partitions on a reader")
	assert.Equal(t, p.At(16).Rate, p.At(18).Rate)
	assert.Equal(t, Some(true), p.At(p.Parallelism.Value).OnTarget)
	assert.InDelta(t, 300+21e6/26_000, p.At(p.Parallelism.Value).ETA.Value.Seconds(), 1)
	assert.Equal(t, Some(false), p.AsItIs.OnTarget)
	assert.InDelta(t, 14.4e6, p.AsItIs.Left.Value, 1)
}

func TestThePlanKeepsToItsCeilings(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*Workload, *Target)
		want     Opt[int]
		mentions string
	}{
		"partitions":          {func(w *Workload, _ *Target) { w.Pieces, w.Partitions = 10, 10; w.Capacity.Value = 8000 }, Some(10), "there are 10 partitions"},
		"a reader each":       {func(w *Workload, _ *Target) { w.Pieces, w.Partitions = 8, 8 }, Opt[int]{}, "there are 8 partitions"},
		"maximum parallelism": {func(w *Workload, _ *Target) { w.Pieces, w.Partitions, w.MaxParallelism = 0, 0, 10 }, Some(10), "maximum parallelism is 10"},
		"a long restart":      {func(_ *Workload, t *Target) { t.Within = 4 * time.Minute }, Some(48), "leaves too little time"},
		"wasted": {func(w *Workload, _ *Target) { w.Scaling, w.Caveat = ScalingWasted, text.Text{{String: "The sink."}} },
			Opt[int]{}, "The sink."},
	} {
		t.Run(name, func(t *testing.T) {
			w, target := autoscalerExample(), Target{}
			c.change(&w, &target)
			p := NewPlan(w, target)
			assert.Equal(t, c.want, p.Parallelism)
			assert.Contains(t, p.Advice.String(), c.mentions)
		})
	}
	w := autoscalerExample()
	w.FreeSlots = Some(4)
	assert.Contains(t, NewPlan(w, Target{}).Notes[0].String(), "16 more slots and 4 are free")
}

func TestHeadroomAgainstABurst(t *testing.T) {
	h := NewPlan(Workload{Input: 1000, Normal: Some(1000.0), Capacity: Some(1500.0)}, Target{}).Headroom
	assert.Equal(t, Some(1.5), h.Ratio)
	assert.Equal(t, Some(200*time.Second), h.BurstBehind)
	assert.Equal(t, Some(false), h.BurstHolds)
	h = NewPlan(Workload{Input: 1000, Normal: Some(1000.0), Capacity: Some(1500.0)}, Target{Burst: 2 * time.Minute}).Headroom
	assert.Equal(t, Some(true), h.BurstHolds)
}

// untilDrained runs on until the subject has caught up.
func untilDrained(s *sim) time.Duration {
	from := s.now
	for s.now-from < 3*time.Hour && s.run(time.Second).Lag.Behind.Or(time.Hour) > 2*time.Second {
	}
	return s.now - from
}

func TestTheETAIsSetByTheSlowestOwner(t *testing.T) {
	s := newSim(t)
	orders(s).fallBehind(5 * time.Minute)
	members(s, 450, 900, 900, 900)
	drain := s.run(time.Minute).Drain
	took := untilDrained(s)
	assert.InEpsilon(t, took.Seconds(), drain.ETA.Value.Seconds(), 0.03)
	assert.Less(t, drain.Earliest.Value, took)
	assert.Greater(t, drain.Latest.Value, took)
	assert.InDelta(t, 0.325, drain.Progress.Value, 0.03)
}

func TestTheETAFollowsAChangeOfRate(t *testing.T) {
	s := newSim(t)
	orders(s).fallBehind(10 * time.Minute)
	members(s, 400, 400, 400, 400)
	s.run(3 * time.Minute)
	members(s, 800, 800, 800, 800)
	eta := s.run(30 * time.Second).Drain.ETA.Value
	assert.InEpsilon(t, untilDrained(s).Seconds(), eta.Seconds(), 0.05)
}

func TestApplyingThePlanMeetsItsTarget(t *testing.T) {
	s := newSim(t)
	s.settings.Target = Target{Below: 5000, Within: 10 * time.Minute, Restart: Some(10 * time.Second)}
	spiking(s)
	j := s.addJob(4)
	j.mapRate, j.computing, j.cores, j.reportedCores = 500, true, 4, 32
	s.skip(10 * time.Minute)
	r := s.run(time.Minute)
	require.Equal(t, Some(false), r.Plan.AsItIs.OnTarget)
	require.True(t, r.Plan.Parallelism.Known, r.Plan.Advice.String())
	assert.InDelta(t, 9*60, r.Plan.Target.Within.Seconds(), 15)
	assert.InEpsilon(t, r.Plan.Workload.Backlog/800, r.Plan.AtNormal.ETA.Value.Seconds(), 0.02)

	j.restart(s, r.Plan.Parallelism.Value)
	assert.Less(t, untilDrained(s), r.Plan.Target.Within)
}

func TestAPlanGivesNoNumberForASlowSink(t *testing.T) {
	s := newSim(t)
	orders(s)
	s.addJob(4).sinkRate = 600
	p := s.run(2 * time.Minute).Plan
	assert.False(t, p.Parallelism.Known)
	assert.Equal(t, Outcome{}, p.At(8))
	assert.Contains(t, p.Advice.String(), "add to the sink's load")
}

func TestADrainThatMissesItsTargetCallsForScaling(t *testing.T) {
	s := newSim(t)
	s.settings.Target = Target{Within: 15 * time.Minute}
	orders(s).fallBehind(time.Hour)
	members(s, 600, 600, 600, 600)
	r := s.run(time.Minute)
	assert.Equal(t, CauseDraining, r.Verdict.Cause)
	assert.Equal(t, ScalingLikely, r.Verdict.Scaling)
	assert.Equal(t, Some(12), r.Plan.Parallelism)
}

func TestADrainWarnsOfTheDailyPeak(t *testing.T) {
	for peakIn, warns := range map[time.Duration]bool{3 * time.Hour: true, 14 * time.Hour: false} {
		s := newSim(t)
		s.addTopic("orders", 4, 30*time.Hour, between(1000, 3000, peakIn-24*time.Hour, peakIn-20*time.Hour)).fallBehind(3 * time.Hour)
		members(s, 375, 375, 375, 375)
		drain := s.run(time.Minute).Drain
		require.InEpsilon(t, 6, drain.ETA.Value.Hours(), 0.05)
		assert.Equal(t, warns, drain.Warning != nil, drain.Warning.String())
	}
}

func TestADrainIsNotDoneWhileAnythingCastsDoubtOnIt(t *testing.T) {
	for awaits, spoil := range map[string]func(*sim){
		"":                        func(*sim) {},
		"lag cannot be read":      func(s *sim) { s.kafkaDown, s.job.silent = true, true },
		"4 partitions is unknown": func(s *sim) { s.silentBroker = 2 },
		"checkpoints cannot be":   func(s *sim) { s.job.silent = true; s.commitEvery = time.Second },
		"lag is not under 5.0k":   func(s *sim) { s.job.sinkRate = 100 },
		"checkpoints are failing": func(s *sim) { s.job.alter = func(r *JobReading) { r.Checkpoints.LastFailed = &Checkpoint{ID: 1} } },
	} {
		s := newSim(t)
		s.settings.Target.Below = 5000
		orders(s)
		s.addJob(4)
		s.run(30 * time.Second)
		spoil(s)
		drain := s.run(45 * time.Second).Drain
		assert.Equal(t, awaits == "", drain.Done, awaits)
		assert.Contains(t, drain.Awaits.String(), awaits)
	}
}

func TestTheETACountsDownBetweenCommits(t *testing.T) {
	s := newSim(t)
	s.commitEvery = 30 * time.Second
	orders(s).fallBehind(5 * time.Minute)
	members(s, 600, 600, 600, 600)
	s.run(70 * time.Second)
	for range 40 {
		eta := s.run(time.Second).Drain.ETA.Value
		require.InDelta(t, (5*time.Minute - s.now).Seconds(), eta.Seconds(), 3)
	}
}

func TestAPlanSaysThatItsDeadlineHasPassed(t *testing.T) {
	s := newSim(t)
	s.settings.Target.Within = 2 * time.Minute
	orders(s).fallBehind(3 * time.Minute)
	members(s, 600, 600, 600, 600)
	assert.False(t, s.run(time.Minute).Plan.Missed)
	plan := s.run(70 * time.Second).Plan
	assert.True(t, plan.Missed)
	assert.Equal(t, 2*time.Minute, plan.Target.Within)
}

func TestAPartitionThatStandsThroughARebalanceDoesNotEndTheDrain(t *testing.T) {
	s := newSim(t)
	topic := orders(s)
	topic.fallBehind(time.Hour)
	members(s, 600, 600, 600, 600)
	require.Equal(t, DrainClosing, s.run(time.Minute).Drain.State)

	s.state, topic.parts[5].limit = "Reconciling", 0 // It is being handed over, while the rest are read on.
	s.reports = s.reports[:0]
	s.run(40 * time.Second)
	for _, r := range s.reports {
		require.Equal(t, DrainClosing, r.Drain.State, r.Time)
	}
}
