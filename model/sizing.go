package model

import (
	"math"
	"slices"
	"time"
)

// Sizing is a parallelism that is safe to hand to an autoscaler.
type Sizing struct {
	// Current counts the members, or the subtasks of the widest operator.
	Current Opt[int]
	// Recommended lies between 1 and the partition count. It is the size that the subject is meant to
	// have, and is unknown where applying any number could start what was stopped or undo a change.
	Recommended Opt[int]
	// Resize says that Recommended is a change, to be applied now. Without it the two can still differ
	// for a while, as during a rolling deploy.
	Resize bool
	Reason Text
}

const (
	// A step is at most a doubling on advice that is only likely, and at most this share down.
	likelyStep, deepestCut = 2, 0.6
	// utilisationBand is how far under its target utilisation must be before a step down.
	utilisationBand = 0.3
)

// sizingTrack keeps a recommendation from flapping.
type sizingTrack struct {
	width widthTrack
	// changedAt is when the size or the recommendation last changed, or else when watching began.
	changedAt Opt[moment]
	// wanted is a recommendation that has not been carried out yet, or 0.
	wanted int
	reason Text
	// confirmedAt is when a rise was last called for.
	confirmedAt time.Duration
	calmSince   Opt[time.Duration]
	// measuredFrom is when the rates can be trusted again after a restart of whylag.
	measuredFrom time.Duration
	// capacity is a Workload as last measured while the readers worked flat out.
	capacity Workload
}

// size needs the Report's alerts, verdict and plan.
func (w *watch) size(f *facts, report *Report) Sizing {
	s, rules := &w.sizing, f.settings.Autoscale.withDefaults(f.settings.SLO)
	s.observe(f, report, rules)
	if sizing, unsure := s.unsure(f); unsure {
		return sizing
	}
	meant := s.width.meant
	var want int
	var reason Text
	switch guessedJob := f.flink != nil && w.subject.Job == "" && w.subject.Group != "" && !w.jobMatched; {
	case !w.autoscaled(f.settings):
		want, reason, s.wanted = meant, say("It is not autoscaled: name it, or set autoscale in its entry in the config file."), 0
	case guessedJob && s.wanted == 0:
		want, reason = meant, say("Held until the job's commits are seen to be the group's.")
	default:
		want, reason = s.want(f, rules, report, &w.scaling)
	}
	if want == 0 {
		s.wanted = 0
		return Sizing{Current: Some(f.width()), Reason: reason}
	}
	return s.pace(f, rules, report, want, reason)
}

// autoscaled takes the subject's own Settings. One that was asked for by name needs no entry there.
func (w *watch) autoscaled(settings Settings) bool { return settings.Autoscale.Enabled.Or(!w.listed) }

// stopped says that the group's members have all left, or that the job has ended.
func (f *facts) stopped() bool {
	if f.flink != nil {
		return jobEnded(f.flink.state)
	}
	return f.group != nil && f.group.unattended()
}

func (s *sizingTrack) observe(f *facts, report *Report, rules Autoscale) {
	width := f.width()
	if f.stopped() {
		width = 0
	}
	if !s.changedAt.Known {
		s.changedAt = Some(f.now)
	}
	calm := width == s.width.seen && f.whole() && f.behind < rules.DownBelow && !f.dropped && !f.spike
	s.calmSince = sinceWhen(calm, s.calmSince, f.now.elapsed)
	if s.width.follow(f, width, rules.Cooldown) {
		s.changedAt, s.wanted = Some(s.width.seenAt), 0
	}
	verdict, plan := report.Verdict, report.Plan
	if plan != nil && plan.Workload.scalable() && (f.loaded || verdict.Scaling == ScalingLikely || verdict.Cause == CauseDraining) {
		s.capacity = plan.Workload
	}
}

