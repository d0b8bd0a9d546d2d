package model

import "math"

// The rules in this file are about consumers whose limit cannot be seen. What tells them apart is
// which side moved when the lag began: input, or throughput.

// keptUpWith is the input that the consumers once kept up with.
func (f *facts) keptUpWith() Opt[float64] {
	if f.inputBeforeLag.Known {
		return f.inputBeforeLag
	}
	return f.rates.Normal
}

// throughputFell says that the consumers do less than they have been shown to. A shortfall that is
// small beside the rise in input is an error of measurement.
func (f *facts) throughputFell() bool {
	processing, before := f.rates.Processing.Value, f.keptUpWith().Value
	tolerated := min(0.07*before, max(0.015*before, 0.15*math.Abs(f.rates.Input.Value-processing)))
	return f.rates.Processing.Known && (before-processing > tolerated || processing < 0.75*f.fastest)
}

// outgrown says that input has risen past a throughput that has not fallen.
func (f *facts) outgrown() bool {
	before, known := f.keptUpWith().Get()
	// Counts vary by about their square root.
	chance := 2 * math.Sqrt(before/rateWindow.Seconds())
	return known && f.rates.Processing.Known && !f.throughputFell() && f.rates.Input.Value > min(before, f.rates.Processing.Value)+chance
}

// limitUnseen says that the consumers fall behind together, and that only Kafka's figures are to be had.
func (f *facts) limitUnseen() bool {
	if !f.notKeepingUp() || f.trend != trendGrowing || f.loaded || f.awaited || f.parkedOnly() || f.rates.Processing.Value == 0 || f.paceAssumed {
		return false
	}
	behind := f.skewedLag()
	return behind == nil || f.overloadedOwners(behind)
}

func consumerSlowed(f *facts) *finding {
	if !f.limitUnseen() || !f.rates.Normal.Known || f.outgrown() || (f.spike && !f.throughputFell()) {
		return nil
	}
	found := &finding{summary: f.slowdown(), actions: []Text{
		say("Look at what the consumers write to or call, at their CPU and GC, and for a broker quota."),
		say("If those have room, add consumers as a test, and see whether throughput rises."),
	}}
	if f.group.members().Value == 0 {
		found.actions = append(found.actions, f.flinkWouldShow())
	} else if !f.settings.Flink {
		found.actions = append(found.actions, say("Take a thread dump of a consumer. For a Flink job, --flink shows its limit."))
	}
	found.scaling, found.advice = f.scalingByBottleneck()
	return found
}

func (f *facts) slowdown() Text {
	input, processing := perSecond(f.rates.Input.Value), perSecond(f.rates.Processing.Value)
	began, dated := f.lag.Began.Get()
	switch {
	case !dated:
		return say("The consumers do only {} of an input of {}, and a rise in input does not explain it.", processing, input)
	case f.now.wall.Sub(began) <= f.watched:
		return say("The consumers have slowed since {}: they do {} of an input of {}.", clock(began), processing, input)
	default:
		return say("The consumers have slowed since about {}, unless they started then: they do {} of an input of {}.", clock(began), processing, input)
	}
}

func (f *facts) flinkWouldShow() Text {
	if f.settings.Flink {
		return say("Mend the connection to Flink, or name the job with --job.")
	}
	return say("Pass --flink URL if this is a Flink job.")
}

// scalingUnseen is the advice where the consumers' limit cannot be seen.
func (f *facts) scalingUnseen(readers int) (Scaling, Text) {
	// Consumers that work a backlog off do more than their input, so they have not slowed.
	gaining := f.trend == trendClosing && !f.throughputFell()
	switch {
	case f.outgrown(), gaining:
		return ScalingLikely, say("{} would likely stop the growth; the sink and resources are unchecked.", f.enough(readers, "readers"))
	case f.trend == trendGrowing && f.keptUpWith().Known:
		return ScalingUnknown, say("Kafka cannot show why they are slower. If they share a database or a quota, more of them only add load.")
	default:
		return ScalingUnknown, say("Kafka cannot show what limits the consumers.")
	}
}
