package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model"
)

// autoscale applies each recommendation at once, and lists the sizes that the job had.
func autoscale(s *sim, d time.Duration) []int {
	sizes := []int{s.job.parallelism}
	for end := s.now + d; s.now < end; {
		if want, ok := s.run(time.Second).Sizing.Recommended.Get(); ok && want != s.job.parallelism {
			s.job.restart(s, want)
			sizes = append(sizes, want)
		}
	}
	return sizes
}

func burstingJob(t *testing.T) *sim {
	s := newSim(t)
	s.settings.Target = Target{Within: 10 * time.Minute, Restart: Some(10 * time.Second)}
	s.settings.Autoscale = Autoscale{DownAfter: 3 * time.Minute, Cooldown: 2 * time.Minute}
	s.addTopic("orders", 12, time.Hour, between(1200, 2400, time.Minute, 9*time.Minute))
	s.addJob(3).mapRate = 530
	return s
}

func TestABurstScalesUpOnceAndDownOnce(t *testing.T) {
	t.Parallel()
	sizes := autoscale(burstingJob(t), 20*time.Minute)
	assert.Equal(t, []int{3, 6, 4}, sizes)
}

func TestASlowSinkScalesNothing(t *testing.T) {
	t.Parallel()
	s := burstingJob(t)
	s.job.mapRate, s.job.sinkRate = 5000, 1300
	assert.Equal(t, []int{3}, autoscale(s, 12*time.Minute))
}

func TestAStepThatAddsNothingIsTheLast(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.settings.Autoscale.Cooldown = 30 * time.Second
	s.addTopic("orders", 24, time.Hour, steady(2400)).fallBehind(5 * time.Minute)
	members(s, 300, 300, 300, 300)
	sizing := s.run(time.Minute).Sizing
	require.Equal(t, Some(8), sizing.Recommended, sizing.Reason.String())

	// They all write to one database, which Kafka cannot show.
	members(s, slices.Repeat([]float64{150}, 8)...)
	for i, p := range s.partitions() {
		p.owner = i % 8
	}
	s.run(10 * time.Second)
	for range 240 {
		sizing = s.run(time.Second).Sizing
		require.Equal(t, Some(8), sizing.Recommended, sizing.Reason.String())
	}
	assert.Contains(t, sizing.Reason.String(), "added no throughput")
}

func TestNothingScalesDownWhileInputHasDropped(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.settings.Autoscale.DownAfter = time.Minute
	s.addTopic("orders", 12, 2*time.Hour, between(1200, 100, 0, forever))
	s.addJob(6).mapRate = 250
	assert.Equal(t, []int{6}, autoscale(s, 4*time.Minute))
}

func TestADeadConsumerIsStartedAgain(t *testing.T) {
	s := newSim(t)
	orders(s)
	s.run(30 * time.Second)
	s.deserted = true
	sizing := s.run(time.Minute).Sizing
	assert.Equal(t, Some(0), sizing.Current)
	assert.Equal(t, Some(4), sizing.Recommended)

	s.kafkaDown = true
	assert.False(t, s.run(time.Minute).Sizing.Recommended.Known)
}

func outgrownGroup(t *testing.T) *sim {
	s := newSim(t)
	s.settings.Autoscale.Cooldown = 90 * time.Second
	s.addTopic("orders", 24, time.Hour, steady(2400)).fallBehind(5 * time.Minute)
	members(s, 300, 300, 300, 300)
	require.Equal(t, Some(8), s.run(time.Minute).Sizing.Recommended)
	return s
}

// An autoscaler that read the old size while the new members join would take them away again.
func TestARiseStandsThroughTheRebalanceThatItCauses(t *testing.T) {
	t.Parallel()
	s := outgrownGroup(t)
	s.state = "PreparingRebalance"
	for range 100 {
		sizing := s.run(time.Second).Sizing
		require.Equal(t, Some(8), sizing.Recommended, sizing.Reason.String())
	}
}

func TestARiseIsTakenBackOnceTheLagIsGone(t *testing.T) {
	t.Parallel()
	s := outgrownGroup(t)
	copy(s.capacity, slices.Repeat([]float64{1e6}, 4))
	assert.Equal(t, Some(4), s.run(15*time.Second).Sizing.Recommended)
}
