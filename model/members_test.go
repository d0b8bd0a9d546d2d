package model_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
)

func TestTwoSlowMembers(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	members(s, 500, 500, 500, 500, 500, 500, 500, 500, 500, 500, 40, 40)
	s.addTopic("orders", 24, 2*time.Hour, steady(1200))
	s.skip(3 * time.Minute)
	s.run(time.Minute)
	assert.Equal(t, CauseSlowMember, s.last().Verdict.Cause)
}

func TestASlowMemberReadsItsPartitionsInTurn(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	members(s, 500, 500, 120, 500)
	s.skip(3 * time.Minute)
	each(s, 5*time.Minute, func() { // A fetch of 1 MB is 2,400 records of 430 bytes: 20 s of work.
		for i, p := range s.ownedBy(2) {
			if p.limit = 0; int(s.now/(20*time.Second))%3 == i {
				p.limit = math.Inf(1)
			}
		}
	})
	assert.Equal(t, []Cause{CauseSlowMember}, s.causes())
}

func TestMembersCommitAtTheirOwnPace(t *testing.T) {
	t.Parallel()
	for name, every := range map[string][4]int{"mixed": {5, 5, 5, 60}, "staggered": {60, 60, 60, 60}} {
		t.Run(name, func(t *testing.T) {
			s := newSim(t)
			orders(s)
			s.commitEvery = 0
			commit := func() {
				for _, p := range s.partitions() {
					if (s.now+time.Duration(p.owner)*14*time.Second)%(time.Duration(every[p.owner])*time.Second) == 0 {
						p.commit = Some(int64(p.position))
					}
				}
			}
			for range 120 {
				commit()
				s.advance()
			}
			each(s, 6*time.Minute, commit)
			assert.Equal(t, []Cause{CauseHealthy}, s.namedCauses())
			for second, r := range s.reports {
				// A commit interval as long as the SLO is unknown for a moment, until two commits have timed it.
				assert.True(t, r.Status == StatusOK || (r.Status == StatusUnknown && second < 120), "%s at second %d", r.Status, second)
			}
		})
	}
}

func TestASlowMemberAmongIdlePartitions(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0)
	members(s, 500, 500, 120, 500)
	s.skip(3 * time.Minute)
	s.run(time.Minute)
	assert.Equal(t, CauseSlowMember, s.last().Verdict.Cause)
}

func TestAHotPartitionInAGeneralDrain(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	members(s, 600, 600, 600, 600)
	s.addTopic("orders", 4, 2*time.Hour, steady(1200), 9).fallBehind(time.Hour)
	s.run(2 * time.Minute)
	assert.Equal(t, CauseHotPartition, s.last().Verdict.Cause)
}

func TestScalingOutInSteps(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.addTopic("orders", 24, time.Hour, steady(1200))
	members(s, 200, 200, 200, 200)
	s.skip(4 * time.Minute)
	s.run(40 * time.Second)
	for range 4 {
		s.capacity = append(s.capacity, 200)
		for i, p := range s.partitions() {
			p.owner = i % len(s.capacity)
		}
		s.run(30 * time.Second)
	}
	s.run(2 * time.Minute)
	assert.NotContains(t, s.causes(), CauseRebalancing)
}

func TestBatchesEveryFiveMinutes(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.addTopic("orders", 4, 50*time.Hour, func(at time.Duration) float64 {
		if mod(at, 5*time.Minute) < 30*time.Second {
			return 3000
		}
		return 0
	})
	s.run(11 * time.Minute)
	assert.Equal(t, []Cause{CauseHealthy}, s.causes())
}

// runEvery polls at the settings' interval, after the poller's five fast seconds.
func runEvery(s *sim, interval, d time.Duration) {
	s.settings.Interval = interval
	s.run(5 * time.Second)
	for end := s.now + d; s.now < end; {
		s.skip(interval)
		s.poll(true)
	}
}

func TestIntervalOfFiveSeconds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		behind   time.Duration
		capacity float64
	}{"level within the SLO": {20 * time.Second, 300}, "level over the SLO": {10 * time.Minute, 300}, "a tenth short": {10 * time.Minute, 270}} {
		t.Run(name, func(t *testing.T) {
			s := newSim(t)
			orders(s).fallBehind(c.behind)
			members(s, c.capacity, c.capacity, c.capacity, c.capacity)
			runEvery(s, 5*time.Second, 6*time.Minute)
			assert.True(t, s.last().Settled)
		})
	}
}

func TestASpikeInTheSmallerTopic(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.addTopic("clicks", 12, 2*time.Hour, steady(12000))
	small := s.addTopic("orders", 4, 2*time.Hour, between(400, 4000, 0, forever))
	for _, p := range small.parts {
		p.limit = 200
	}
	s.skip(3 * time.Minute)
	s.run(time.Minute)
	r := s.last()
	assert.Equal(t, AnswerRed, r.Questions.Source.Answer)
}

func TestTricklePartitionsDoNotSetTheCadence(t *testing.T) {
	t.Parallel()
	for name, every := range map[string]time.Duration{"members": time.Minute, "checkpoints": 5 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			s := newSim(t)
			s.addTopic("orders", 4, 2*time.Hour, steady(1200))
			s.addTopic("rules", 8, 2*time.Hour, steady(8/every.Seconds())) // A record per partition and commit.
			s.commitEvery, s.memberless = every, name == "checkpoints"
			s.run(4*every - time.Second)
			assert.Equal(t, []Cause{CauseHealthy}, s.causes())
		})
	}
}

func TestTheLastMemberDrainsItsPartitionsInTurn(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	members(s, 500, 500, 500, 500)
	for _, p := range s.ownedBy(2) {
		p.seek(p.end - 60000)
	}
	each(s, 3*time.Minute, func() {
		for i, p := range s.ownedBy(2) {
			if p.limit = 0; int(s.now/(15*time.Second))%3 == i {
				p.limit = math.Inf(1)
			}
		}
	})
	assert.Equal(t, []Cause{CauseDraining}, s.causes())
}
