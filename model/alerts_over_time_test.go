package model_test

import (
	"fmt"
	"runtime"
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

func TestInputGoneFiresForAsLongAsInputIsGone(t *testing.T) {
	s := newSim(t)
	s.addTopic("orders", 3, 30*time.Minute, between(1200, 0, 0, forever))
	require.Equal(t, AlertFiring, alertNamed(s.run(7*time.Minute), AlertInputGone).State)
	for range 45 {
		r := s.run(time.Minute)
		require.Equal(t, AlertFiring, alertNamed(r, AlertInputGone).State, "after %s: %s, %s", s.now, r.Verdict.Cause, r.Verdict.Summary)
	}
}

func TestAWatermarkThatCannotBeReadResolvesNothing(t *testing.T) {
	s := newSim(t)
	s.settings.Lateness = time.Minute
	orders(s)
	job := s.addJob(4)
	job.stalled = true
	require.Equal(t, AlertFiring, alertNamed(s.run(4*time.Minute), AlertWatermark).State)

	job.fail(s) // After a restart the idle input holds back the first watermark for good.
	job.alter = func(r *JobReading) {
		for v := 0; r.Metrics != nil && v < 3; v++ {
			for i := range r.Metrics.Vertices[v].Subtasks {
				r.Metrics.Vertices[v].Subtasks[i].Watermark = Opt[int64]{}
			}
		}
	}
	r := s.run(2 * time.Minute)
	require.False(t, r.Job.WatermarkDelay.Known)
	assert.Equal(t, AlertFiring, alertNamed(r, AlertWatermark).State)
}

func TestOffCourseFiresWithinTheSLO(t *testing.T) {
	s := newSim(t)
	s.settings.SLO, s.settings.Target = 30*time.Minute, Target{Below: 5000, Within: 15 * time.Minute}
	orders(s).fallBehind(20 * time.Minute)
	members(s, 330, 330, 330, 330)
	r := s.run(5 * time.Minute)
	require.Equal(t, Some(false), r.Plan.AsItIs.OnTarget)
	assert.Contains(t, s.fired(), AlertOffCourse)
}

func TestABlockedJobSeenByFlinkAloneRaisesAnAlert(t *testing.T) {
	s := newSim(t)
	s.settings.Kafka, s.settings.Lateness = false, 24*time.Hour // As for a job with no watermarks.
	blockedSource(s)
	r := s.run(10 * time.Minute)
	require.False(t, r.Lag.Records.Known)
	assert.NotEmpty(t, s.fired(), "status %s, cause %s", r.Status, r.Verdict.Cause)
}

func TestNoConsumerFiresOnACrashLoop(t *testing.T) {
	s := newSim(t)
	orders(s)
	s.run(time.Minute)
	members(s, 0, 0, 0, 0) // They join, read nothing and die.
	for range 10 {
		s.membersLeft = true
		s.run(80 * time.Second)
		s.membersLeft, s.generation = false, s.generation+1
		s.run(10 * time.Second)
	}
	assert.Contains(t, s.fired(), AlertNoConsumer)
}

func TestSlowFiresOnNoisyInput(t *testing.T) {
	s := newSim(t)
	s.addTopic("orders", 12, 2*time.Hour, batches(1200, 2*time.Minute, 30*time.Second)).fallBehind(5 * time.Minute)
	members(s, 100, 100, 100, 100) // A third of the mean input.
	s.run(15 * time.Minute)
	assert.Contains(t, s.fired(), AlertSlow)
}

func TestABlipUnderAShortRetentionIsNoExpiry(t *testing.T) {
	s := newSim(t)
	orders(s).config.RetentionMillis = Some(time.Hour.Milliseconds())
	s.addJob(4)
	s.run(time.Minute)
	s.job.sinkRate = 0
	s.run(110 * time.Second)
	s.job.sinkRate = 1e7
	s.run(2 * time.Minute)
	assert.Empty(t, s.fired())
}

func TestAStepOfTheClockKeepsAFiringAlert(t *testing.T) {
	s := newSim(t)
	orders(s).parts[5].limit = 0
	require.Equal(t, AlertFiring, alertNamed(s.run(4*time.Minute), AlertBehind).State)
	s.model.Apply(Sample{Wall: simStart.Add(s.now + 7*time.Second), Elapsed: s.now + time.Second, Tick: true})
	assert.Equal(t, AlertFiring, alertNamed(s.model.Report(s.subject), AlertBehind).State)
}

func served(s *sim) {
	s.fleet = true
	s.run(0)
	s.apply(Sample{Focus: &Focus{Fleet: true, Diagnose: 1}})
}

func servedAlert(s *sim, name AlertName) Alert {
	require.Len(s.t, s.model.Overview().Reports, 1)
	return alertNamed(s.model.Overview().Reports[0], name)
}

func TestAGroupKeepsItsAlertsWhileItsCoordinatorMoves(t *testing.T) {
	s := newSim(t)
	orders(s).parts[5].limit = 0
	served(s)
	s.run(4 * time.Minute)
	before := servedAlert(s, AlertBehind)
	require.Equal(t, AlertFiring, before.State)

	// The old coordinator has let go of it, and the new one is still loading.
	s.apply(Sample{GroupLists: []GroupList{{At: s.now, Broker: 1}, {At: s.now, Broker: 2, Failure: &Failure{Kind: FailureTimeout}}}})
	s.run(time.Second)
	assert.Len(t, s.model.Overview().Subjects, 1)
	s.run(30 * time.Second)
	assert.Equal(t, AlertFiring, servedAlert(s, AlertBehind).State)
}

func TestAJobThatStaysDownKeepsItsAlerts(t *testing.T) {
	s := newSim(t)
	orders(s)
	s.addJob(4)
	served(s)
	s.run(2 * time.Minute)
	s.job.state, s.commitEvery = "FAILED", 0
	s.run(5 * time.Minute)
	for range 30 {
		s.run(time.Minute)
		assert.Equal(t, AlertFiring, servedAlert(s, AlertNoConsumer).State, "after %s", s.now)
		require.Equal(t, AlertFiring, servedAlert(s, AlertBehind).State, "after %s", s.now)
	}
}

func TestGroupsThatAreGoneAreForgotten(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	m := New()
	m.Apply(Sample{Wall: simStart, Settings: &Settings{Kafka: true}, Focus: &Focus{Fleet: true}})
	offsets := make([]PartitionOffset, 48)
	for i := range offsets {
		offsets[i] = PartitionOffset{Partition: int32(i), Offset: 5}
	}
	before := heap()
	for i := range 800 { // One short-lived group a minute.
		at, name := time.Duration(i)*time.Minute, fmt.Sprint("console-consumer-", i)
		m.Apply(Sample{
			Wall: simStart.Add(at), Elapsed: at, Tick: true, GroupLists: []GroupList{{At: at, Broker: 1, Groups: []string{name}}},
			Commits: []Commits{{At: at, Group: name, Topics: []TopicOffsets{{Topic: "orders", Partitions: slices.Clone(offsets)}}}},
		})
	}
	assert.Less(t, heap()-before, int64(3<<20))
	assert.Len(t, m.Overview().Subjects, 1)
}
