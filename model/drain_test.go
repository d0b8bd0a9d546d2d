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
)

func TestABacklogThatCannotBeSeenIsNotCaughtUp(t *testing.T) {
	s := newSim(t)
	orders(s).parts[1].limit = 0
	require.Equal(t, DrainNever, s.run(3*time.Minute).Drain.State)

	s.silentBroker = 2 // It leads the stuck partition.
	r := s.run(time.Minute)
	require.Positive(t, r.Lag.UnknownPartitions)
	assert.NotEqual(t, DrainCaughtUp, r.Drain.State)
	assert.NotEqual(t, Some(true), r.Plan.AsItIs.OnTarget, r.Plan.Advice.String())
}

func TestLagThatHasBegunToGrowIsNotOnCourse(t *testing.T) {
	s := newSim(t)
	s.settings.SLO, s.settings.Target = 5*time.Minute, Target{Below: 5000, Within: 15 * time.Minute}
	orders(s)
	members(s, 270, 270, 270, 270)
	r := s.run(200 * time.Second)
	require.Equal(t, DrainNever, r.Drain.State)
	require.Greater(t, r.Lag.Records.Value, int64(20_000))
	assert.Equal(t, Some(false), r.Plan.AsItIs.OnTarget, "lag at the deadline: %v", r.Plan.AsItIs.Left)
}

func TestNormalInputDoesNotDrainAStuckPartition(t *testing.T) {
	s := newSim(t)
	topic := orders(s)
	topic.fallBehind(10 * time.Minute)
	topic.parts[5].limit = 0
	members(s, 600, 600, 600, 600)
	r := s.run(3 * time.Minute)
	require.Equal(t, CauseStuckPartition, r.Verdict.Cause)
	assert.NotEqual(t, DrainClosing, r.Plan.AtNormal.State, "%+v", r.Plan.AtNormal)
}

func TestCapacityIsNoLessThanWhatEvenlyLoadedReadersDo(t *testing.T) {
	s := newSim(t)
	// Each member has one heavy partition and two light ones.
	orders(s, 4, 4, 4, 4).fallBehind(10 * time.Minute)
	members(s, 500, 500, 500, 500)
	r := s.run(time.Minute)
	require.Equal(t, DrainClosing, r.Drain.State)
	assert.InEpsilon(t, 2000, r.Plan.Workload.Capacity.Value, 0.1, r.Plan.Headroom.Summary.String())
	assert.Equal(t, DrainClosing, r.Plan.AtNormal.State, "input is normal already, and it drains in %s", r.Drain.ETA.Value)
}

func TestTheRangeHoldsTheTrueTimeUnderBatchedInput(t *testing.T) {
	s := newSim(t)
	s.addTopic("orders", 12, 2*time.Hour, batches(1200, time.Minute, 10*time.Second)).fallBehind(10 * time.Minute)
	members(s, 360, 360, 360, 360) // Gains 240/s on 720k: 50 min.
	s.run(3 * time.Minute)
	var tooSoon, never int
	var example Drain
	for range 180 {
		switch d := s.run(time.Second).Drain; {
		case d.State == DrainNever:
			never++
		case d.State == DrainClosing && d.Latest.Value < 25*time.Minute:
			tooSoon, example = tooSoon+1, d
		}
	}
	assert.Zero(t, tooSoon, "such as %s (%s to %s)", example.ETA.Value, example.Earliest.Value, example.Latest.Value)
	assert.Zero(t, never, "not draining")
}

func TestWaitDoesNotTrustAFirstPendingCount(t *testing.T) {
	s := newSim(t)
	s.settings.Kafka, s.settings.Target.Below = false, 5000
	blockedSource(s)
	require.False(t, s.run(time.Minute).Drain.Done)
	for i, r := range s.reports {
		require.False(t, r.Drain.Done, "at poll %d, with status %s and lag %d", i, r.Status, r.Lag.Records.Value)
	}
}

