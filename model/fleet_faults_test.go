package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// justRead runs a large fleet until one of its slowly polled groups has had its turn.
func justRead(t *testing.T, focus Focus) (*fleetSim, *fleetGroup) {
	t.Helper()
	t.Parallel()
	s := newFleetSim(t, 125, 100, focus)
	g := s.groups[51]
	for s.run(65 * time.Second); g.polledAt != s.now-time.Second; {
		s.run(time.Second)
	}
	require.Contains(t, s.model.Wants().Kafka.Skipped, g.name)
	return s, g
}

func TestAfterASleepNoSlowlyPolledGroupIsGreen(t *testing.T) {
	s, _ := justRead(t, Focus{Fleet: true, Diagnose: 2})
	s.model.Apply(Sample{Tick: true, Wall: simStart.Add(s.now + 8*time.Hour), Elapsed: s.now})
	require.Len(t, s.model.Overview().Reports, len(s.groups))
	for _, report := range s.model.Overview().Reports {
		require.NotNil(t, report)
		assert.Equal(t, StatusUnknown, report.Status)
	}
	assert.Empty(t, s.model.Wants().Kafka.Skipped)
}

func TestAGroupThatIsOpenedWhilePolledSlowlyIsJudgedLikeAnyOther(t *testing.T) {
	s, g := justRead(t, Focus{Fleet: true})
	subject, from := Subject{Group: g.name}, s.now
	s.apply(Sample{Focus: &Focus{Watched: []Subject{subject}}, Tick: true})
	g.behind = func(at time.Duration) time.Duration { return min(max(at-from, 0)/2, 70*time.Second) }
	s.run(200 * time.Second)
	assert.Equal(t, StatusCritical, s.model.Report(subject).Status)
	assert.True(t, s.model.Report(subject).Rates.Processing.Known)
}

func TestAGroupThatStopsWhilePolledSlowlyIsFoundOutWithinTwoTurns(t *testing.T) {
	s, g := justRead(t, Focus{Fleet: true})
	from := s.now
	g.behind = func(at time.Duration) time.Duration { return max(at-from, 0) }
	assert.Equal(t, StatusWarn, lineOf(s.run(45*time.Second), g.name).Status)
	assert.Equal(t, StatusCritical, lineOf(s.run(45*time.Second), g.name).Status)
}

func TestAFailedTurnLeavesNoFigures(t *testing.T) {
	moved := &Failure{Kind: FailureMoved}
	for name, fail := range map[string]func(*Sample, *fleetGroup){
		"leader": func(sample *Sample, g *fleetGroup) {
			for _, reading := range sample.Offsets {
				for _, topic := range reading.Topics {
					for i := 0; i < len(topic.Partitions) && slices.Contains(g.topics, topic.Topic); i++ {
						topic.Partitions[i].Failure = moved
					}
				}
			}
		},
		"coordinator": func(sample *Sample, g *fleetGroup) {
			if i := slices.IndexFunc(sample.Commits, func(c Commits) bool { return c.Group == g.name }); i >= 0 {
				sample.Commits[i].Topics, sample.Commits[i].Failure = nil, moved
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, g := justRead(t, Focus{Fleet: true})
			s.alter = func(sample *Sample) { fail(sample, g) }
			line := lineOf(s.run(21*time.Second), g.name)
			assert.Equal(t, StatusUnknown, line.Status)
			assert.False(t, line.Lag.Known)
			s.alter = nil
			assert.True(t, lineOf(s.run(6*time.Second), g.name).Lag.Known)
		})
	}
}

func TestLookupsThatFailHoldNoOthersUp(t *testing.T) {
	s := newFleetSim(t, 11, 100, Focus{Fleet: true})
	for _, g := range s.groups {
		g.behind = fallingBehind(forever, 3*time.Hour)
	}
	last := s.groups[10]
	last.behind = fallingBehind(forever, 30*time.Minute)
	s.alter = func(sample *Sample) {
		for i, reply := range sample.Lookups {
			if s.topics[reply.Topic] != last {
				sample.Lookups[i] = LookupReply{Lookup: reply.Lookup, Failure: &Failure{Kind: FailureUnsupported}}
			}
		}
	}
	assert.InEpsilon(t, 30*time.Minute, lineOf(s.run(time.Minute), last.name).Behind.Value, 0.05)
}

func TestInputGoneFiresForAGroupThatIsNotAmongThoseDiagnosed(t *testing.T) {
	t.Parallel()
	s := newFleetSim(t, 51, 10, Focus{Fleet: true, Diagnose: 5})
	g := s.groups[49]
	s.run(2 * time.Minute)
	last := fleetEnd(s.now)
	s.alter = func(sample *Sample) {
		stop := func(topics []TopicOffsets) {
			for _, topic := range topics {
				for i := range topic.Partitions {
					if topic.Topic == g.topics[0] {
						topic.Partitions[i].Offset = min(topic.Partitions[i].Offset, last)
					}
				}
			}
		}
		for _, reading := range sample.Offsets {
			stop(reading.Topics)
		}
		for _, commits := range sample.Commits {
			stop(commits.Topics)
		}
		for i, reply := range sample.Lookups {
			if reply.Topic == g.topics[0] && reply.Offset.Value >= last {
				sample.Lookups[i] = LookupReply{Lookup: reply.Lookup}
			}
		}
	}
	overview := s.run(7 * time.Minute)
	require.Len(t, overview.Reports, 51)
	for _, r := range overview.Reports {
		assert.Equal(t, r.Group == g.name, isFiring(r, AlertInputGone), r.Group)
	}
	assert.Equal(t, StatusWarn, lineOf(overview, g.name).Status)
}
