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
		{CauseConsumerSlowed, consumerSlowed},
		{CauseStaticLatency, staticLatency},
		{CauseWatermarkStalled, watermarkStalled},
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
	for _, cause := range sideFindings(f) {
		if cause != verdict.Cause && !slices.Contains(verdict.Also, cause) {
			verdict.Also = append(verdict.Also, cause)
		}
	}
	return verdict, pending
}

// sideFindings are worth knowing, but are no fault by themselves.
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

// holdVerdict gives the verdict to show. steady says that it was found again at this tick.
func (w *watch) holdVerdict(f *facts) (shown Verdict, steady bool) {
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
	shown = w.verdict.value
	// An all-clear ends at once. The fault that ends it must hold to be named.
	if shown.Cause == CauseHealthy && verdict.Cause != CauseHealthy && (verdict.Cause != CauseUnknown || !f.onlyTurning()) {
		shown = f.unconfirmed(verdict)
	}
	for _, sentence := range []Text{f.growthSentence(), f.lossSentence()} {
		if sentence != nil {
			shown.Summary = say("{} {}", shown.Summary, sentence)
		}
	}
	return shown, w.verdict.steady(now) && !pending
}

// unconfirmed stands in for a verdict that has not held yet.
func (f *facts) unconfirmed(verdict Verdict) Verdict {
	if verdict.Cause == CauseUnknown {
		return verdict
	}
	return Verdict{
		Cause: CauseUnknown, Scaling: ScalingUnknown,
		Summary: say("It was keeping up until a moment ago; what has changed is being confirmed."),
		Advice:  say("Whether scaling would help cannot be told yet."),
	}
}

// growthSentence says when lag that is within the SLO will pass it.
func (f *facts) growthSentence() Text {
	if f.trend != trendGrowing || !f.judged || f.overSLO() || f.behind < f.floor()/2 {
		return nil
	}
	if f.waitsForProducer() || (f.absorbed > 0 && !f.lagMatters()) {
		return nil // Such lag is not expected to go on growing.
	}
	growing := sumFlow(f.live)
	if skewed := f.skewedLag(); skewed != nil {
		growing = sumFlow(skewed)
	}
	_, growth := growing.trend()
	if growth.Value <= 0 || growing.input.Value == 0 {
		return nil
	}
	// The time behind grows by the share of the input that is left unread.
	left := seconds((f.settings.SLO - f.behind).Seconds() * growing.input.Value / growth.Value)
	return say("Lag grows by {}, and will pass the SLO in about {}.", perSecond(f.lag.Growth.Value), lasting(left))
}

// judge fills in the verdict, the questions and the status, each as it has held.
func (w *watch) judge(f *facts, report *Report) {
	verdict, steady := w.holdVerdict(f)
	report.Verdict = verdict
	now, age := f.now.elapsed, f.now.since(w.verdict.since)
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

	report.Status = f.status(report.Verdict.Cause, report.Alerts)
	// Lag that grows from nothing is about to matter.
	brewing := f.trend == trendGrowing && !f.lagMatters() && f.behind >= f.floor()/4
	// So is a commit that is awaited for the first time, if it does not come.
	brewing = brewing || (f.paceAssumed && report.Verdict.Cause == CauseHealthy)
	final := f.flink != nil && f.endedJobs != nil && report.Verdict.Cause != CauseUnknown
	report.Settled = w.missing != nil || final || (steady && !brewing && age >= holdTime)
}