// blockedSource is a job an hour behind, whose source cannot poll, so that its pendingRecords stands at 0.
func blockedSource(s *sim) {
	orders(s).fallBehind(time.Hour)
	job := s.addJob(4)
	job.sinkRate = 0
	job.alter = func(r *JobReading) {
		if r.Metrics != nil {
			for _, sub := range r.Metrics.Vertices[0].Subtasks {
				sub.Sources[0].Pending = Some[int64](0)
			}
		}
	}
	s.skip(time.Minute)
}

func TestWaitEndsForAFastGroupThatHasCaughtUp(t *testing.T) {
	s := newSim(t)
	s.settings.Target, s.commitEvery = Target{Below: 5000, Within: 15 * time.Minute}, 0
	s.addTopic("orders", 12, time.Hour, steady(10_000))
	var done bool
	for second := range 180 {
		for _, p := range s.ownedBy(second % 5) { // Each member commits every 5 s, at its own moment.
			p.commit = Some(int64(p.position))
		}
		done = s.run(time.Second).Drain.Done || (done && second > 10)
	}
	r := s.run(0)
	require.Equal(t, DrainCaughtUp, r.Drain.State)
	require.Equal(t, Some(true), r.Plan.AsItIs.OnTarget)
	assert.True(t, done, "%s, at %d", r.Drain.Awaits, r.Lag.Records.Value)
}

func TestWaitDoesNotPassAJobInACrashLoop(t *testing.T) {
	s := newSim(t)
	s.settings.Target.Below = 5000
	orders(s)
	job := s.addJob(4)
	s.commitEvery = 10 * time.Minute
	for range 5 {
		s.run(40 * time.Second)
		job.fail(s)
	}
	r := s.run(35 * time.Second)
	require.Equal(t, CauseRestarting, r.Verdict.Cause)
	assert.False(t, r.Drain.Done, "a restart replays %d", r.Lag.Replay.Value)
}

func TestAPlanGivesNoAbsurdParallelismForATightDeadline(t *testing.T) {
	load := Workload{Backlog: 18e6, Input: 10e3, Processing: Some(12e3), Capacity: Some(12e3), Parallelism: 8}
	tight, looser := NewPlan(load, Target{Within: 5*time.Minute + time.Second}), NewPlan(load, Target{Within: 5 * time.Minute})
	assert.Less(t, tight.Parallelism.Value, 10*looser.Parallelism.Value, tight.Advice.String())
}

// Kafka's default assignor deals each topic out by itself, so a fifth member gets nothing from
// topics of four partitions.
func TestMembersAreNotRecommendedThatTheRangeAssignorLeavesIdle(t *testing.T) {
	s := newSim(t)
	for _, name := range []string{"orders", "payments", "refunds"} {
		s.addTopic(name, 4, 2*time.Hour, steady(400)).fallBehind(10 * time.Minute)
	}
	members(s, 250, 250, 250, 250)
	r := s.run(time.Minute)
	assert.LessOrEqual(t, r.Plan.Parallelism.Value, 4, "%s %s", r.Plan.Advice, r.Plan.Notes)
}

func TestFewerSubtasksAreNotSaidToKeepUpWhenTheyWouldNot(t *testing.T) {
	s := newSim(t)
	orders(s, 10, 10, 10, 10) // Each subtask has one heavy partition.
	job := s.addJob(4)
	job.chained, job.mapRate = true, 500
	r := s.run(time.Minute)
	assert.Less(t, r.Plan.At(2).Rate.Value, 1200.0, "two subtasks do 1000/s")
}

func TestAPlanDoesNotAdviseARescaleThatIsSlowerThanWaiting(t *testing.T) {
	load := Workload{Backlog: 2e6, Input: 10e3, Processing: Some(20e3), Capacity: Some(20e3), Parallelism: 8, Pieces: 48, Partitions: 48}
	p := NewPlan(load, Target{Within: 3 * time.Minute})
	assert.LessOrEqual(t, p.At(p.Parallelism.Value).ETA.Value, p.AsItIs.ETA.Value, p.Advice.String())
}
