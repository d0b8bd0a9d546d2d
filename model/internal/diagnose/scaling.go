package diagnose

import (
	"math"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/internal/threads"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// ScalingByBottleneck says whether more readers or subtasks would help. The answer follows the
// bottleneck, whatever set the lag off.
func (f *Findings) ScalingByBottleneck() (report.Scaling, text.Text) {
	for _, limit := range []report.Cause{report.CauseHotPartition, report.CauseHotKey, report.CauseSlowMember, report.CauseMemoryBound,
		report.CauseSlowSink, report.CauseSlowDependency, report.CauseNetworkBound} {
		if found := f.Of(limit); found != nil {
			return found.scaling, found.advice
		}
	}
	if f.checkpointStall().Known {
		found := f.Of(report.CauseSlowCheckpoints)
		return found.scaling, found.advice
	}
	if tried, ok := f.FutileScaling.Get(); ok {
		return report.ScalingWasted, addedNothing(tried)
	}
	b := f.Bottleneck
	if f.writesAtItsLimit() {
		return f.scalingIntoSink()
	}
	if b != nil && b.Uneven() && !f.dealtUnevenly() {
		return report.ScalingUnknown, text.New("One subtask of {} has more work than the rest, and more subtasks may not spread it.",
			text.Name(b.Stage.Name))
	}
	readers, _ := f.Readers()
	partitions := f.PartitionsInUse()
	if b != nil {
		readers = b.Stage.Parallelism
	}
	if (b == nil || !f.BackpressuredByShuffle()) && readers > 0 && readers >= partitions && partitions > 0 && (b == nil || !b.Starved()) {
		if f.limitUnseen() && !f.outgrown() {
			return report.ScalingCapped, text.New("More consumers would get no partition. Find out why these are slower before adding partitions.")
		}
		if f.DealtByNumber() {
			return report.ScalingCapped, text.New("The range assignor deals each topic out by itself, so only {} members get partitions: use a sticky assignor, or add partitions.", text.Exact(partitions))
		}
		return report.ScalingCapped, text.New("All {} partitions have a reader each: add partitions, which changes key order, or spread the work after the source.", text.Exact(partitions))
	}
	switch {
	case b == nil && f.LoadKnown:
		return report.ScalingUnknown, text.New("No operator is saturated, so what scaling would do is unknown.")
	case b == nil:
		return f.scalingUnseen(readers)
	case b.Starved():
		return report.ScalingHelps, text.New("Keeping up takes {} the CPU.", text.Ratio(f.shortfall()))
	case b.Activity == threads.Computing:
		return report.ScalingHelps, text.New("{} would stop the growth; {} is computing, and has CPU to spare.",
			f.enough(b.Stage.Parallelism, "subtasks"), text.Name(b.Stage.Name))
	case b.Activity == threads.Waiting && b.Place == threads.MidJob:
		return report.ScalingLikely, text.New("{} would likely stop the growth, if what {} calls has room.",
			f.enough(b.Stage.Parallelism, "subtasks"), text.Name(b.Stage.Name))
	default:
		return report.ScalingUnknown, text.New("{} is the limit, and what it spends its time on cannot be seen.", text.Name(b.Stage.Name))
	}
}

// scalingIntoSink is the advice for a job that waits for its sink. One steady reading cannot tell a
// limit that all connections share from a delay on each.
func (f *Findings) scalingIntoSink() (report.Scaling, text.Text) {
	switch tried, futile := f.FutileScaling.Get(); {
	case futile:
		return report.ScalingWasted, addedNothing(tried)
	case f.Bottleneck.Stage.Records == opt.Some(0.0):
		return report.ScalingWasted, text.New("More subtasks would only wait on the same sink.")
	default:
		return report.ScalingUnlikely, text.New("More subtasks add to the sink's load, and help only if its limit is per connection.")
	}
}

func addedNothing(s measure.ScaleUp) text.Text {
	return text.New("Going from {} to {} added no throughput.", text.Exact(s.From), text.Exact(s.To))
}

// shortfall is how many times its present rate the job needs to keep up.
func (f *Findings) shortfall() float64 {
	return max(f.Rates.Input.Value/max(f.Rates.Processing.Value, 1/clock.RateWindow.Seconds()), 1)
}

func (f *Findings) enough(now int, plural string) text.Text {
	if now == 0 || !f.Rates.Input.Known || f.Rates.Processing.Value == 0 {
		return text.New("More " + plural)
	}
	return text.New("Going from {} to {} "+plural, text.Exact(now), text.Exact(max(math.Ceil(float64(now)*f.shortfall()), float64(now+1))))
}

// writesAtItsLimit says that a job which is catching up could go no faster, because of its sink.
func (f *Findings) writesAtItsLimit() bool {
	b := f.Bottleneck
	return b != nil && f.Trend == measure.TrendShrinking && b.Place == threads.InSink && b.Activity == threads.Waiting
}
