package model

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/stats"
	"github.com/whylag/whylag/model/internal/threads"
)

// rebalancePause is what a change in the number of a group's members is taken to cost.
const rebalancePause = 30 * time.Second

// plan is nil while lag or input is unknown. The verdict is the one on show, so that the two agree.
func (f *facts) plan(verdict Verdict) *Plan {
	if !f.lag.Records.Known || !f.rates.Input.Known {
		return nil
	}
	target := f.settings.Target
	// A deadline that has passed, or that nobody set, leaves a whole new stretch to plan for.
	if left := f.deadline - f.now.elapsed; target.Within > 0 && left > 0 {
		target.Within = left
	}
	if f.job == nil && f.group != nil && f.group.members().Value > 0 {
		target.Restart = cmp.Or(target.Restart, Some(rebalancePause))
	}
	w := f.workload(target.withDefaults().Within)
	w.Scaling, w.Caveat = f.scalingForPlan(verdict)
	p := NewPlan(w, target)
	p.Missed = !p.Assumed && f.deadline <= f.now.elapsed && !f.drain.Done

	// Totals would let a fast owner's spare speed help a slow one.
	p.AsItIs = Outcome{State: f.drain.State, ETA: f.drain.ETA, Rate: f.rates.Processing, Left: f.lagIn(p.Target.Within)}
	p.AsItIs.OnTarget = Opt[bool]{p.AsItIs.Left.Known && p.AsItIs.Left.Value <= float64(p.Target.Below), p.AsItIs.Left.Known}
	switch {
	case f.drain.State == DrainCaughtUp, f.rates.Normal.Known && !differs(f.rates.Input.Value, f.rates.Normal.Value):
		p.AtNormal = p.AsItIs
	case len(f.stuck()) > 0 || f.skewedLag() != nil || f.parkedOnly() || noConsumer(f) != nil:
		p.AtNormal = Outcome{} // Lag that sits in one place does not go with the total's spare speed.
	}
	p.size()
	if p.Parallelism.Value > w.Parallelism {
		if f.loaded && len(f.job.Operators) > 1 {
			p.Notes = slices.Insert(p.Notes, 0, say("That is the parallelism of {}.", named(f.job.Operators[f.limitingOperator()].Name)))
		}
		p.Notes = append(p.Notes, f.nextLimits(p.RequiredRate)...)
	}
	return p
}

func (f *facts) scalingForPlan(verdict Verdict) (Scaling, Text) {
	scaling, reason := verdict.Scaling, verdict.Advice
	if (scaling == ScalingNotNeeded || verdict.Cause == CauseDraining) && f.behind >= f.floor() {
		scaling, reason = f.scalingByBottleneck()
	}
	switch b := f.bottleneck; {
	case scaling == ScalingHelps && b != nil && b.starved():
		return scaling, say("The CPU must grow in step: more subtasks on the same cores gain nothing.")
	case scaling == ScalingHelps:
		return scaling, nil
	case scaling == ScalingLikely && b != nil:
		return scaling, say("This holds only if what {} calls has room.", named(b.op.Name))
	case scaling == ScalingLikely:
		return scaling, say("This holds only if the sink and the readers' resources have room, which Kafka cannot show.")
	case scaling == ScalingWasted:
		return scaling, say("Scaling is wasted. {}", reason)
	case scaling == ScalingUnlikely:
		return scaling, say("Scaling is unlikely to help. {}", reason)
	default:
		return scaling, reason
	}
}

// nextLimits names a sink that would be saturated first, if its limit is shared by its subtasks.
func (f *facts) nextLimits(rate float64) []Text {
	sink := f.busiestSink()
	if sink.Bottleneck || sink.Busy.Value*rate <= f.rates.Processing.Value {
		return nil
	}
	return []Text{say("{} is {} busy now, so what it writes to must take more as well.", named(sink.Name), percent(sink.Busy.Value))}
}

