package model_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
)

func TestHealthyTimelines(t *testing.T) {
	t.Parallel()
	var cases []timeline
	add := func(name string, to, okAfter time.Duration, stage func(*sim) func()) {
		cases = append(cases, timeline{name: name, stage: stage, from: 7 * second, to: to, checks: healthyFrom(okAfter), list: true})
	}
	for _, every := range []time.Duration{second, 30 * second, minute, 2 * minute} {
		add(fmt.Sprint("members_commit_", every), 3*every+2*minute, 2*every+30*second, func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.1, 10*second, 1))
			return staggeredCommits(s, every)
		})
	}
	add("slo_10s_commit_30s", 4*minute, 90*second, func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.settings.SLO, s.commitEvery = 10*second, 30*second
		return nil
	})
	for _, interval := range []time.Duration{5 * second, 15 * second, 30 * second, minute} {
		add(fmt.Sprint("interval_", interval), 20*minute, 12*interval+30*second, func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.1, 10*second, 1))
			s.settings.Interval = interval
			return nil
		})
	}
	add("trickle", 12*minute, 2*minute, func(s *sim) func() {
		s.addTopic("audit", 4, 2*hour, steady(0.05), 1, 1.3, 0.7, 0.45)
		return nil
	})
	add("trickle_commit_1m", 12*minute, 4*minute, func(s *sim) func() {
		s.addTopic("audit", 4, 2*hour, steady(0.05), 1, 1.3, 0.7, 0.45)
		s.commitEvery = minute
		return nil
	})
	add("trickle_memberless_3m", 20*minute, 10*minute, func(s *sim) func() {
		s.addTopic("audit", 4, 2*hour, steady(0.02), 1, 1.3, 0.7, 0.45)
		s.memberless, s.commitEvery = true, 3*minute
		return nil
	})
	add("busy_trickle_and_idle_topics", 6*minute, minute, func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.addTopic("audit", 3, 2*hour, steady(0.03), 1, 2, 3)
		s.addTopic("config", 1, 2*hour, between(0, 1, -hour, -50*minute))
		return nil
	})
	add("an_empty_partition_with_no_commit", 3*minute, minute, func(s *sim) func() {
		p := s.addTopic("orders", 8, 2*hour, steady(1000), 0).parts[0]
		p.commit = Opt[int64]{}
		return func() { p.commit = Opt[int64]{} }
	})
	add("batch_every_2m", 10*minute, 5*minute, func(s *sim) func() {
		eightPartitions(s, func(at time.Duration) float64 { return between(0, 3000, 0, 10*second)(mod(at, 2*minute)) })
		totalCapacity(s, 4000)
		return nil
	})
	add("wobble_near_capacity", 8*minute, minute, func(s *sim) func() {
		eightPartitions(s, noisy(1000, 0.15, 10*second, 2))
		totalCapacity(s, 1100)
		return nil
	})
	add("transactional_producer", 5*minute, minute, func(s *sim) func() {
		eightPartitions(s, steady(1000))
		return func() {
			for _, p := range s.partitions() {
				if s.now%(10*second) == 1*second {
					p.lastStable = Some(int64(p.end))
				}
			}
		}
	})
	add("compacted", 3*minute, minute, func(s *sim) func() { eightPartitions(s, steady(1000)).config.CleanupPolicy = "compact"; return nil })
	add("size_retention_big_segments", 8*minute, minute, func(s *sim) func() {
		eightPartitions(s, steady(1000)).config.RetentionBytes = Some[int64](60_000_000)
		return deleteSegments(s, 600_000, 110_000, 5*minute, nil)
	})
	add("checkpoints_jitter_memberless", 15*minute, 5*minute, func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.memberless, s.commitEvery = true, 0
		next := minute
		return func() {
			if s.now >= next {
				next += 90*second + time.Duration(30*noiseAt(3, int64(next/second)))*second
				for _, p := range s.partitions() {
					p.seek(p.position)
				}
			}
		}
	})
	add("job_interval_15s", 6*minute, 2*minute, func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.addJob(4)
		s.settings.Interval, s.commitEvery = 15*second, minute
		return nil
	})
	add("job_trickle", 10*minute, 3*minute, func(s *sim) func() {
		s.addTopic("audit", 4, 2*hour, steady(0.1), 1, 1.3, 0.7, 0.45)
		s.addJob(4)
		return nil
	})
	add("job_checkpoints_5m", 12*minute, 2*minute, func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.addJob(4)
		s.commitEvery = 5 * minute
		return nil
	})
	runTimelines(t, cases)
}

