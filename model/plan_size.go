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
	for i, weight := range w.weights {
		if all += weight; i < dealt {
			most += weight
		}
	}
	if len(w.weights) != w.Pieces || all <= 0 {
		return float64(dealt) / float64(w.Pieces)
	}
	return most / all
}

func (w Workload) capacityAt(parallelism int) float64 {
	ceiling, _ := w.ceiling()
	return w.Capacity.Value * cmp.Or(w.busiestNow, w.busiestShare(w.Parallelism)) / w.busiestShare(min(parallelism, max(ceiling, w.Parallelism)))
}

// ceiling is the most that can be put to work, and what sets that.
func (w Workload) ceiling() (int, Text) {
	most, reason := w.fixedCeiling()
	if w.CoreCeiling > 0 && w.CoreCeiling < most {
		return w.CoreCeiling, say("the TaskManagers have cores for {} subtasks", exact(w.CoreCeiling))
	}
	return most, reason
}

// outOfCores says that a new subtask would take its CPU from the present ones.
func (w Workload) outOfCores() bool { return w.CoreCeiling > 0 && w.CoreCeiling <= w.Parallelism }

// fixedCeiling is the ceiling that no TaskManager would lift.
func (w Workload) fixedCeiling() (int, Text) {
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

// neededCapacity is the autoscaler's, or more where its headroom does not make up for the restart.
// A deadline that the restart all but uses up would call for any number, and is given up.
func (p *Plan) neededCapacity() float64 {
	w, restart := p.Workload, p.Target.Restart.Value
	backlog := p.excess() + w.Replay + w.Input*restart.Seconds()
	need := backlog/max(p.Target.Within, restart).Seconds() + w.Input/p.Target.Utilisation
	if working := p.Target.Within - restart; working > restart/4 {
		need = max(need, w.Input+backlog/working.Seconds())
	}
	return need
}

// size finds the parallelism that meets the Target.
func (p *Plan) size() {
	w, t := p.Workload, p.Target
	p.Parallelism, p.Notes = Opt[int]{}, nil
	switch {
	case p.AsItIs.OnTarget.Value && p.AsItIs.State != DrainNever:
		p.Parallelism = Opt[int]{w.Parallelism, w.Parallelism > 0}
		p.Advice = say("On course as it is, and a restart would pause the drain.")
		if p.AsItIs.State == DrainCaughtUp {
			p.Advice = say("There is nothing to drain.")
		}
		return
	case !w.mayGrow():
		p.Advice = w.Caveat
		return
	case !w.scalable():
		p.Advice = say("The target takes {}. How many readers that is cannot be told without knowing how many there are now, and what they can do.", perSecond(p.RequiredRate))
		return
	}
	parallelism, enough := w.leastFor(p.neededCapacity())
	_, limit := w.ceiling()
	scaled, restart := p.At(parallelism), lasting(t.Restart.Value)
	switch {
	case parallelism <= w.Parallelism && enough:
		p.Advice = say("The capacity is there, so more would not bring the target closer: look at the reader that is furthest behind.")
		return
	case w.outOfCores():
		p.Advice = say("More subtasks would share the same cores. The target takes {} the CPU: add TaskManagers, or raise their CPU limit.",
			times(p.neededCapacity()/w.Capacity.Value))
		return
	case parallelism <= w.Parallelism || scaled.Rate.Value <= w.Capacity.Value:
		p.Advice = say("More would gain nothing: {}, and the busiest reader sets the pace.", limit)
		return
	case p.AsItIs.State == DrainClosing && scaled.ETA.Value >= p.AsItIs.ETA.Value:
		p.Advice = say("The target will be missed, and a restart of {} would only make it later.", restart)
		return
	}
	p.Parallelism = Some(parallelism)
	change := say("Going from {} to {}", exact(w.Parallelism), exact(parallelism))
	switch eta := lasting(scaled.ETA.Value); {
	case scaled.State != DrainClosing:
		p.Advice = say("{} still does not keep up, and no more can be used: {}.", change, limit)
	case scaled.OnTarget.Value:
		p.Advice = say("{} drains it in about {}, a restart of {} included.", change, eta, restart)
	case enough || t.Within <= t.Restart.Value:
		p.Advice = say("A restart of {} leaves too little time for the target. {} drains it in about {}.", restart, change, eta)
	default:
		p.Advice = say("{} drains it in about {}, and no more can be used: {}.", change, eta, limit)
	}
	if w.Caveat != nil {
		p.Notes = append(p.Notes, w.Caveat)
	}
	if ceiling, _ := w.ceiling(); !enough && ceiling == w.CoreCeiling {
		p.Notes = append(p.Notes, say("The target takes {} the CPU in use now: add TaskManagers for the rest.", times(p.neededCapacity()/w.Capacity.Value)))
	}
	if free, ok := w.FreeSlots.Get(); ok && parallelism-w.Parallelism > free {
		p.Notes = append(p.Notes, say("It takes {} more slots and {} are free: add TaskManagers first.", exact(parallelism-w.Parallelism), exact(free)))
	}
}
