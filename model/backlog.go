package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
)

// backlogTrack follows one backlog, from when the subject falls behind until it has caught up.
type backlogTrack struct {
	// noticed is when the subject was first seen to be behind. A drain target counts from it.
	noticed Opt[time.Duration]
	// began is when it was last caught up. It is final once settled.
	began   Opt[time.Duration]
	settled bool
	// inputBefore is the input that the consumers kept up with until then.
	inputBefore Opt[float64]
	// fastest is the highest throughput that has been measured, at fastestAt, in this backlog or a recent one.
	fastest   float64
	fastestAt time.Duration

	peak   int64
	peakAt time.Duration
	// provisional says that Flink has been awaited since the backlog was first seen.
	provisional bool
}

func (b *backlogTrack) observe(f *facts) {
	switch {
	case f.drain.State == DrainCaughtUp && f.whole():
		b.restart(f)
	case !b.noticed.Known && f.behind >= f.floor():
		b.noticed = Some(f.now.elapsed)
	}
	f.deadline = b.noticed.Or(f.now.elapsed) + f.settings.Target.withDefaults().Within
	lag, known := f.lag.Records.Get()
	if !b.noticed.Known || !known {
		return
	}
	// Lag by commits is higher than by Flink's positions, and the step between them is no progress.
	if lag >= b.peak || b.provisional {
		b.peak, b.peakAt, b.provisional = lag, f.now.elapsed, f.awaited && (b.provisional || b.peak == 0)
	}
	f.drain.Peak = Some(b.peak)
	switch sawtooth := max(f.cadence.every, rateWindow); {
	case !f.whole() || b.peak == 0:
	case f.trend != trendClosing && f.now.since(b.peakAt) <= sawtooth:
		f.drain.Progress = Some(0.0)
	default:
		f.drain.Progress = Some(1 - float64(lag)/float64(b.peak))
	}
}

// restart forgets the last backlog. The next has already begun if lag is growing.
func (b *backlogTrack) restart(f *facts) {
	began := b.began
	if f.trend != trendGrowing || !began.Known {
		began = Some(f.measuredAt() - f.behind)
	}
	const fastestLasts = 30 * time.Minute
	if f.now.since(b.fastestAt) > fastestLasts {
		b.fastest = 0
	}
	*b = backlogTrack{began: began, settled: true, fastest: b.fastest, fastestAt: b.fastestAt}
}

// measuredAt is the time that the subject's positions are true for: that of the oldest commit or
// Flink refresh among those that have records waiting.
func (f *facts) measuredAt() time.Duration {
	at := f.now.elapsed
	for _, p := range f.live {
		if p.Lag.Value > markerOffsets {
			at = min(at, p.trueAt.Or(p.at))
		}
	}
	return at
}

// date works out when the backlog began and what input was before it, from the history of input.
func (b *backlogTrack) date(f *facts, history []levels.Segment) {
	if !b.noticed.Known && f.trend != trendGrowing {
		return
	}
	if f.trend != trendUnknown && !f.awaited && !f.cycle.Known {
		if rate := f.lastMinute.processing.Value; rate >= b.fastest {
			b.fastest, b.fastestAt = rate, f.now.elapsed
		}
	}
	if !b.settled && f.rebuilt {
		b.estimate(f, history)
	}
	if b.began.Known && !b.inputBefore.Known {
		b.inputBefore = f.inputBefore(history, b.began.Value)
	}
	if b.began.Known && b.noticed.Known {
		f.lag.Began = Some(f.now.wallAt(b.began.Value))
	}
	f.inputBeforeLag, f.fastest = b.inputBefore, b.fastest
}

// estimate dates a backlog that is older than watching. It takes throughput to have been what it
// is now, so it stops once the rates are as exact as they get, before they can change.
func (b *backlogTrack) estimate(f *facts, history []levels.Segment) {
	if spike, ok := f.endedSpike.Get(); ok && f.trend == trendClosing {
		b.began, b.settled = Some(spike.From), true
		return
	}
	if f.trend != trendGrowing || f.awaited || !f.rates.Processing.Known || f.flinkAlone {
		return
	}
	throughput := f.rates.Processing.Value
	all := sumFlow(f.live)
	lag := float64(all.trueLag.Or(all.lag)+f.lag.Lost.Value) + f.lag.Growth.Value*f.now.since(f.measuredAt()).Seconds()
	from, explained := levels.Backlog(history, throughput, lag)
	b.began, b.inputBefore = Opt[time.Duration]{}, f.inputBefore(history, from)
	// The rest of the lag is from a time when they were slower still, or stopped.
	const most = 0.7
	if explained >= most*lag && from > history[0].From {
		b.began = Some(min(from, f.now.elapsed-f.behind))
	}
	b.settled = !f.trendBrief && f.watched >= slowWindow
}

// inputBefore is the level of input over as long before a time as has passed since.
func (f *facts) inputBefore(history []levels.Segment, at time.Duration) Opt[float64] {
	window := max(f.now.since(at), slowWindow)
	if cycle, ok := f.cycle.Get(); ok {
		window = max(window, 4*cycle.Period)
	}
	before := levels.Between(history, at-window, at)
	if levels.Length(before) < seenLevel {
		return Opt[float64]{}
	}
	// A median is proof against a rise that began a little earlier than it is dated, but not against batches.
	mean := levels.Recent(before, window)
	if f.cycle.Known || slices.ContainsFunc(before, func(s levels.Segment) bool { return s.Rate < mean/2 }) {
		return Some(mean)
	}
	// They had caught up by then, so they managed at least the mean of any stretch that ends there.
	// The older the date, the rougher it is, so these end a little before it.
	at -= f.now.since(at) / 5
	level := max(levels.Median(before), levels.Median(levels.Between(history, at-slowWindow, at)))
	for _, long := range []time.Duration{10 * time.Minute, 30 * time.Minute} {
		level = max(level, levels.Recent(levels.Between(history, at-long, at), long))
	}
	return Some(level)
}
