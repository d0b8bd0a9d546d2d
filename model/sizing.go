package model

import (
	"math"
	"time"
)

// Sizing is a parallelism that is safe to hand to an autoscaler.
type Sizing struct {
	// Current counts the members, or the subtasks of the widest operator.
	Current Opt[int]
	// Recommended lies between 1 and the partition count. It equals Current while nothing should change.
	Recommended Opt[int]
	Reason      Text
}

const (
	// A step is at most a doubling on advice that is only likely, and at most this share down.
	likelyStep, deepestCut = 2, 0.6
	// utilisationBand is how far under its target utilisation must be before a step down.
	utilisationBand = 0.3
)

// sizingTrack keeps a recommendation from flapping.
type sizingTrack struct {
	// width is the size that the subject is meant to have: readers that go missing do not lower it.
	// changedAt is when it or the recommendation last changed.
	width     int
	changedAt Opt[time.Duration]
	// wanted is a recommendation that has not been carried out yet, or 0.
	wanted int
	reason Text
	// confirmedAt is when a rise was last called for.
	confirmedAt time.Duration
	calmSince   Opt[time.Duration]
	// seen is the last width above 0, since seenAt.
	seen   int
	seenAt time.Duration
	// capacity is a Workload as last measured while the readers worked flat out.
	capacity Workload
}

func (s *sizingTrack) observe(f *facts, verdict Verdict, plan *Plan, scaling *scalingTrack) Sizing {
	rules, now := f.settings.Autoscale.withDefaults(f.settings.SLO), f.now.elapsed
	width := f.width()
	s.follow(width, now, rules)
	if calm := f.whole() && f.behind < rules.DownBelow && !f.dropped && !f.spike; !calm {
		s.calmSince = Opt[time.Duration]{}
	} else if !s.calmSince.Known {
		s.calmSince = Some(now)
	}
	if plan != nil && plan.Workload.scalable() && (f.loaded || verdict.Scaling == ScalingLikely || verdict.Cause == CauseDraining) {
		s.capacity = plan.Workload
	}

	_, partitions := f.readers()
	gone := (f.group != nil && f.flink == nil && f.group.unattended()) || (f.flink != nil && jobEnded(f.flink.state))
	switch {
	case gone && verdict.Cause == CauseNoConsumer && f.behind > 0:
		s.wanted = 0
		return Sizing{Some(0), Some(min(max(s.width, 1), max(partitions, 1))), say("Nothing is reading: start the readers again.")}
	case width == 0 || gone || partitions == 0 || f.blind():
		s.wanted = 0
		return Sizing{Current: Opt[int]{width, width > 0 && !gone && !f.blind()}, Reason: say("The readers or their lag cannot be seen.")}
	}

	want, reason := s.want(f, rules, verdict, plan, scaling)
	if want == 0 {
		s.wanted = 0
		return Sizing{Current: Some(width), Reason: reason}
	}
	if want > s.width {
		want, s.confirmedAt = max(min(want, partitions), s.width), now
	}
	switch {
	case s.stands(f, rules, verdict, want):
		want, reason = s.wanted, s.reason
	case want != s.width && s.cooling(now, rules):
		want, reason = s.width, say("Cooling down after the last change, until {}.", clock(f.now.wallAt(s.changedAt.Value+rules.Cooldown)))
	case want != s.width && want != s.wanted:
		s.changedAt = Some(now)
	}
	if s.wanted, s.reason = want, reason; want == s.width {
		s.wanted = 0
	}
	if want > partitions {
		return Sizing{Current: Some(width), Reason: say("There are more readers than the {} partitions, so no number is safe to apply.", exact(partitions))}
	}
	return Sizing{Some(width), Some(want), reason}
}

// follow takes a smaller width as meant only if it was recommended, or has coped for a cooldown.
func (s *sizingTrack) follow(width int, now time.Duration, rules Autoscale) {
	if width > 0 && width != s.seen {
		s.seen, s.seenAt, s.calmSince = width, now, Opt[time.Duration]{}
	}
	coped := s.calmSince.Known && now-s.calmSince.Value >= rules.Cooldown
	if width > s.width || (width > 0 && width < s.width && (width == s.wanted || coped)) {
		s.changedAt = Opt[time.Duration]{s.seenAt, s.width > 0}
		if s.width = width; s.wanted <= width {
			s.wanted = 0
		}
	}
}

