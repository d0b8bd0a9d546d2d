package model

import (
	"slices"
)

// finding is what one rule makes of the facts. A rule that does not fit gives nil.
type finding struct {
	summary, advice Text
	scaling         Scaling
	actions         []Text
}

// rule is the test for one cause.
type rule struct {
	cause Cause
	find  func(*facts) *finding
}

// causeRules are tried in this order. The first that fits is the cause, and the rest go under Also.
func causeRules() []rule {
	return []rule{
		{CauseRestarting, restarting},
		{CauseRebalancing, rebalancing},
		{CauseNoConsumer, noConsumer},
		{CauseOpenTransaction, openTransaction},
		{CauseStuckPartition, stuckPartition},
		{CauseDraining, draining},
		{CauseSlowBroker, slowBroker},
		{CauseHotPartition, hotPartition},
		{CauseHotKey, hotKey},
		{CauseSlowMember, slowMember},
		{CauseSourceSpike, sourceSpike},
		{CauseMemoryBound, memoryBound},
		{CauseCPUBound, cpuBound},
		{CauseSlowSink, slowSink},
		{CauseSlowDependency, slowDependency},
		{CauseNetworkBound, networkBound},
		{CauseSlowCheckpoints, slowCheckpoints},
		{CauseUndersized, undersized},
		{CauseStaticLatency, staticLatency},
		{CauseSourceDrop, sourceDrop},
	}
}

// diagnose gives this tick's verdict. If it is pending, more watching is about to give a better one.
func diagnose(f *facts) (verdict Verdict, pending bool) {
	var first *finding
	for _, r := range causeRules() {
		switch found := r.find(f); {
		case found == nil:
		case first == nil:
			first, verdict.Cause = found, r.cause
		case r.cause != CauseUndersized && r.cause != CauseDraining: // Each says that no other fault was found.
			verdict.Also = append(verdict.Also, r.cause)
		}
	}
	if first == nil {
		verdict.Cause, first = CauseHealthy, healthy(f)
	}
	if first == nil {
		verdict.Cause = CauseUnknown
		first, pending = undecided(f)
	}
	verdict.Summary, verdict.Advice, verdict.Scaling, verdict.Actions = first.summary, first.advice, first.scaling, first.actions
	if f.endedSpike.Known && verdict.Cause != CauseSourceSpike {
		verdict.Also = slices.Insert(verdict.Also, 0, CauseSourceSpike)
	}
	verdict.Also = append(verdict.Also, sideFindings(f)...)
	return verdict, pending
}

// sideFindings are never the cause.
func sideFindings(f *facts) []Cause {
	var found []Cause
	if len(f.creeping) > 0 {
		found = append(found, CauseCreeping)
	}
	if f.watermarkStuck >= max(f.settings.SLO, 3*defaultRefresh) && f.rates.Processing.Value > 0 {
		found = append(found, CauseWatermarkStalled)
	}
	if f.idleReaders() > 0 {
		found = append(found, CauseIdleReaders)
	}
	if left, ok := f.lag.UntilLoss.Get(); f.lag.Lost.Value > 0 || (ok && f.overSLO() && left < f.behind) {
		found = append(found, CauseRetentionRisk)
	}
	return found
}

// judge fills in the verdict, the questions and the status, each as it has held.
func (w *watch) judge(f *facts, report *Report) {
	now, before := f.now.elapsed, w.verdict.value.Cause
	verdict, pending := diagnose(f)
	key := string(verdict.Cause) + " " + string(verdict.Scaling)
	switch {
	case verdict.Cause == CauseUnknown && (pending || f.blind() || f.flink.halted()):
		key = ""
	case verdict.Cause == CauseDraining, verdict.Cause == CauseHealthy:
		key = "no fault" // A short drain must not start the hold on a fault's end afresh.
	}
	w.verdict.offer(verdict, key, pending, now)
	if after := w.verdict.value.Cause; after != before && w.verdict.key != "" {
		w.changes.add(now, EventVerdict, say("verdict: "+string(after)))
	}
	report.Verdict = w.verdict.value

	steady, age := w.verdict.steady(now) && !pending, now-w.verdict.since
	shown := [...]*Question{&report.Questions.Source, &report.Questions.Sink, &report.Questions.Skew, &report.Questions.Resources}
	for i, q := range inquiries() {
		a, key := q.answer(f), ""
		if a.Answer != AnswerUnknown {
			key = a.Answer.String()
		}
		if w.verdict.since == now && !a.pending {
			w.questions[i] = held[Question]{} // A new verdict has held already, and they must agree with it.
		}
		w.questions[i].offer(a.Question, key, a.pending, now)
		// Some faults leave a question open for as long as they last.
		answered := (w.questions[i].steady(now) && !a.pending) || age >= 2*holdTime
		*shown[i], steady = w.questions[i].value, steady && answered
		q.gauge.Trend = w.gauges[i].add(q.measure(f), now)
		shown[i].Gauge = q.gauge
	}

	report.Status = status(f, report.Verdict.Cause)
	// Lag that grows from nothing is about to matter.
	brewing := f.trend == trendGrowing && !f.lagMatters() && f.behind >= f.floor()/4
	final := f.flink != nil && jobEnded(f.flink.state) && report.Verdict.Cause != CauseUnknown
	report.Settled = w.missing != nil || final || (steady && !brewing && age >= holdTime)
}

// blind says that no current figure of lag can be had.
func (f *facts) blind() bool { return len(f.live) == 0 && !f.lag.Records.Known && !f.pendingFrozen }

// latencyUnmeasured says that a latency SLO was given, and cannot be checked although records flow.
func (f *facts) latencyUnmeasured() bool {
	return f.settings.LatencySLO > 0 && f.rates.Input.Value > 0 && !f.awaited && (f.job == nil || !f.job.LatencyP95.Known)
}

func status(f *facts, cause Cause) Status {
	var overdue, late bool
	if f.job != nil {
		overdue = f.job.Checkpoints.Overdue
		late = f.settings.LatencySLO > 0 && f.job.LatencyP95.Value > f.settings.LatencySLO
	}
	switch {
	case f.overSLO() || f.losing || overdue || late:
		return StatusCritical
	case cause == CauseUnknown, !f.judged && cause == CauseHealthy, f.blind():
		return StatusUnknown
	case cause != CauseHealthy || f.latencyUnmeasured() || f.lag.UnknownPartitions > 0 || f.lag.Lost.Value > 0:
		return StatusWarn
	default:
		return StatusOK
	}
}
