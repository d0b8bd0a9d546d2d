package model

import (
	"math"
	"slices"
	"sort"
	"time"
)

// queue is a backlog that is worked off by itself: spare speed elsewhere does not help it.
type queue struct {
	flow
	// age is the time since its lag was read.
	age time.Duration
	// swing is how far batches of input move that lag.
	swing float64
}

// queues has one for each owner that is behind. Sources that share a bottleneck take turns, and each
// that finishes leaves its share to the rest, so they make one.
func (f *facts) queues() []queue {
	of := func(fl flow, partitions []*partitionFacts) queue {
		q := queue{flow: fl}
		for _, p := range partitions {
			q.age, q.swing = max(q.age, f.now.since(p.trueAt.Or(p.at))), q.swing+p.swing
		}
		return q
	}
	if f.heldUpDownstream() && !f.bottleneck.uneven() {
		return []queue{of(sumFlow(f.live), f.live)}
	}
	var queues []queue
	for _, owner := range f.owners {
		if owner.lagging || slices.ContainsFunc(owner.partitions, (*partitionFacts).parked) {
			queues = append(queues, of(owner.flow, owner.partitions))
		}
	}
	if queues == nil && f.trend == trendGrowing {
		return []queue{of(sumFlow(f.live), f.live)} // It has only begun to fall behind.
	}
	return queues
}

// pace is how fast a closing queue shrinks, with the least and the most that its windows allow.
// The long window is the most exact, for as long as the pace has not changed.
func (q queue) pace() (slowest, middle, fastest float64) {
	_, rate := q.trend()
	usual, slow := q.growth[1], q.growth[2]
	middle, doubt := -rate.Value, min(usual.noise, -rate.Value/2)
	if slow.rate.Value < -slow.noise && math.Abs(slow.rate.Value-usual.rate.Value) <= usual.noise {
		middle, doubt = -slow.rate.Value, slow.noise
	}
	// Input that is steady now will not stay quite so.
	doubt = max(doubt, min(q.input.Value/20, middle/2), middle/20)
	return middle - doubt, middle, middle + doubt
}

// emptyIn counts from the last commits, so that it has no sawtooth.
func (q queue) emptyIn(pace float64) time.Duration {
	return max(seconds(float64(q.trueLag.Or(q.lag))/pace)-q.age, time.Second)
}

// findDrain speaks for the partitions that the totals leave out as well.
func (f *facts) findDrain() Drain {
	switch drain := f.drainOfLive(); {
	case slices.ContainsFunc(f.partitions, func(p *partitionFacts) bool { return p.unread && (p.State != PartitionLive || p.Lag.Value > p.markers) }),
		stuckPartition(f) != nil:
		return Drain{State: DrainNever}
	case drain.State != DrainNever && slices.ContainsFunc(f.partitions, (*partitionFacts).lapsed):
		return Drain{}
	default:
		return drain
	}
}

// drainOfLive goes by the queue that empties last.
func (f *facts) drainOfLive() Drain {
	if f.caughtUp() {
		if f.trend == trendGrowing && f.behind >= f.floor()/2 {
			return Drain{State: DrainNever}
		}
		return Drain{State: DrainCaughtUp, ETA: Some(time.Duration(0))}
	}
	drain := Drain{Rough: f.lag.AtMost}
	unsure := false
	for _, q := range f.queues() {
		switch direction, _ := q.trend(); direction {
		case trendClosing:
			slowest, middle, fastest := q.pace()
			drain.State = DrainClosing
			drain.ETA = Some(max(drain.ETA.Value, q.emptyIn(middle)))
			drain.Earliest = Some(max(drain.Earliest.Value, q.emptyIn(fastest)-seconds(q.swing/fastest)))
			drain.Latest = Some(max(drain.Latest.Value, q.emptyIn(slowest)+seconds(q.swing/slowest)))
		case trendUnknown:
			unsure = true
		case trendLevel, trendGrowing:
			return Drain{State: DrainNever}
		}
	}
	switch {
	case unsure && f.trend == trendGrowing:
		return Drain{State: DrainNever}
	case unsure:
		return Drain{}
	default:
		return drain
	}
}

// lagIn is the lag after some time at the present pace.
func (f *facts) lagIn(d time.Duration) Opt[float64] {
	switch {
	case f.drain.State == DrainCaughtUp:
		return Some(0.0)
	case f.drain.State == DrainUnknown || !f.lag.Growth.Known:
		return Opt[float64]{}
	case f.flinkAlone:
		return Some(max(float64(f.lag.Records.Value)+f.lag.Growth.Value*d.Seconds(), 0))
	}
	var left float64
	for _, p := range f.partitions {
		if p.unread && p.State != PartitionLive {
			left += float64(p.End.Value-p.Start.Value) + p.Input.Value*d.Seconds()
		}
	}
	for _, q := range f.queues() {
		direction, growth := q.trend()
		if direction == trendClosing {
			_, pace, _ := q.pace()
			growth.Value = -pace
		}
		left += max(float64(q.trueLag.Or(q.lag))+growth.Value*(d+q.age).Seconds(), 0)
	}
	return Some(left)
}

// onCourse says whether lag will be down to the user's target by its deadline.
func (f *facts) onCourse() Opt[bool] {
	left := f.lagIn(max(f.deadline-f.now.elapsed, 0))
	return Opt[bool]{left.Known && left.Value <= float64(f.settings.Target.Below), left.Known}
}

// warnOfDailyPeak looks a day back, at the hours that the drain will take, for input that would stop it.
func (f *facts) warnOfDailyPeak() {
	if f.drain.State != DrainClosing {
		return
	}
	stops := f.rates.Input.Value + (f.rates.Processing.Value-f.rates.Input.Value)/2
	from := sort.Search(len(f.past), func(i int) bool { return f.past[i].To+day > f.now.elapsed })
	for _, s := range f.past[from:] {
		if s.From+day < f.now.elapsed+f.drain.ETA.Value && s.Rate > stops && s.From+day > f.now.elapsed {
			f.drain.Warning = say("The daily peak comes first: a day ago input was {} from about {}, and the job does {}.",
				perSecond(s.Rate), clock(f.now.wallAt(s.From+day)), perSecond(f.rates.Processing.Value))
			return
		}
	}
}