func TestTimelinesWithNoAllClear(t *testing.T) {
	t.Parallel()
	var cases []timeline
	for _, c := range []struct {
		every, slo time.Duration
		memberless bool
	}{{second, minute, false}, {30 * second, minute, false}, {5 * second, 10 * minute, false}, {2 * minute, minute, true}, {10 * second, 15 * second, true}} {
		hang := 3*c.every + minute
		late := hang + c.every + c.slo + 5*second
		cases = append(cases, timeline{
			name: fmt.Sprint("all_hang_commit_", c.every, "_slo_", c.slo), to: late + 4*minute, list: true,
			stage: func(s *sim) func() {
				eightPartitions(s, steady(1000))
				s.commitEvery, s.settings.SLO, s.memberless = c.every, c.slo, c.memberless
				return once(s, hang, func() { totalCapacity(s, 0) })
			},
			checks: []tickCheck{notOKFrom(late), notDoneFrom(hang + 2*c.every + 15*second), pagedFrom(late + 3*minute), noScalingFrom(0)},
		})
	}
	for _, from := range []time.Duration{0, 2*minute + 40*second, 10 * minute} {
		cases = append(cases, timeline{
			name: fmt.Sprint("one_member_hangs_from_", from), from: from, to: from + 7*minute, list: true,
			stage: func(s *sim) func() {
				eightPartitions(s, steady(1000))
				return together(staggeredCommits(s, 5*second), once(s, 2*minute, func() { s.capacity[2] = 0 }))
			},
			checks: []tickCheck{notOKFrom(3*minute + 10*second), notDoneFrom(2*minute + 30*second), pagedFrom(from + 6*minute), noScalingFrom(0), beganAt(2*minute, minute)},
		}, timeline{
			name: fmt.Sprint("small_topic_stuck_from_", from), from: from, to: from + 8*minute, list: true,
			stage: func(s *sim) func() {
				eightPartitions(s, steady(1000))
				p := s.addTopic("refunds", 1, 2*hour, steady(0.1)).parts[0]
				return once(s, 2*minute, func() { p.limit = 0 })
			},
			checks: []tickCheck{notOKFrom(3*minute + 30*second), notDoneFrom(3*minute + 30*second), pagedFrom(from + 7*minute), noScalingFrom(0)},
		})
	}
	cases = append(cases, []timeline{
		{name: "trickle_hangs", to: 16 * minute, list: true, stage: func(s *sim) func() {
			s.addTopic("audit", 4, 2*hour, steady(0.02), 1, 1.3, 0.7, 0.45)
			return once(s, 6*minute, func() { totalCapacity(s, 0) })
		}, checks: []tickCheck{notOKFrom(13 * minute), notDoneFrom(13 * minute)}},
		{name: "hangs_between_batches", to: 14 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, func(at time.Duration) float64 { return between(0, 1000, 0, 10*second)(mod(at, 3*minute)) })
			return once(s, 7*minute, func() { totalCapacity(s, 0) })
		}, checks: []tickCheck{notOKFrom(10*minute + 20*second), notDoneFrom(9*minute + 30*second), pagedFrom(13 * minute)}},
		{name: "hangs_after_a_quiet_spell", to: 18 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, between(1000, 0, minute, 11*minute))
			return once(s, 11*minute+7*second, func() { totalCapacity(s, 0) })
		}, checks: []tickCheck{notOKFrom(12*minute + 20*second), notDoneFrom(11*minute + 40*second), pagedFrom(16 * minute)}},
		{name: "hangs_twice", to: 16 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			return together(once(s, minute, func() { totalCapacity(s, 0) }), once(s, 6*minute, func() { totalCapacity(s, 1e6) }), once(s, 6*minute+7*second, func() { totalCapacity(s, 0) }))
		}, checks: []tickCheck{notOKFrom(7*minute + 20*second), notDoneFrom(7 * minute), pagedFrom(11 * minute)}},
		{name: "crash_loop_commits_every_4m", to: 22 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			return func() {
				if totalCapacity(s, 0); s.now < minute || s.now%(4*minute) < 5*second {
					totalCapacity(s, 2000)
				}
			}
		}, checks: []tickCheck{notOKFrom(2*minute + 10*second), notDoneFrom(90 * second), pagedFrom(6 * minute), noScalingFrom(0)}},
		{name: "hang_with_interval_30s", to: 10 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			s.settings.Interval = 30 * second
			return once(s, 3*minute, func() { totalCapacity(s, 0) })
		}, checks: []tickCheck{notOKFrom(5 * minute), notDoneFrom(4*minute + 30*second), pagedFrom(8 * minute)}},
		{name: "cold_start_on_a_hung_group_slo_30m", from: 10 * minute, to: 14 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			s.settings.SLO = 30 * minute
			totalCapacity(s, 0)
			return nil
		}, checks: []tickCheck{notOKFrom(0), notDoneFrom(0)}},
		{name: "new_partitions_nobody_reads", to: 7 * minute, list: true, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			return once(s, minute, func() {
				topic.parts = append(topic.parts, &simPartition{weight: 1, owner: -1, leader: 1, ends: []simEnd{{at: s.now}}})
			})
		}, checks: []tickCheck{notOKFrom(2*minute + 10*second), notDoneFrom(90 * second)}},
		{name: "one_broker_silent", to: 4 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			return once(s, minute, func() { s.silentBroker = 2 })
		}, checks: []tickCheck{notOKFrom(90 * second), notDoneFrom(80 * second)}},
		{name: "one_topic_forbidden", to: 3 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			s.addTopic("payments", 4, hour, steady(100)).forbidden = true
			return nil
		}, checks: []tickCheck{notOKFrom(0), notDoneFrom(0)}},
		{name: "flink_goes_and_returns", to: 9 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			j := s.addJob(4)
			return func() { j.silent = s.now >= 2*minute && s.now < 4*minute }
		}, checks: []tickCheck{never("ok while Flink is away", 2*minute+10*second, 4*minute-second, func(r *Report) bool { return r.Status == StatusOK || r.Drain.Done }), okFrom(7 * minute), waitEnds(4*minute, 6*minute)}},
		{name: "job_cancelled_while_watched", to: 8 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			j := s.addJob(4)
			s.commitEvery = 2 * minute
			return once(s, 4*minute+5*second, func() { j.state = "CANCELED" })
		}, checks: []tickCheck{notOKFrom(4*minute + 20*second), notDoneFrom(4*minute + 20*second), causeFrom(5*minute, CauseNoConsumer)}},
		{name: "job_hangs_with_rare_checkpoints", to: 8 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			j := s.addJob(4)
			s.commitEvery = 10 * minute
			return once(s, 2*minute, func() { j.sinkRate = 0 })
		}, checks: []tickCheck{notOKFrom(3*minute + 15*second), notDoneFrom(2*minute + 40*second), pagedFrom(6 * minute), noScalingFrom(0)}},
		{name: "members_leave_commit_30s", to: 5 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			s.commitEvery = 30 * second
			return once(s, 2*minute+second, func() { s.membersLeft = true })
		}, checks: []tickCheck{notOKFrom(2*minute + 40*second), notDoneFrom(2*minute + 10*second)}},
		{name: "transaction_hangs_after_usual_ones", to: 7 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			return func() {
				for _, p := range s.partitions() {
					if s.now%(10*second) == second && s.now < 2*minute {
						p.lastStable = Some(int64(p.end))
					}
				}
			}
		}, checks: []tickCheck{notOKFrom(3*minute + 10*second), notDoneFrom(3 * minute), noScalingFrom(0)}},
		{name: "grows_2_percent_slo_10m", to: 20 * minute, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000)).fallBehind(3 * minute)
			s.settings.SLO, s.settings.Target.Below = 10*minute, 500_000
			totalCapacity(s, 980)
			return nil
		}, checks: []tickCheck{notOKFrom(3 * minute), notDoneFrom(0)}},
		{name: "level_20s_behind_memberless_2m", to: 10 * minute, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000)).fallBehind(50 * second)
			s.memberless, s.commitEvery = true, 2*minute
			totalCapacity(s, 1000)
			return nil
		}, checks: []tickCheck{notDoneFrom(0)}},
		{name: "reset_back_by_a_person", to: 12 * minute, list: true, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			totalCapacity(s, 4000)
			return together(once(s, minute, func() { s.membersLeft = true }), once(s, 80*second, func() { topic.fallBehind(15 * minute) }), once(s, 100*second, func() { s.membersLeft = false }))
		}, checks: []tickCheck{never("ok in the replay", 85*second, 6*minute, func(r *Report) bool { return r.Status == StatusOK || r.Drain.Done }), okFrom(11 * minute), noLoss(), noScalingFrom(0), waitEnds(6*minute, 8*minute)}},
	}...)
	runTimelines(t, cases)
}