// unsure gives the Sizing of a subject that is not seen to run at the size that it is meant to have.
// Readers that crashed and readers that a person removed look alike. The old number would undo the
// person's change, and the new one would remove the crashed readers for good, so there is none.
func (s *sizingTrack) unsure(f *facts) (Sizing, bool) {
	width, meant := f.width(), s.width.meant
	_, partitions := f.readers()
	sizing := Sizing{Current: Some(width)}
	switch {
	case f.stopped() && !f.blind():
		sizing = Sizing{Current: Some(0), Reason: say("Nothing is reading, and that may be on purpose: starting it is left to a person.")}
	case width == 0 || partitions == 0 || f.blind():
		sizing.Current.Known = width > 0 && !f.blind()
		sizing.Reason = say("The readers or their lag cannot be seen.")
		if f.now.elapsed < s.measuredFrom {
			return sizing, true
		}
	case width < meant:
		sizing.Reason = say("There were {} and now there are {}, perhaps on purpose. There is no number until they have kept up for a cooldown.", exact(meant), exact(width))
	case meant > partitions:
		sizing.Reason = say("There are more readers than the {} partitions, so no number is safe to apply.", exact(partitions))
	case width == meant && s.wanted > 0 && f.now.elapsed < s.measuredFrom:
		sizing.Reason = say("The recommendation from before the restart is being checked.")
		return sizing, true
	case width == meant:
		return sizing, false
	case s.width.arriving(f):
		sizing.Recommended, sizing.Reason = Some(s.width.asked), say("The new readers are joining.")
	case s.width.surging(f):
		sizing.Recommended, sizing.Reason = Some(meant), say("There were {} a moment ago, and a rolling deploy adds members for a while.", exact(meant))
	default:
		sizing.Reason = say("There were {} and now there are {}. There is no number until that has lasted for a cooldown.", exact(meant), exact(width))
	}
	s.wanted = 0
	return sizing, true
}

// pace lets a recommendation change at most once in a cooldown.
func (s *sizingTrack) pace(f *facts, rules Autoscale, report *Report, want int, reason Text) Sizing {
	meant := s.width.meant
	if want > meant {
		_, partitions := f.readers()
		want, s.confirmedAt = min(want, partitions), f.now.elapsed
	}
	switch {
	case s.stands(f, rules, report, want):
		want, reason = s.wanted, s.reason
	case want != meant && s.cooling(f, rules):
		until := max(s.changedAt.Value.elapsed+rules.Cooldown, s.measuredFrom)
		want, reason = meant, say("Cooling down after the last change or the start, until {}.", clock(f.now.wallAt(until)))
	case want != meant && want != s.wanted:
		s.changedAt = Some(f.now)
	}
	s.wanted, s.reason = 0, reason
	if want != meant {
		s.wanted, s.width.asked = want, want
	} else if !s.cooling(f, rules) {
		s.width.asked = 0 // Whoever makes that change now makes it of their own accord.
	}
	return Sizing{Current: Some(meant), Recommended: Some(want), Resize: want != meant, Reason: reason}
}

// stands says that a recommendation which has not been carried out outweighs this tick's. It lasts
// through the restart that applies it, and a rise lasts long enough to be scraped, unless it is refuted.
func (s *sizingTrack) stands(f *facts, rules Autoscale, report *Report, want int) bool {
	cooling := s.cooling(f, rules)
	switch {
	case s.wanted == 0:
		return false
	case s.wanted < s.width.meant:
		return (want < s.width.meant && cooling) || (f.unsettled() && f.behind <= rules.UpAbove && !f.dropped)
	case f.unsettled():
		return true
	case refutesARise(report):
		return false
	default:
		lately := f.now.since(s.confirmedAt) < rules.Cooldown
		return lately && (cooling || want <= s.wanted) && (f.behind >= rules.DownBelow || !f.whole())
	}
}

// refutesARise says that more readers would add nothing, or might only add to the load on what they share.
func refutesARise(report *Report) bool {
	verdict := report.Verdict
	slowed := verdict.Cause == CauseConsumerSlowed || slices.Contains(verdict.Also, CauseConsumerSlowed)
	outOfCores := report.Plan != nil && report.Plan.Workload.outOfCores()
	return verdict.Scaling == ScalingWasted || verdict.Scaling == ScalingUnlikely || slowed || outOfCores
}

