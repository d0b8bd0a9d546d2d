package model

import (
	"cmp"
	"sort"
)

// highestParallelism is Flink's own upper bound.
const highestParallelism = 1 << 15

func (w Workload) scalable() bool { return w.Parallelism > 0 && w.Capacity.Value > 0 }

func (w Workload) mayGrow() bool {
	return w.Scaling == "" || w.Scaling == ScalingHelps || w.Scaling == ScalingLikely
}

// busiestShare is the share of the work that the busiest of some readers gets, if it is dealt the
// heaviest pieces.
func (w Workload) busiestShare(readers int) float64 {
	if w.Pieces <= 0 {
		return 1 / float64(readers)
	}
	dealt := (w.Pieces + readers - 1) / readers
	var most, all float64
	for i, weight := range w.Weights {
		if all += weight; i < dealt {
			most += weight
		}
	}
	if len(w.Weights) != w.Pieces || all <= 0 {
		return float64(dealt) / float64(w.Pieces)
	}
	return most / all
}

func (w Workload) capacityAt(parallelism int) float64 {
	ceiling, _ := w.ceiling()
	return w.Capacity.Value * w.busiestShare(w.Parallelism) / w.busiestShare(min(parallelism, max(ceiling, w.Parallelism)))
}

// ceiling is the most that can be put to work, and what sets that.
func (w Workload) ceiling() (int, Text) {
	if w.Partitions > 0 && w.Partitions <= cmp.Or(w.MaxParallelism, w.Partitions) {
		return w.Partitions, say("there are {} partitions", exact(w.Partitions))
	}
	most := cmp.Or(max(w.MaxParallelism, 0), highestParallelism)
	return most, say("the job's maximum parallelism is {}", exact(most))
}

// leastFor is the lowest parallelism with a capacity. If none has it, it is the lowest that comes closest.
func (w Workload) leastFor(capacity float64) (parallelism int, enough bool) {
	ceiling, _ := w.ceiling()
	best := w.capacityAt(ceiling)
	const rounding = 1e-9
	return 1 + sort.Search(ceiling-1, func(i int) bool { return w.capacityAt(i+1) >= min(capacity, best)*(1-rounding) }), best >= capacity*(1-rounding)
}

// size finds the parallelism that meets the Target.
func (p *Plan) size() {
	w, t := p.Workload, p.Target
	p.Parallelism, p.Scaled, p.Notes = Opt[int]{}, Outcome{}, nil
	working := t.Within - t.Restart.Value
	switch {
	case p.AsItIs.OnTarget.Value && p.AsItIs.State != DrainNever:
		p.Parallelism, p.Scaled = Opt[int]{w.Parallelism, w.Parallelism > 0}, p.AsItIs
		p.Advice = say("On course as it is, and a restart would pause the drain.")
		if p.AsItIs.State == DrainCaughtUp {
			p.Advice = say("There is nothing to drain.")
		}
		return
	case !w.mayGrow():
		p.Advice = w.Caveat
		return
	case !w.scalable():
		p.Advice = say("The target takes {}. A parallelism for it needs the present one and its capacity.", perSecond(p.RequiredRate))
		return
	}
	need := p.RecommendedCapacity
	if working > 0 {
		// The autoscaler's headroom does not always make up for the time that the restart takes.
		need = max(need, w.Input+(p.excess()+w.Replay+w.Input*t.Restart.Value.Seconds())/working.Seconds())
	}
	parallelism, enough := w.leastFor(need)
	_, limit := w.ceiling()
	if parallelism <= w.Parallelism {
		p.Advice = say("More would gain nothing: {}, and the busiest reader sets the pace.", limit)
		if enough {
			p.Advice = say("The capacity is there, so more would not bring the target closer: look at the reader that is furthest behind.")
		}
		return
	}
	p.Parallelism, p.Scaled = Some(parallelism), p.At(parallelism)
	change := say("Going from {} to {}", exact(w.Parallelism), exact(parallelism))
	switch eta := lasting(p.Scaled.ETA.Value); {
	case p.Scaled.OnTarget.Value && p.Scaled.State == DrainClosing:
		p.Advice = say("{} drains it in about {}, a restart of {} included.", change, eta, lasting(t.Restart.Value))
	case working <= 0 && p.Scaled.State == DrainClosing:
		p.Advice = say("A restart of {} alone misses the target. {} drains it in about {}.", lasting(t.Restart.Value), change, eta)
	case p.Scaled.State == DrainClosing:
		p.Advice = say("{} drains it in about {}, and no more can be used: {}.", change, eta, limit)
	default:
		p.Advice = say("{} still does not keep up, and no more can be used: {}.", change, limit)
	}
	if w.Caveat != nil {
		p.Notes = append(p.Notes, w.Caveat)
	}
	if free, ok := w.FreeSlots.Get(); ok && parallelism-w.Parallelism > free {
		p.Notes = append(p.Notes, say("It takes {} more slots and {} are free: add TaskManagers first.", exact(parallelism-w.Parallelism), exact(free)))
	}
}
