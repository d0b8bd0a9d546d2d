package model_test

import (
	"testing"
	"time"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
)

func TestTimelinesWithAndWithoutLoss(t *testing.T) {
	t.Parallel()
	var cases []timeline
	// One partition gets 100/s and holds 720,000. At 2 min a segment goes, with the unread records in it.
	for _, c := range []struct {
		name            string
		every, interval time.Duration
		memberless      bool
		resume          func(*simPartition) float64
		unread          float64
	}{
		{"commit_1s", second, second, false, resetToEarliest, 50_000}, {"commit_5s", 5 * second, second, false, resetToEarliest, 50_000},
		{"latest", 5 * second, second, false, resetToLatest, 50_000}, {"latest_commit_1s", second, second, false, resetToLatest, 50_000},
		{"interval_30s", 5 * second, 30 * second, false, resetToEarliest, 50_000}, {"latest_interval_30s", 5 * second, 30 * second, false, resetToLatest, 50_000},
		{"memberless_1m", minute, second, true, resetToEarliest, 50_000}, {"small", second, second, false, resetToEarliest, 1500},
	} {
		checks := []tickCheck{lostFrom(5*minute, int64(c.unread*0.7), 800_000), notOKFrom(0), notDoneFrom(0), throughputUnder(120), noScalingFrom(0)}
		cases = append(cases, timeline{name: "segment_" + c.name, to: 18 * minute, list: true, checks: checks, stage: func(s *sim) func() {
			members(s, 60)
			topic := s.addTopic("orders", 1, 2*hour, steady(100))
			topic.fallBehind(hour)
			s.commitEvery, s.settings.Interval, s.memberless = c.every, c.interval, c.memberless
			p := topic.parts[0]
			return together(once(s, 3*minute+second, func() { p.start = p.position + c.unread; p.position = c.resume(p) }))
		}})
	}
	cases = append(cases, []timeline{
		{name: "size_retention_overtakes_again_and_again", to: 15 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(800)).fallBehind(19 * minute)
			totalCapacity(s, 400)
			for _, p := range s.partitions() {
				p.start = 600_000
			}
			return deleteSegments(s, 100_000, 20_000, 30*second, resetToEarliest)
		}, checks: []tickCheck{lostFrom(14*minute, 200_000, 500_000), throughputUnder(500), noScalingFrom(0), never("draining", 0, forever, func(r *Report) bool { return r.Verdict.Cause == CauseDraining })}},
		{name: "loss_while_kafka_is_unreachable", to: 20 * minute, list: true, stage: func(s *sim) func() {
			members(s, 60)
			topic := s.addTopic("orders", 1, 2*hour, steady(100))
			topic.fallBehind(hour)
			p := topic.parts[0]
			return together(func() { s.kafkaDown = s.now > minute && s.now < 3*minute }, once(s, 2*minute, func() { p.start = p.position + 200_000; p.position = p.end; members(s, 200) }))
		}, checks: []tickCheck{lostFrom(4*minute, 150_000, 800_000), notOKFrom(0), notDoneFrom(0)}},
		{name: "loss_stopped_group_then_resumes_at_latest", to: 5 * minute, stage: func(s *sim) func() {
			members(s, 200)
			topic := s.addTopic("orders", 1, 2*hour, steady(100))
			topic.fallBehind(hour)
			p := topic.parts[0]
			s.membersLeft, p.start = true, p.position+1000
			return once(s, 2*minute, func() { s.membersLeft, p.position = false, p.end })
		}, checks: []tickCheck{lostFrom(10*second, 1000, 800_000), notOKFrom(0), notDoneFrom(0), throughputUnder(250)}},
		{name: "reset_forward_by_a_person", to: 8 * minute, list: true, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			topic.fallBehind(hour)
			totalCapacity(s, 800)
			return together(once(s, minute, func() { s.membersLeft = true }), once(s, 80*second, func() { topic.fallBehind(30 * minute) }), once(s, 90*second, func() { s.membersLeft = false }))
		}, checks: []tickCheck{noLoss(), throughputUnder(1000), noScalingFrom(0), notDoneFrom(0)}},
		{name: "reset_forward_then_retention_passes_the_old_commit", to: 8 * minute, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			topic.fallBehind(hour)
			s.membersLeft = true
			return together(once(s, minute, func() { topic.fallBehind(0) }), once(s, 70*second, func() { s.membersLeft = false }), once(s, 90*second, func() { retain(s, 30*minute, false) }))
		}, checks: []tickCheck{noLoss(), throughputUnder(1500), okFrom(7 * minute)}},
		{name: "topic_recreated_caught_up", to: 6 * minute, list: true, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			return once(s, minute+2*second, func() { recreate(s, topic) })
		}, checks: []tickCheck{noLoss(), okFrom(3 * minute), waitEnds(70*second, 3*minute), noScalingFrom(0)}},
		{name: "topic_recreated_after_a_loss", to: 16 * minute, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			topic.fallBehind(hour)
			s.membersLeft = true
			return together(once(s, 30*second, func() { retain(s, 50*minute, false) }), once(s, minute+2*second, func() { recreate(s, topic); s.membersLeft = false }))
		}, checks: []tickCheck{lostFrom(minute, 600_000, 4_000_000), notOKFrom(0), notDoneFrom(0)}},
		{name: "topic_recreated_commit_beyond_the_end", to: 6 * minute, list: true, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			return once(s, minute+2*second, func() {
				old := topic.parts[0].position
				recreate(s, topic)
				for _, p := range topic.parts {
					p.seek(old)
				}
			})
		}, checks: []tickCheck{notOKFrom(2*minute + 20*second), notDoneFrom(90 * second)}},
		{name: "compacted_bootstrap_jumps", to: 6 * minute, stage: func(s *sim) func() {
			topic := eightPartitions(s, steady(1000))
			topic.config.CleanupPolicy = "compact"
			topic.fallBehind(100 * minute)
			totalCapacity(s, 30_000)
			return once(s, 30*second, func() { topic.fallBehind(70 * minute) }) // Over offsets that the cleaner has emptied.
		}, checks: []tickCheck{noLoss()}},
		{name: "quiet_topic_expires_whole_with_markers", to: 4 * minute, stage: func(s *sim) func() {
			topic := still(s, "orders", 4, 0, 99, 100)
			return once(s, minute, func() {
				for _, p := range topic.parts {
					p.start = 100
				}
			})
		}, checks: []tickCheck{noLoss(), okFrom(30 * second)}},
		{name: "streams_purge_with_rare_polls", to: 10 * minute, stage: func(s *sim) func() {
			eightPartitions(s, noisy(1000, 0.15, 10*second, 12))
			s.settings.Interval, s.commitEvery = 15*second, second
			return func() {
				for _, p := range s.partitions() {
					if s.now%(30*second) == 0 {
						p.start = float64(p.commit.Value)
					}
				}
			}
		}, checks: []tickCheck{noLoss(), neverAnAlarm()}},
		{name: "streams_purge_after_a_burst", to: 6 * minute, stage: func(s *sim) func() {
			eightPartitions(s, between(100, 20_000, 2*minute+10*second, 2*minute+20*second))
			s.commitEvery = 30 * second
			return func() {
				for _, p := range s.partitions() {
					p.start = float64(p.commit.Value)
				}
			}
		}, checks: []tickCheck{noLoss()}},
		{name: "streams_purge_as_a_slow_consumer_recovers", to: 6 * minute, stage: func(s *sim) func() {
			s.addTopic("app-join-repartition", 8, 2*hour, steady(1000)).fallBehind(10 * minute)
			s.commitEvery = 30 * second
			totalCapacity(s, 300)
			return together(once(s, 3*minute, func() { totalCapacity(s, 10_000) }), func() {
				for _, p := range s.partitions() {
					p.start = float64(p.commit.Value)
				}
			})
		}, checks: []tickCheck{noLoss()}},
		{name: "job_overtaken_by_retention", to: 8 * minute, list: true, stage: func(s *sim) func() {
			eightPartitions(s, steady(1000)).fallBehind(hour)
			s.addJob(4).sinkRate = 500
			return once(s, 2*minute+10*second, func() { retain(s, 50*minute, true) })
		}, checks: []tickCheck{lostFrom(3*minute, 500_000, 800_000), throughputUnder(700), noScalingFrom(0)}},
	}...)
	runTimelines(t, cases)
}

func recreate(s *sim, topic *simTopic) {
	topic.id += "x"
	for _, p := range topic.parts {
		p.start, p.end, p.position, p.commit, p.ends = 0, 0, 0, Opt[int64]{}, []simEnd{{at: s.now}}
	}
}
