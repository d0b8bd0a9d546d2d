package plan

import (
	"math"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

const (
	// A step is at most a doubling on advice that is only likely, and at most this share down.
	likelyStep, deepestCut = 2, 0.6
	// utilisationBand is how far under its target utilisation must be before a step down.
	utilisationBand = 0.3
)

// Sizer keeps a recommendation from flapping.
type Sizer struct {
	width widthTrack
	// changedAt is when the size or the recommendation last changed, or else when watching began.
	changedAt opt.Opt[clock.Moment]
	// wanted is a recommendation that has not been carried out yet, or 0.
	wanted int
	reason text.Text
	// confirmedAt is when a rise was last called for.
	confirmedAt time.Duration
	calmSince   opt.Opt[time.Duration]
	// measuredFrom is when the rates can be trusted again after a restart of whylag.
	measuredFrom time.Duration
	// capacity is a Workload as last measured while the readers worked flat out.
	capacity report.Workload
}

// Permission is what may keep a subject from being resized.
type Permission struct {
	// Autoscaled says that the user has asked for it.
	Autoscaled bool
	// JobGuessed says that the job's commits have not been seen to be the group's.
	JobGuessed bool
}

// Recommend needs the Report's alerts, verdict and plan.
func (s *Sizer) Recommend(f *measure.Facts, r *report.Report, permitted Permission) report.Sizing {
	rules := f.Settings.Autoscale.WithDefaults(f.Settings.SLO)
	s.observe(f, r, rules)
	if sizing, unsure := s.unsure(f); unsure {
		return sizing
	}
	meant := s.width.meant
	var want int
	var reason text.Text
	switch {
	case !permitted.Autoscaled:
		want = meant
		reason = text.New("It is not autoscaled: name it, or set autoscale in its entry in the config file.")
		s.wanted = 0
	case permitted.JobGuessed && s.wanted == 0:
		want = meant
		reason = text.New("Held until the job's commits are seen to be the group's.")
	default:
		want, reason = s.want(f, rules, r)
	}
	if want == 0 {
		s.wanted = 0
		return report.Sizing{Current: opt.Some(f.Width()), Reason: reason}
	}
	return s.pace(f, rules, r, want, reason)
}

// stopped says that the group's members have all left, or that the job has ended.
func stopped(f *measure.Facts) bool {
	if f.Job != nil {
		return f.Job.Ended
	}
	return f.Group != nil && f.Group.Stopped
}

func (s *Sizer) observe(f *measure.Facts, r *report.Report, rules sample.Autoscale) {
	width := f.Width()
	if stopped(f) {
		width = 0
	}
	if !s.changedAt.Known {
		s.changedAt = opt.Some(f.Now)
	}
	calm := width == s.width.seen && f.AllLagKnown() && f.Behind < rules.DownBelow && !f.Dropped && !f.Spike
	s.calmSince = clock.SinceWhen(calm, s.calmSince, f.Now.Elapsed)
	if s.width.follow(f, width, rules.Cooldown) {
		s.changedAt, s.wanted = opt.Some(s.width.seenAt), 0
	}
	verdict, plan := r.Verdict, r.Plan
	if plan != nil && plan.Workload.Scalable() && (f.LoadKnown || verdict.Scaling == report.ScalingLikely || verdict.Cause == report.CauseDraining) {
		s.capacity = plan.Workload
	}
}

// unsure gives the Sizing of a subject that is not seen to run at the size that it is meant to have.
// Readers that crashed and readers that a person removed look alike. The old number would undo the
// person's change, and the new one would remove the crashed readers for good, so there is none.
func (s *Sizer) unsure(f *measure.Facts) (report.Sizing, bool) {
	width, meant := f.Width(), s.width.meant
	_, partitions := f.Readers()
	sizing := report.Sizing{Current: opt.Some(width)}
	switch {
	case stopped(f) && !f.LagUnreadable():
		sizing = report.Sizing{Current: opt.Some(0),
			Reason: text.New("Nothing is reading, and that may be on purpose: starting it is left to a person.")}
	case width == 0 || partitions == 0 || f.LagUnreadable():
		sizing.Current.Known = width > 0 && !f.LagUnreadable()
		sizing.Reason = text.New("The readers or their lag cannot be seen.")
		if f.Now.Elapsed < s.measuredFrom {
			return sizing, true
		}
	case width < meant:
		sizing.Reason = text.New("There were {} and now there are {}, perhaps on purpose. There is no number until they have kept up for a cooldown.", text.Exact(meant), text.Exact(width))
	case meant > partitions:
		sizing.Reason = text.New("There are more readers than the {} partitions, so no number is safe to apply.", text.Exact(partitions))
	case width == meant && s.wanted > 0 && f.Now.Elapsed < s.measuredFrom:
		sizing.Reason = text.New("The recommendation from before the restart is being checked.")
		return sizing, true
	case width == meant:
		return sizing, false
	case s.width.arriving(f):
		sizing.Recommended = opt.Some(s.width.asked)
		sizing.Reason = text.New("The new readers are joining.")
	case s.width.surging(f):
		sizing.Recommended = opt.Some(meant)
		sizing.Reason = text.New("There were {} a moment ago, and a rolling deploy adds members for a while.", text.Exact(meant))
	default:
		sizing.Reason = text.New("There were {} and now there are {}. There is no number until that has lasted for a cooldown.",
			text.Exact(meant), text.Exact(width))
	}
	s.wanted = 0
	return sizing, true
}

// pace lets a recommendation change at most once in a cooldown.
func (s *Sizer) pace(f *measure.Facts, rules sample.Autoscale, r *report.Report, want int, reason text.Text) report.Sizing {
	meant := s.width.meant
	if want > meant {
		_, partitions := f.Readers()
		want, s.confirmedAt = min(want, partitions), f.Now.Elapsed
	}
	switch {
	case s.stands(f, rules, r, want):
		want, reason = s.wanted, s.reason
	case want != meant && s.cooling(f, rules):
		until := max(s.changedAt.Value.Elapsed+rules.Cooldown, s.measuredFrom)
		want = meant
		reason = text.New("Cooling down after the last change or the start, until {}.", text.Clock(f.Now.WallAt(until)))
	case want != meant && want != s.wanted:
		s.changedAt = opt.Some(f.Now)
	}
	s.wanted, s.reason = 0, reason
	if want != meant {
		s.wanted, s.width.asked = want, want
	} else if !s.cooling(f, rules) {
		s.width.asked = 0 // Whoever makes that change now makes it of their own accord.
	}
	return report.Sizing{Current: opt.Some(meant), Recommended: opt.Some(want), Resize: want != meant, Reason: reason}
}

// stands says that a recommendation which has not been carried out outweighs this tick's. It lasts
// through the restart that applies it, and a rise lasts long enough to be scraped, unless it is refuted.
func (s *Sizer) stands(f *measure.Facts, rules sample.Autoscale, report *report.Report, want int) bool {
	cooling := s.cooling(f, rules)
	switch {
	case s.wanted == 0:
		return false
	case s.wanted < s.width.meant:
		return (want < s.width.meant && cooling) || (unsettled(f) && f.Behind <= rules.UpAbove && !f.Dropped)
	case unsettled(f):
		return true
	case refutesARise(report):
		return false
	default:
		lately := f.Now.Since(s.confirmedAt) < rules.Cooldown
		return lately && (cooling || want <= s.wanted) && (f.Behind >= rules.DownBelow || !f.AllLagKnown())
	}
}

// refutesARise says that more readers would add nothing, or might only add to the load on what they share.
func refutesARise(r *report.Report) bool {
	verdict := r.Verdict
	slowed := verdict.Cause == report.CauseConsumerSlowed || slices.Contains(verdict.Also, report.CauseConsumerSlowed)
	outOfCores := r.Plan != nil && r.Plan.Workload.OutOfCores()
	return verdict.Scaling == report.ScalingWasted || verdict.Scaling == report.ScalingUnlikely || slowed || outOfCores
}

func (s *Sizer) cooling(f *measure.Facts, rules sample.Autoscale) bool {
	return f.Now.Since(s.changedAt.Value.Elapsed) < rules.Cooldown || f.Now.Elapsed < s.measuredFrom
}

// unsettled says that a rebalance or a restart is under way, or still spoils the rates.
func unsettled(f *measure.Facts) bool {
	return f.Rebalancing || f.MetricsAwaited || (f.Job != nil && f.Job.DownSince.Known)
}

// want is the parallelism that this tick's figures call for, or 0 if no number is safe.
func (s *Sizer) want(f *measure.Facts, rules sample.Autoscale, report *report.Report) (int, text.Text) {
	meant := s.width.meant
	switch {
	case unsettled(f):
		return meant, text.New("Held during a rebalance or restart.")
	case s.width.overruled:
		return meant, text.New("Someone else has changed the size. It is left to them until it has kept up for a cooldown.")
	case report.Plan == nil || !f.AllLagKnown():
		return meant, text.New("Held while lag cannot be judged.")
	case f.Behind > rules.UpAbove:
		return s.up(f, report)
	case f.Dropped:
		return meant, text.New("Held: input has dropped, and a flood may follow.")
	case s.calmSince.Known && f.Now.Since(s.calmSince.Value) >= rules.DownAfter:
		return s.down(f, report.Plan)
	default:
		return meant, text.New("No change is called for.")
	}
}

func (s *Sizer) up(f *measure.Facts, r *report.Report) (int, text.Text) {
	meant, verdict, plan := s.width.meant, r.Verdict, r.Plan
	w := plan.Workload
	switch {
	case plan.Parallelism.Value <= w.Parallelism || !plan.AsItIs.OnTarget.Known || verdict.Cause == report.CauseUnknown:
		return meant, plan.Advice
	case verdict.Scaling != report.ScalingHelps && verdict.Scaling != report.ScalingLikely:
		return meant, verdict.Advice
	case w.Parallelism != meant:
		return 0, text.New("One operator needs a parallelism of its own. {}", plan.Advice)
	case !slices.ContainsFunc(r.Alerts, firesOnLag):
		return meant, text.New("Held until an alert on lag fires.")
	case f.ScaleUpUnproven || f.FutileScaling.Known:
		return meant, text.New("Held until the last step is seen to have added throughput.")
	case w.Scaling == report.ScalingHelps:
		return plan.Parallelism.Value, plan.Advice
	}
	step, _ := w.LeastFor(w.CapacityAt(likelyStep * w.Parallelism))
	return min(plan.Parallelism.Value, max(step, meant)), text.New("Scaling is likely to help, so it goes up a step at a time.")
}

// firesOnLag says that the alert is firing now, and is one that more readers could end.
func firesOnLag(a report.Alert) bool {
	onLag := []sample.AlertName{sample.AlertBehind, sample.AlertLatency, sample.AlertSlow, sample.AlertOffCourse, sample.AlertExpiry}
	return a.State == report.AlertFiring && !a.Unchecked && slices.Contains(onLag, a.Name)
}

func (s *Sizer) down(f *measure.Facts, plan *report.Plan) (int, text.Text) {
	meant, w := s.width.meant, s.capacity
	if meant <= s.width.least {
		return meant, text.New("Someone else raised it to {}, so going lower is left to them.", text.Exact(s.width.least))
	}
	if !w.Scalable() || !f.Rates.Normal.Known {
		return meant, text.New("Going down needs the readers' capacity and a normal input, which are not both known.")
	}
	load, target := max(f.Rates.Input.Value, f.Rates.Normal.Value), plan.Target.Utilisation
	if used := load / min(w.CapacityAt(meant), w.Capacity.Value*float64(meant)/float64(w.Parallelism)); used >= max(target-utilisationBand, target/2) {
		return meant, text.New("Input takes {} of capacity.", text.Share(used))
	}
	needed, _ := w.LeastFor(load / target)
	deepest := int(math.Ceil(float64(meant) * (1 - deepestCut)))
	return min(max(needed, deepest, s.width.least), meant), text.New("Input of {} needs fewer readers.", text.Rate(load))
}