func (s *sizingTrack) cooling(f *facts, rules Autoscale) bool {
	return f.now.since(s.changedAt.Value.elapsed) < rules.Cooldown || f.now.elapsed < s.measuredFrom
}

// unsettled says that a rebalance or a restart is under way, or still spoils the rates.
func (f *facts) unsettled() bool {
	return f.interrupted || f.awaited || (f.flink != nil && f.flink.downSince.Known)
}

// want is the parallelism that this tick's figures call for, or 0 if no number is safe.
func (s *sizingTrack) want(f *facts, rules Autoscale, report *Report, scaling *scalingTrack) (int, Text) {
	meant := s.width.meant
	switch {
	case f.unsettled():
		return meant, say("Held during a rebalance or restart.")
	case s.width.overruled:
		return meant, say("Someone else has changed the size. It is left to them until it has kept up for a cooldown.")
	case report.Plan == nil || !f.whole():
		return meant, say("Held while lag cannot be judged.")
	case f.behind > rules.UpAbove:
		return s.up(f, report, scaling)
	case f.dropped:
		return meant, say("Held: input has dropped, and a flood may follow.")
	case s.calmSince.Known && f.now.since(s.calmSince.Value) >= rules.DownAfter:
		return s.down(f, report.Plan)
	default:
		return meant, say("No change is called for.")
	}
}

func (s *sizingTrack) up(f *facts, report *Report, scaling *scalingTrack) (int, Text) {
	meant, verdict, plan := s.width.meant, report.Verdict, report.Plan
	w := plan.Workload
	switch {
	case plan.Parallelism.Value <= w.Parallelism || !plan.AsItIs.OnTarget.Known || verdict.Cause == CauseUnknown:
		return meant, plan.Advice
	case verdict.Scaling != ScalingHelps && verdict.Scaling != ScalingLikely:
		return meant, verdict.Advice
	case w.Parallelism != meant:
		return 0, say("One operator needs a parallelism of its own. {}", plan.Advice)
	case !slices.ContainsFunc(report.Alerts, Alert.firesOnLag):
		return meant, say("Held until an alert on lag fires.")
	case scaling.unproven(f) || f.futileScaling.Known:
		return meant, say("Held until the last step is seen to have added throughput.")
	case w.Scaling == ScalingHelps:
		return plan.Parallelism.Value, plan.Advice
	}
	step, _ := w.leastFor(w.capacityAt(likelyStep * w.Parallelism))
	return min(plan.Parallelism.Value, max(step, meant)), say("Scaling is likely to help, so it goes up a step at a time.")
}

// firesOnLag says that the alert is firing now, and is one that more readers could end.
func (a Alert) firesOnLag() bool {
	onLag := []AlertName{AlertBehind, AlertLatency, AlertSlow, AlertOffCourse, AlertExpiry}
	return a.State == AlertFiring && !a.Unchecked && slices.Contains(onLag, a.Name)
}

func (s *sizingTrack) down(f *facts, plan *Plan) (int, Text) {
	meant, w := s.width.meant, s.capacity
	if meant <= s.width.least {
		return meant, say("Someone else raised it to {}, so going lower is left to them.", exact(s.width.least))
	}
	if !w.scalable() || !f.rates.Normal.Known {
		return meant, say("Going down needs the readers' capacity and a normal input, which are not both known.")
	}
	load, target := max(f.rates.Input.Value, f.rates.Normal.Value), plan.Target.Utilisation
	if used := load / min(w.capacityAt(meant), w.Capacity.Value*float64(meant)/float64(w.Parallelism)); used >= max(target-utilisationBand, target/2) {
		return meant, say("Input takes {} of capacity.", percent(used))
	}
	needed, _ := w.leastFor(load / target)
	deepest := int(math.Ceil(float64(meant) * (1 - deepestCut)))
	return min(max(needed, deepest, s.width.least), meant), say("Input of {} needs fewer readers.", perSecond(load))
}