func TestTimelinesOfRepeatedFaultsAndRarePolls(t *testing.T) {
	t.Parallel()
	var cases []timeline
	add := func(c timeline) { cases = append(cases, c) }
	add(timeline{name: "hangs_again_after_two_commits", to: 16 * minute, list: true, stage: func(s *sim) func() {
		eightPartitions(s, steady(1000))
		return together(once(s, minute, func() { totalCapacity(s, 0) }), once(s, 9*minute, func() { totalCapacity(s, 1e6) }), once(s, 9*minute+10*second, func() { totalCapacity(s, 0) }))
	}, checks: []tickCheck{notOKFrom(10*minute + 20*second), notDoneFrom(10 * minute), pagedFrom(13 * minute)}})
	add(timeline{name: "memberless_dies_again_after_two_checkpoints", to: 30 * minute, stage: func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.memberless = true
		return func() {
			if s.commitEvery = 0; s.now <= 3*minute || (s.now >= 15*minute && s.now <= 17*minute) {
				s.commitEvery = minute
			}
		}
	}, checks: []tickCheck{notOKFrom(19*minute + 20*second), notDoneFrom(19*minute + 20*second), pagedFrom(23 * minute)}})
	for _, from := range []time.Duration{0, second, 2 * second, 3 * second, 4 * second} {
		add(timeline{name: fmt.Sprint("loss_latest_default_commits_phase_", from), from: from, to: 6 * minute, stage: func(s *sim) func() {
			members(s, 110)
			topic := s.addTopic("orders", 1, 2*hour, steady(100))
			topic.fallBehind(hour)
			p := topic.parts[0]
			p.start = p.position - 1000
			return once(s, 3*minute+4*second, func() { p.start, p.position = p.position+50_000, p.end })
		}, checks: []tickCheck{lostFrom(4*minute, 40_000, 800_000), notOKFrom(0), notDoneFrom(0)}})
	}
	for _, interval := range []time.Duration{10 * second, 15 * second, 30 * second} {
		for _, every := range []time.Duration{5 * second, 31 * second} {
			add(timeline{name: fmt.Sprint("healthy_interval_", interval, "_commit_", every), from: 4 * second, to: 15 * minute, stage: func(s *sim) func() {
				eightPartitions(s, steady(1000))
				s.settings.Interval, s.commitEvery = interval, every
				return nil
			}, checks: healthyFrom(6 * minute)})
		}
		add(timeline{name: fmt.Sprint("outgrown_interval_", interval), from: 4 * second, to: 20 * minute, stage: func(s *sim) func() {
			eightPartitions(s, between(1000, 1300, 3*minute, forever))
			totalCapacity(s, 1100)
			s.settings.Interval = interval
			return nil
		}, checks: []tickCheck{causeFrom(12*minute, CauseUndersized)}})
	}
	// Their commits are over the SLO by more than members are allowed, but nothing shows a fault.
	for _, staggered := range []bool{false, true} {
		add(timeline{name: fmt.Sprint("members_commit_5m_staggered_", staggered), from: 7 * second, to: 17 * minute, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000))
			if s.commitEvery = 5 * minute; staggered {
				return staggeredCommits(s, s.commitEvery)
			}
			return nil
		}, checks: []tickCheck{causeFrom(0, CauseUnknown, CauseHealthy), okFrom(11 * minute), noScalingFrom(0)}})
	}
	for _, from := range []time.Duration{0, 28 * minute} {
		for _, top := range []float64{1250, 1400} {
			add(timeline{name: fmt.Sprint("morning_ramp_to_", top, "_from_", from), from: from, to: 32 * minute, stage: func(s *sim) func() {
				eightPartitions(s, ramp(1100, top, 0, hour))
				totalCapacity(s, 1100+(top-1100)/12)
				return nil
			}, checks: []tickCheck{causeFrom(31*minute, CauseUndersized), never("said to have slowed", 0, forever, func(r *Report) bool { return r.Verdict.Cause == CauseConsumerSlowed })}})
		}
	}
	for _, from := range []time.Duration{0, 13 * minute} {
		add(timeline{name: fmt.Sprint("slowed_in_a_trough_from_", from), from: from, to: 17 * minute, stage: func(s *sim) func() {
			eightPartitions(s, wave(1000, 0.15, 10*minute, 0))
			totalCapacity(s, 2000)
			return once(s, 7*minute, func() { totalCapacity(s, 900) })
		}, checks: []tickCheck{noScalingFrom(0)}})
	}
	add(timeline{name: "drained_at_2000_then_slowed_as_input_rises", to: 14 * minute, stage: func(s *sim) func() {
		eightPartitions(s, between(1000, 1300, 6*minute, forever)).fallBehind(3 * minute)
		totalCapacity(s, 2000)
		return once(s, 6*minute, func() { totalCapacity(s, 1050) })
	}, checks: []tickCheck{noScalingFrom(0)}})
	add(timeline{name: "slowed_slo_10m_list", to: 8 * minute, list: true, stage: func(s *sim) func() {
		eightPartitions(s, steady(1000))
		s.settings.SLO = 10 * minute
		return once(s, minute, func() { totalCapacity(s, 800) })
	}})
	runTimelines(t, cases)
}