// stands says that a recommendation which has not been carried out outweighs this tick's. It lasts
// through the restart that applies it, and a rise lasts long enough to be scraped, unless it is refuted.
func (s *sizingTrack) stands(f *facts, rules Autoscale, verdict Verdict, want int) bool {
	cooling := s.cooling(f.now.elapsed, rules)
	switch {
	case s.wanted == 0:
		return false
	case s.wanted < s.width:
		return (want < s.width && cooling) || (f.unsettled() && f.behind <= rules.UpAbove && !f.dropped)
	case f.unsettled():
		return true
	default:
		lately := f.now.since(s.confirmedAt) < rules.Cooldown
		return lately && (cooling || want <= s.wanted) && verdict.Scaling != ScalingWasted && (f.behind >= rules.DownBelow || !f.whole())
	}
}

func (s *sizingTrack) cooling(now time.Duration, rules Autoscale) bool {
	return s.changedAt.Known && now-s.changedAt.Value < rules.Cooldown
}

// unsettled says that a rebalance or a restart is under way, or still spoils the rates.
func (f *facts) unsettled() bool {
	return f.interrupted || f.awaited || (f.flink != nil && f.flink.downSince.Known)
}

// want is the parallelism that this tick's figures call for, or 0 if no number is safe.
func (s *sizingTrack) want(f *facts, rules Autoscale, verdict Verdict, plan *Plan, scaling *scalingTrack) (int, Text) {
	switch {
	case f.unsettled():
		return s.width, say("Held during a rebalance or restart.")
	case s.seen < s.width:
		return s.width, say("Readers have gone missing: there were {}.", exact(s.width))
	case plan == nil || !f.whole():
		return s.width, say("Held while lag cannot be judged.")
	case f.behind > rules.UpAbove:
		return s.up(f, verdict, plan, scaling)
	case f.dropped:
		return s.width, say("Held: input has dropped, and a flood may follow.")
	case s.calmSince.Known && f.now.since(s.calmSince.Value) >= rules.DownAfter:
		return s.down(f, plan)
	default:
		return s.width, say("No change is called for.")
	}
}

func (s *sizingTrack) up(f *facts, verdict Verdict, plan *Plan, scaling *scalingTrack) (int, Text) {
	w := plan.Workload
	if plan.Parallelism.Value <= w.Parallelism || !plan.AsItIs.OnTarget.Known || verdict.Cause == CauseUnknown {
		return s.width, plan.Advice
	}
	if verdict.Scaling != ScalingHelps && verdict.Scaling != ScalingLikely {
		return s.width, verdict.Advice
	}
	if w.Parallelism != s.width {
		return 0, say("One operator needs a parallelism of its own. {}", plan.Advice)
	}
	want := plan.Parallelism.Value
	if w.Scaling == ScalingHelps {
		return want, plan.Advice
	}
	if scaling.unproven(f) || f.futileScaling.Known {
		return s.width, say("Held until the last step is seen to have added throughput.")
	}
	step, _ := w.leastFor(w.capacityAt(likelyStep * w.Parallelism))
	return min(want, max(step, s.width)), say("Scaling is likely to help, so it goes up a step at a time.")
}

func (s *sizingTrack) down(f *facts, plan *Plan) (int, Text) {
	w := s.capacity
	if !w.scalable() || !f.rates.Normal.Known {
		return s.width, say("Going down needs the readers' capacity and a normal input, which are not both known.")
	}
	load, target := max(f.rates.Input.Value, f.rates.Normal.Value), plan.Target.Utilisation
	if used := load / min(w.capacityAt(s.width), w.Capacity.Value*float64(s.width)/float64(w.Parallelism)); used >= max(target-utilisationBand, target/2) {
		return s.width, say("Input takes {} of capacity.", percent(used))
	}
	least, _ := w.leastFor(load / target)
	return min(max(least, int(math.Ceil(float64(s.width)*(1-deepestCut)))), s.width), say("Input of {} needs fewer readers.", perSecond(load))
}
