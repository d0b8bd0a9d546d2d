package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// servedFleet is a fleet as serve reads it, with every place for a diagnosis taken by a group that lags.
func servedFleet(t *testing.T, groups int) *fleetSim {
	t.Parallel()
	s := newFleetSim(t, groups, 100, Focus{Fleet: true, Diagnose: 2})
	s.run(90 * time.Second)
	return s
}

// strike stops and slows, in turn, some groups that keep up. It returns the cause that each should get.
func (s *fleetSim) strike(count int) map[string]Cause {
	from, causes := s.now, map[string]Cause{}
	for i := range count {
		g, lost := s.groups[1+i+i/9], 1.0
		causes[g.name] = CauseStalled
		if i%2 == 1 {
			causes[g.name], lost = CauseConsumerSlowed, 0.7
		}
		g.behind = func(at time.Duration) time.Duration { return time.Duration(lost * float64(max(at-from, 0))) }
	}
	return causes
}

func reportOn(t *testing.T, overview *Overview, group string) *Report {
	t.Helper()
	for _, r := range overview.Reports {
		if r.Group == group {
			return r
		}
	}
	require.FailNow(t, "no report on "+group)
	return nil
}

func TestServeMeasuresASteadyGroupLessOftenAndLeavesNoGapInItsCharts(t *testing.T) {
	s := servedFleet(t, 30)
	s.run(2 * time.Minute)
	// The first keeps up, and the second lags.
	for group, every := range map[string]time.Duration{"group-0001": 10 * time.Second, "group-0000": 5 * time.Second} {
		measured := map[time.Time]bool{}
		for range 30 {
			overview := s.run(time.Second)
			r := reportOn(t, overview, group)
			measured[r.Time] = true
			require.Less(t, overview.Time.Sub(r.Time), every)
		}
		assert.LessOrEqual(t, len(measured), int(30*time.Second/every)+1, group)
	}
	r := reportOn(t, s.model.Overview(), "group-0000")
	require.Greater(t, len(r.Steps), 10)
	for i, step := range r.Steps[1:] {
		assert.Equal(t, r.Steps[i].Time, step.Time.Add(-step.Span))
	}
}

func TestAFaultInAGroupAtRestIsSeenWithin15Seconds(t *testing.T) {
	for _, phase := range []time.Duration{0, 4 * time.Second, 7 * time.Second} {
		t.Run(phase.String(), func(t *testing.T) {
			s := servedFleet(t, 45)
			s.run(phase)
			causes := s.strike(40)
			s.run(14 * time.Second)
			for second := 15; second <= 40; second++ {
				overview := s.run(time.Second)
				for group := range causes {
					require.NotEqual(t, StatusOK, reportOn(t, overview, group).Status, "%s after %d s", group, second)
				}
			}
		})
	}
}

// The groups are polled slowly until then, and pass their SLO before the end. Those that have lagged
// from the start would fill the budget for a poll by themselves.
func TestFiftyGroupsThatFallBehindAtOnceEachHaveTheirCauseWithinAMinute(t *testing.T) {
	t.Parallel()
	s := newFleetSim(t, 200, 100, Focus{Fleet: true, Diagnose: 2})
	for _, g := range s.groups[80:] {
		g.behind = fallingBehind(0, 5*time.Minute)
	}
	s.run(90 * time.Second)
	causes := s.strike(50)
	for second := 1; second <= 150; second++ {
		overview := s.run(time.Second)
		for group, cause := range causes {
			r := reportOn(t, overview, group)
			allowed := []Cause{cause}
			if second < 60 {
				allowed = append(allowed, CauseHealthy, CauseUnknown)
				require.NotEqual(t, StatusCritical, r.Status, "%s is within its SLO after %d s", group, second)
			}
			require.Contains(t, allowed, r.Verdict.Cause, "%s after %d s", group, second)
			if second > 110 {
				require.Equal(t, StatusCritical, r.Status, "%s after %d s", group, second)
			}
		}
	}
}

// Its input doubles, and for an hour it does 1.2 times what it did. That is far under its input, and no slowdown.
func TestAnUndiagnosedGroupThatASpikeOutrunsIsNeverCalledSlowed(t *testing.T) {
	t.Parallel()
	s := newFleetSim(t, 11, 10, Focus{Fleet: true, Diagnose: 1})
	s.apply(Sample{Settings: &Settings{Kafka: true, NoBackfill: true}})
	s.run(time.Minute)
	g, from := s.groups[1], s.now
	g.behind = func(at time.Duration) time.Duration { return -max(at-from, 0) / 5 }
	s.alter = func(sample *Sample) {
		for _, reading := range sample.Offsets {
			for _, topic := range reading.Topics {
				for i := 0; i < len(topic.Partitions) && topic.Topic == g.topics[0] && reading.Kind == OffsetEnd; i++ {
					topic.Partitions[i].Offset = fleetEnd(2*s.now - from)
				}
			}
		}
	}
	for range 360 {
		require.NotEqual(t, CauseConsumerSlowed, reportOn(t, s.run(10*time.Second), g.name).Verdict.Cause, "at %s", s.now)
	}
	r := reportOn(t, s.model.Overview(), g.name)
	assert.Equal(t, StatusCritical, r.Status)
	assert.True(t, r.Brief)
}
