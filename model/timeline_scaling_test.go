package model_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/whylag/whylag/model/report"
)

func TestTimelinesOfSlowedAndOutgrownConsumers(t *testing.T) {
	t.Parallel()
	var cases []timeline
	inputs := map[string]func(time.Duration) float64{
		"noise5_10s": noisy(1000, 0.05, 10*second, 4), "noise15_10s": noisy(1000, 0.15, 10*second, 5), "noise15_1m": noisy(1000, 0.15, minute, 6),
		"wave10_4m": wave(1000, 0.1, 4*minute, 0), "wave15_10m": wave(1000, 0.15, 10*minute, -3*minute), "rising_8pc_in_2h": ramp(930, 1010, -2*hour, 15*minute),
	}
	for name, input := range inputs {
		for _, to := range []float64{500, 880} {
			for _, from := range []time.Duration{0, 13 * minute} {
				cases = append(cases, timeline{
					name: fmt.Sprint("slowed_", name, "_to_", to, "_from_", from), from: from, to: max(from+3*minute, 11*minute),
					stage: func(s *sim) func() {
						eightPartitions(s, input)
						totalCapacity(s, 2000)
						return once(s, 3*minute, func() { totalCapacity(s, to) })
					},
					checks: []tickCheck{noScalingFrom(0), beganAt(3*minute, 2*minute), notOKFrom(10 * minute)},
				})
			}
		}
	}
	for _, from := range []time.Duration{0, 12 * minute} {
		add := func(name string, checks []tickCheck, stage func(*sim) func()) {
			cases = append(cases, timeline{name: fmt.Sprint(name, "_from_", from), from: from, to: 15 * minute, stage: stage, checks: checks})
		}
		outgrown := []tickCheck{causeFrom(14*minute, CauseUndersized, CauseSourceSpike), likelyFrom(14 * minute)}
		began := append(slices.Clone(outgrown), beganAt(3*minute, 90*second))
		for _, share := range []float64{0.05, 0.15} {
			add(fmt.Sprint("outgrown_noise_", share), began, func(s *sim) func() {
				noise := noisy(1, share, 10*second, 7)
				eightPartitions(s, func(at time.Duration) float64 { return noise(at) * between(1000, 1350, 3*minute, forever)(at) })
				totalCapacity(s, 1100)
				return nil
			})
		}
		add("outgrown_ramp", outgrown, func(s *sim) func() {
			eightPartitions(s, ramp(800, 1400, -20*minute, 15*minute))
			totalCapacity(s, 1150)
			return nil
		})
		add("outgrown_slow_ramp", outgrown, func(s *sim) func() {
			eightPartitions(s, ramp(600, 1300, -2*hour, 15*minute))
			totalCapacity(s, 1210)
			addPastBacklog(s)
			return nil
		})
		add("outgrown_commit_30s", began, func(s *sim) func() {
			eightPartitions(s, between(1000, 1350, 3*minute, forever))
			totalCapacity(s, 1100)
			return staggeredCommits(s, 30*second)
		})
		add("outgrown_interval_15s", began, func(s *sim) func() {
			eightPartitions(s, between(1000, 1350, 3*minute, forever))
			totalCapacity(s, 1100)
			s.settings.Interval = 15 * second
			return nil
		})
		add("outgrown_second_topic", began, func(s *sim) func() {
			eightPartitions(s, steady(900))
			s.addTopic("clicks", 4, 2*hour, between(100, 500, 3*minute, forever))
			totalCapacity(s, 1100)
			return nil
		})
		add("spike_and_slowed", []tickCheck{noScalingFrom(0)}, func(s *sim) func() {
			eightPartitions(s, between(1000, 2000, 3*minute, forever))
			totalCapacity(s, 2500)
			return once(s, 3*minute, func() { totalCapacity(s, 600) })
		})
		add("slowed_then_input_rises", []tickCheck{noScalingFrom(0), beganAt(3*minute, 90*second)}, func(s *sim) func() {
			eightPartitions(s, between(1000, 1400, 6*minute, forever))
			return once(s, 3*minute, func() { totalCapacity(s, 700) })
		})
		add("input_rose_was_kept_up_with_then_slowed", []tickCheck{noScalingFrom(0), beganAt(6*minute, 90*second)}, func(s *sim) func() {
			eightPartitions(s, between(1000, 1800, 2*minute, forever))
			return once(s, 6*minute, func() { totalCapacity(s, 1200) })
		})
		add("outgrown_then_slowed", []tickCheck{noScalingFrom(9 * minute)}, func(s *sim) func() {
			eightPartitions(s, between(1000, 2000, 2*minute, forever))
			totalCapacity(s, 1800)
			return once(s, 8*minute, func() { totalCapacity(s, 1100) })
		})
		add("slows_gradually", []tickCheck{noScalingFrom(0)}, func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.08, 10*second, 8))
			return func() { totalCapacity(s, ramp(1300, 600, 0, 15*minute)(s.now)) }
		})
		add("slowed_memberless_1m", []tickCheck{noScalingFrom(0), beganAt(4*minute, 2*minute)}, func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.1, 10*second, 9))
			s.memberless, s.commitEvery = true, minute
			return once(s, 4*minute, func() { totalCapacity(s, 700) })
		})
		add("slowed_batchy", []tickCheck{noScalingFrom(0)}, func(s *sim) func() {
			eightPartitions(s, func(at time.Duration) float64 { return between(200, 5000, 0, 10*second)(mod(at, minute)) })
			return once(s, 3*minute, func() { totalCapacity(s, 700) })
		})
		add("stalled_then_level_slow", []tickCheck{noScalingFrom(0)}, func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.1, 10*second, 9))
			return together(once(s, 3*minute, func() { totalCapacity(s, 0) }), once(s, 6*minute, func() { totalCapacity(s, 950) }))
		})
		add("slowed_no_backfill", []tickCheck{noScalingFrom(0)}, func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.15, 30*second, 10))
			s.settings.NoBackfill = true
			return once(s, 3*minute, func() { totalCapacity(s, 850) })
		})
	}
	cases = append(cases, timeline{name: "slowed_and_recovers", to: 15 * minute, list: true, stage: func(s *sim) func() {
		eightPartitions(s, noisy(1000, 0.1, 10*second, 11))
		return together(once(s, 2*minute, func() { totalCapacity(s, 400) }), once(s, 6*minute, func() { totalCapacity(s, 2000) }))
	}, checks: []tickCheck{noScalingFrom(0), okFrom(13 * minute), waitEnds(6*minute, 10*minute), never("done early", 3*minute, 8*minute, func(r *Report) bool { return r.Drain.Done })}})
	runTimelines(t, cases)
}

// addPastBacklog leaves the backlog that the capacity would have left in the topic's past.
func addPastBacklog(s *sim) {
	var backlog, capacity float64
	for _, c := range s.capacity {
		capacity += c
	}
	for at := -2 * hour; at < 0; at += second {
		backlog = max(backlog+s.topics[0].rate(at)-capacity, 0)
	}
	for _, p := range s.partitions() {
		p.seek(p.end - backlog/float64(len(s.partitions())))
	}
}