func (f *facts) workload(within time.Duration) Workload {
	w := Workload{
		Backlog: float64(f.lag.Records.Value), Replay: float64(f.lag.Replay.Value), Input: f.rates.Input.Value,
		Processing: f.rates.Processing, Capacity: f.rates.Capacity, Normal: f.rates.Normal, Peak: f.usualPeak(), SLO: f.settings.SLO,
	}
	if f.drain.State == DrainCaughtUp {
		w.Backlog = 0 // What is left is the sawtooth.
	}
	w.Parallelism, _ = f.readers()
	// A reader that is behind works flat out, so its rate is its capacity.
	var flatOut []float64
	for _, o := range f.owners {
		if o.lagging && o.known && o.processing.Value > 0 {
			flatOut = append(flatOut, o.processing.Value)
		}
	}
	if f.loaded {
		i := f.limitingOperator()
		v := f.flink.vertices[i]
		w.Parallelism, w.MaxParallelism, w.FreeSlots = v.Parallelism, v.MaxParallelism, f.flink.freeSlots
		w.CoreCeiling = f.coreCeiling()
		if w.FreeSlots.Known {
			w.FreeSlots.Value += f.width() - v.Parallelism // Subtasks of different operators share a slot.
		}
		if f.flink.shuffledInto(v) {
			if v.keyed() {
				w.Pieces = v.MaxParallelism
			}
			return w
		}
	}
	w.weights, w.busiestNow = f.weights(within)
	w.Pieces, w.Partitions = len(w.weights), f.partitionsInUse()
	if len(flatOut) > 0 && w.busiestNow > 0 && (!f.loaded || f.bottleneck != nil) && len(f.partitionsOfLimit()) == len(f.live) {
		w.Capacity = Some(stats.Median(flatOut) / w.busiestNow)
	}
	return w
}

// weights is the rate that each piece takes to drain in time, and the share of the busiest owner.
func (f *facts) weights(within time.Duration) (weights []float64, busiestShare float64) {
	byPiece, byOwner := map[partitionID]float64{}, map[string]float64{}
	var total float64
	byNumber := f.dealtByNumber()
	for _, p := range f.partitionsOfLimit() {
		weight, piece := p.Input.Value+float64(p.Lag.Value)/within.Seconds(), p.id()
		if byNumber {
			piece.topic = ""
		}
		byPiece[piece], byOwner[p.Owner], total = byPiece[piece]+weight, byOwner[p.Owner]+weight, total+weight
	}
	if _, unowned := byOwner[""]; !unowned && total > 0 {
		busiestShare = slices.Max(slices.Collect(maps.Values(byOwner))) / total
	}
	return slices.Sorted(maps.Values(byPiece)), busiestShare
}

// limitingOperator is the place of the bottleneck, or else of the operator that would become it.
func (f *facts) limitingOperator() int {
	chosen := 0
	for i, op := range f.job.Operators {
		if op.Bottleneck {
			return i
		}
		if op.hottest().Busy.Value > f.job.Operators[chosen].hottest().Busy.Value {
			chosen = i
		}
	}
	return chosen
}

// usualPeak is the highest input of the last day that lasted, leaving out the spike of this incident.
func (f *facts) usualPeak() Opt[float64] {
	const lasted = 5 * time.Minute
	peak, until := f.rates.Normal, f.now.elapsed
	if onset, ok := f.rates.Onset.Get(); ok && f.spike {
		until = f.now.elapsedAt(onset.UnixMilli())
	} else if spike, ok := f.endedSpike.Get(); ok {
		until = spike.From
	}
	for _, s := range f.past {
		if peak.Known && f.basis != normalGiven && s.To <= until && s.Length() >= lasted {
			peak.Value = max(peak.Value, s.Rate)
		}
	}
	return peak
}

// writesAtItsLimit says that a job which is catching up could go no faster, because of its sink.
func (f *facts) writesAtItsLimit() bool {
	b := f.bottleneck
	return b != nil && f.trend == trendClosing && b.place == threads.InSink && b.activity == threads.Waiting
}
