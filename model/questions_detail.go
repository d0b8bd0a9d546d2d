package model

import "github.com/whylag/whylag/model/internal/threads"

// inquiry is one of the four questions: how it is answered, and what is shown when it is opened.
type inquiry struct {
	ask       func(*facts) answer
	threshold Text
	// remedies are the rules whose actions mend a red answer. The first that fits gives them.
	remedies []func(*facts) *finding
	// harmless is what to do about a red answer that no rule takes for a fault.
	harmless Text
	gauge    Gauge
	measure  func(*facts) Opt[float64]
}

func inquiries() [4]inquiry {
	return [4]inquiry{{
		ask:       askSource,
		threshold: say("Input is {} normal or more. A daily peak is normal.", times(spikeRatio)),
		remedies:  []func(*facts) *finding{sourceSpike},
		harmless:  say("Nothing, while the readers keep up. Ask the producers how long it will last."),
		gauge:     Gauge{Label: "input against normal", Kind: SpanRatio, Limit: spikeRatio},
		measure:   (*facts).inputRatio,
	}, {
		ask:       askSink,
		threshold: say("Lag matters, and the operator that limits the job waits in its sink, or on a service that has slowed."),
		remedies:  []func(*facts) *finding{slowSink, slowDependency},
		gauge:     Gauge{Label: "busy share of the sink", Kind: SpanShare, Limit: saturated},
		measure:   func(f *facts) Opt[float64] { return f.busiestSink().Busy },
	}, {
		ask: askSkew,
		threshold: say("Lag that matters sits in one place: a few partitions {} as far behind as the median, or a saturated subtask whose siblings have room.",
			times(skewedAge)),
		remedies: []func(*facts) *finding{stuckPartition, slowBroker, hotPartition, hotKey, slowMember},
		harmless: say("Look at what the partitions that fall behind share: an owner, a broker or a key."),
		gauge:    Gauge{Label: "busiest partition or subtask against the median", Kind: SpanRatio, Limit: hotRecords},
		measure:  (*facts).unevenness,
	}, {
		ask: askResources,
		threshold: say("A TaskManager uses {} of its CPU or spends {} of its time in GC; or lag grows while the tasks are idle.",
			percent(cpuFull), percent(gcHeavy)),
		remedies: []func(*facts) *finding{memoryBound, cpuBound, networkBound},
		harmless: say("Add CPU or heap before input rises: the job has no room left."),
		gauge:    Gauge{Label: "CPU in use on the busiest TaskManager", Kind: SpanShare, Limit: cpuFull},
		measure:  (*facts).cpuShare,
	}}
}

func (q inquiry) answer(f *facts) answer {
	a := q.ask(f)
	if a.Threshold = q.threshold; a.Answer != AnswerRed {
		return a
	}
	for _, remedy := range q.remedies {
		if found := remedy(f); found != nil {
			a.Actions = found.actions
			return a
		}
	}
	if q.harmless != nil {
		a.Actions = []Text{q.harmless}
	}
	return a
}

func (f *facts) inputRatio() Opt[float64] {
	if f.spikeIn != nil {
		return f.spikeIn.inputRatio()
	}
	if normal := f.rates.Normal.Value; f.rates.Input.Known && normal >= 1/rateWindow.Seconds() {
		return Some(f.rates.Input.Value / normal)
	}
	return Opt[float64]{}
}

// busiestSink has no load while the job's is unknown.
func (f *facts) busiestSink() Operator {
	var sink Operator
	if !f.loaded {
		return sink
	}
	for i, v := range f.flink.vertices {
		op := f.job.Operators[i]
		if (f.flink.isLast(v) || f.placeByName(v) == threads.InSink) && (!sink.Busy.Known || op.Busy.Value > sink.Busy.Value) {
			sink = op
		}
	}
	return sink
}

func (f *facts) unevenness() Opt[float64] {
	var ratio Opt[float64]
	if len(f.live) > 0 && f.rates.Input.Value > 0 {
		_, ratio.Value = f.hottest(f.live)
		ratio.Known = true
	}
	if b := f.bottleneck; b != nil && b.othersRecords.Known {
		ratio = Some(max(ratio.Value, b.recordsRatio()))
	}
	return ratio
}

func (f *facts) cpuShare() Opt[float64] {
	var share Opt[float64]
	if !f.loaded {
		return share
	}
	for _, w := range f.job.Workers {
		if w.CoresUsed.Known && w.CoreLimit.Value > 0 {
			share = Some(max(share.Value, w.CoresUsed.Value/w.CoreLimit.Value))
		}
	}
	return share
}
