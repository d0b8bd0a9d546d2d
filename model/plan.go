package model

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Workload is what a Plan is made from. Amounts are in offsets, and rates in offsets a second.
type Workload struct {
	Backlog, Input float64
	// Replay is what a restart would read again.
	Replay float64
	// Capacity is the most that can be kept up with at the present Parallelism.
	Processing, Capacity Opt[float64]
	// Peak is the highest input that is usual.
	Normal, Peak Opt[float64]
	SLO          time.Duration

	// Parallelism is that of the readers, or of the operator that limits the job. Here and below, 0
	// means unknown.
	Parallelism int
	// Pieces counts what is dealt out whole among them: partitions, or key groups. weights, if given,
	// has the load of each.
	Pieces  int
	weights []float64
	// busiestNow is the share of the work that the busiest reader has now, if that has been seen.
	busiestNow float64
	// Partitions is the ceiling for readers. It is 0 for an operator after a shuffle.
	Partitions     int
	MaxParallelism int
	FreeSlots      Opt[int]
	// CoreCeiling is the most subtasks that would each get a core, where they compute and cores run out.
	CoreCeiling int

	// Scaling says whether a number may be given, and Caveat why not, or what is unchecked. The zero
	// value takes throughput to grow with parallelism.
	Scaling Scaling
	Caveat  Text
}

// Plan is what it takes to drain a backlog by a Target.
type Plan struct {
	Workload Workload
	// Target has its defaults filled in, and Within is the time that is left.
	Target Target
	// Assumed says that the user gave no time, so there is no target to miss.
	Assumed bool
	// Missed says that the user's deadline has passed, and that this is a plan for as long again.
	Missed bool
	// RequiredRate meets the Target without a restart. RecommendedCapacity adds the restart and
	// headroom, by the method of Flink's autoscaler.
	RequiredRate, RecommendedCapacity float64

	// Parallelism meets the Target, or comes as close as the ceilings allow. It is unknown where scaling
	// cannot be shown to help. Advice says which, and Notes what else it takes.
	Parallelism Opt[int]
	Advice      Text
	Notes       []Text

	// What if nothing is done, and if input goes back to normal. At says what scaling would do.
	AsItIs, AtNormal Outcome
	Headroom         Headroom
}

// Outcome is how a drain would go.
type Outcome struct {
	State DrainState
	// ETA is until the backlog is gone, a restart included.
	ETA Opt[time.Duration]
	// Rate is what would be processed, and Left the backlog when the Target's time is up.
	Rate, Left Opt[float64]
	OnTarget   Opt[bool]
}

// Headroom holds capacity against the usual peak. Recovery needs 1.5 to 2 times that.
type Headroom struct {
	Ratio Opt[float64]
	// BurstBehind is how far behind twice the peak would leave the job after Target.Burst.
	BurstBehind Opt[time.Duration]
	BurstHolds  Opt[bool]
	Summary     Text
}

// NewPlan works out a Plan.
func NewPlan(w Workload, target Target) *Plan {
	p := &Plan{Workload: w, Target: target.withDefaults(), Assumed: target.Within <= 0}
	p.Workload.weights = slices.Clone(w.weights)
	slices.SortFunc(p.Workload.weights, func(a, b float64) int { return cmp.Compare(b, a) })
	within, restart := p.Target.Within.Seconds(), p.Target.Restart.Value.Seconds()
	p.RequiredRate = w.Input + p.excess()/within
	p.RecommendedCapacity = (p.excess()+w.Replay+w.Input*restart)/within + w.Input/p.Target.Utilisation

	rate := cmp.Or(w.Processing, w.Capacity)
	p.AsItIs = p.outcome(Some(w.Input), rate, false)
	p.AtNormal = p.outcome(w.Normal, cmp.Or(w.Capacity, w.Processing), false)
	p.Headroom = p.headroom()
	p.size()
	return p
}

func (p *Plan) excess() float64 { return max(p.Workload.Backlog-float64(p.Target.Below), 0) }

// At is the Outcome at another parallelism. It is unknown where scaling cannot be shown to help.
func (p *Plan) At(parallelism int) Outcome {
	w := p.Workload
	if parallelism == w.Parallelism {
		return p.AsItIs
	}
	if parallelism < 1 || !w.scalable() || (parallelism > w.Parallelism && !w.mayGrow()) {
		return Outcome{}
	}
	return p.outcome(Some(w.Input), Some(w.capacityAt(parallelism)), true)
}

func (p *Plan) outcome(input, rate Opt[float64], restarts bool) Outcome {
	if !input.Known || !rate.Known {
		return Outcome{}
	}
	backlog, pause := p.Workload.Backlog, time.Duration(0)
	if restarts {
		pause = p.Target.Restart.Value
		backlog += p.Workload.Replay + input.Value*pause.Seconds()
	}
	gain := rate.Value - input.Value
	left := max(backlog-gain*(p.Target.Within-pause).Seconds(), 0)
	if pause > p.Target.Within {
		left = backlog - input.Value*(pause-p.Target.Within).Seconds()
	}
	o := Outcome{State: DrainNever, Rate: rate, Left: Some(left), OnTarget: Some(math.Floor(left) <= float64(p.Target.Below))}
	switch {
	case backlog == 0 && gain >= 0:
		o.State, o.ETA = DrainCaughtUp, Some(time.Duration(0))
	case gain > 0:
		o.State, o.ETA = DrainClosing, Some(pause+seconds(backlog/gain))
	}
	return o
}

// recoveryHeadroom is the least capacity, in times the peak, with which a job recovers in good time.
const recoveryHeadroom = 1.5

func (p *Plan) headroom() Headroom {
	capacity, peak := p.Workload.Capacity.Value, cmp.Or(p.Workload.Peak, p.Workload.Normal).Value
	if capacity <= 0 || peak <= 0 {
		return Headroom{Summary: say("Not known without the job's capacity and its usual input.")}
	}
	// The last record of the burst waits longest.
	behind := seconds(max(2*peak-capacity, 0) * p.Target.Burst.Seconds() / capacity)
	slo := cmp.Or(p.Workload.SLO, time.Minute)
	h := Headroom{Ratio: Some(capacity / peak), BurstBehind: Some(behind), BurstHolds: Some(behind <= slo && capacity > peak)}
	enough, burst := "short of", say("would leave it {} behind, over the SLO", lasting(behind))
	if h.Ratio.Value >= recoveryHeadroom {
		enough = "enough for"
	}
	if h.BurstHolds.Value {
		burst = say("would hold the SLO")
	} else if behind <= slo {
		burst = say("would never be worked off")
	}
	h.Summary = say("The job can do {}, or {} the usual peak of {}: "+enough+" the {} to {} that recovery needs. Twice that peak for {} {}.",
		perSecond(capacity), times(h.Ratio.Value), perSecond(peak), times(recoveryHeadroom), times(2), lasting(p.Target.Burst), burst)
	if p.Workload.Input > capacity && capacity > peak {
		h.Summary = say("Too little for the present {}. {}", perSecond(p.Workload.Input), h.Summary)
	}
	return h
}
