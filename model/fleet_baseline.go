package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
)

// Rebuilding a subject's past input takes about a hundred look-ups for each partition, which is too
// many for every line of a large fleet. A line that keeps up needs it only if its input may have
// dropped. So a few look-ups in one partition of each topic find the highest level that it has had,
// and only a line that is far under that level is given a turn at being diagnosed.

const (
	// doubtfulShare is above dropShare, since the level that it is a share of is rough.
	doubtfulShare = 0.3
	// highestWait is how long a line waits for those look-ups, which a sick cluster may never answer.
	highestWait = time.Minute
	// A diagnosis stands for recheckAfter while input is far under normal, and else for recheckIdleAfter.
	recheckAfter, recheckIdleAfter = 10 * time.Minute, time.Hour
)

// baseline is what a line knows of its past input while it is not diagnosed.
type baseline struct {
	// seen is the mean input while it was listed, weighted towards the last hour.
	seen levels.Segment
	// checkedAt is the last tick at which it was diagnosed. input and normal are as they were then.
	checkedAt Opt[time.Duration]
	input     float64
	normal    Opt[float64]
	basis     normalBasis
}

// farUnder says that input is low enough against a level that it may have dropped.
func (f *facts) farUnder(level float64) bool {
	input := f.rates.Input
	return input.Known && input.Value < doubtfulShare*level && differs(input.Value, level)
}

// inDoubt says that only the past can tell whether the line's input has dropped.
func (b *baseline) inDoubt(f *facts) bool {
	if b.checkedAt.Known {
		return f.farUnder(max(b.input, b.seen.Rate))
	}
	highest, known := f.highestInput()
	return f.farUnder(max(highest, b.seen.Rate)) || (!known && f.listedFor < highestWait)
}

// wantsTurn says that the line's status may depend on a past that it has not read, or not lately.
func (b *baseline) wantsTurn(f *facts) bool {
	highest, _ := f.highestInput()
	pressed := (f.behind >= f.floor() || (f.trend == trendGrowing && f.behind >= f.floor()/4)) && !f.critical()
	switch age := f.now.since(b.checkedAt.Value); {
	case !b.checkedAt.Known:
		return pressed || f.farUnder(max(highest, b.seen.Rate))
	case pressed || f.farUnder(b.normal.Value):
		return age > recheckAfter || b.inDoubt(f)
	default:
		return (age > recheckIdleAfter && f.farUnder(highest)) || b.inDoubt(f)
	}
}

// remember takes the facts of a line that is diagnosed.
func (b *baseline) remember(f *facts) {
	if f.rebuilt && f.rates.Input.Known {
		b.checkedAt, b.input, b.normal, b.basis = Some(f.now.elapsed), f.rates.Input.Value, f.rates.Normal, f.basis
	}
}

// recall stands in for weighInput in a line that is not diagnosed.
func (b *baseline) recall(f *facts, w *watch) {
	input, known := f.rates.Input.Get()
	f.rebuilt, f.pastAwaited = b.checkedAt.Known, b.inDoubt(f)
	f.rates.Normal, f.basis = b.normal, b.basis
	if f.settings.NormalRate.Known {
		f.rates.Normal, f.basis, f.rebuilt, f.pastAwaited = f.settings.NormalRate, normalGiven, true, false
		w.droppedFrom = Opt[float64]{f.settings.NormalRate.Value, differs(input, f.settings.NormalRate.Value)}
	}
	if !known || f.lag.UnknownPartitions > 0 {
		return
	}
	if w.droppedFrom.Known && input >= dropShare*w.droppedFrom.Value {
		w.droppedFrom = Opt[float64]{}
	}
	f.dropped = w.droppedFrom.Known
	f.spike = f.rates.Normal.Known && differs(input, f.rates.Normal.Value) && input >= spikeRatio*f.rates.Normal.Value
	w.backlog.date(f, nil)
	switch {
	case b.seen == (levels.Segment{}):
		b.seen = levels.Segment{From: f.now.elapsed, To: f.now.elapsed, Rate: input}
	case !f.farUnder(b.seen.Rate) && f.now.elapsed > b.seen.To:
		weight := float64(f.now.since(b.seen.To)) / float64(min(f.now.since(b.seen.From), time.Hour))
		b.seen.Rate += (input - b.seen.Rate) * min(weight, 1)
		b.seen.To = f.now.elapsed
	}
}

// highestInput sums the highest levels of the subject's topics, as far as they are known.
func (f *facts) highestInput() (rate float64, allKnown bool) {
	allKnown = true
	for _, t := range f.topics {
		rate += t.past.highest.Value
		allKnown = allKnown && (t.past.highest.Known || f.settings.NoBackfill || !t.holdsRecords())
	}
	return rate, allKnown
}

// holdsRecords is true too while the log starts have not been read.
func (t *topic) holdsRecords() bool {
	return t.failure == nil && slices.ContainsFunc(t.logs, func(l *partitionLog) bool { return l.length() > 0 })
}

func (l *partitionLog) length() int64 {
	start, _ := l.starts.Last()
	end, _ := l.ends.Last()
	return end.Value - start.Value
}

// longestLog is the partition that stands for its topic.
func (t *topic) longestLog() *partitionLog {
	if t.past.sampled == nil {
		t.past.sampled = slices.MaxFunc(t.logs, func(a, b *partitionLog) int { return cmp.Compare(a.length(), b.length()) })
	}
	return t.past.sampled
}

// findHighest sets the topic's highest level once the times, from new to old, have been looked up.
func (t *topic) findHighest(times []int64, now moment) {
	if t.past.highest.Known || !t.surveyed() || !t.holdsRecords() {
		return
	}
	l := t.longestLog()
	newer, _ := l.ends.Last()
	offset, until, highest := newer.Value, now.millisAt(newer.At), 0.0
	for _, millis := range times {
		mark, asked := l.index.At(millis)
		if millis < t.horizon(now) || (!asked && l.lookupFailure != nil) {
			break
		}
		if !asked {
			return
		}
		// The log may begin after the time that was asked.
		span := max(until-mark.Stamp, time.Minute.Milliseconds())
		highest = max(highest, float64(offset-mark.Offset)*1000/float64(span))
		offset, until = mark.Offset, millis
	}
	var length int64
	for _, each := range t.logs {
		length += each.length()
	}
	t.past.highest = Some(highest * float64(length) / float64(max(l.length(), 1)))
}

// askForHighest adds the look-ups that findHighest waits for.
func (p *lookupPlan) askForHighest(topics []*topic, times []int64) {
	for _, millis := range times {
		var round []Lookup
		for _, t := range topics {
			l := t.past.sampled
			if _, asked := l.index.At(millis); !asked && millis >= t.horizon(p.now) && p.usable(l) {
				round = append(round, Lookup{Topic: t.name, Partition: l.layout.Partition, Millis: millis})
			}
		}
		p.add(round)
	}
}
