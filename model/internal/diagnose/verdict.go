package diagnose

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// findVerdict gives this tick's verdict. If it is pending, more watching is about to give a better one.
func findVerdict(f *Findings) (verdict report.Verdict, pending bool) {
	var first *finding
	for _, r := range f.rules {
		switch found := f.Of(r.cause); {
		case found == nil:
		case first == nil:
			first, verdict.Cause = found, r.cause
		case r.cause != report.CauseUndersized && r.cause != report.CauseDraining: // Each says that no other fault was found.
			verdict.Also = append(verdict.Also, r.cause)
		}
	}
	if first == nil {
		verdict.Cause, first = report.CauseHealthy, healthy(f)
	}
	if first == nil {
		verdict.Cause = report.CauseUnknown
		first, pending = undecided(f)
	}
	verdict.Summary = first.summary
	verdict.Advice = first.advice
	verdict.Scaling = first.scaling
	verdict.Actions = first.actions
	if f.EndedSpike.Known && verdict.Cause != report.CauseSourceSpike {
		verdict.Also = slices.Insert(verdict.Also, 0, report.CauseSourceSpike)
	}
	for _, cause := range sideFindings(f) {
		if cause != verdict.Cause && !slices.Contains(verdict.Also, cause) {
			verdict.Also = append(verdict.Also, cause)
		}
	}
	return verdict, pending
}

// sideFindings are worth knowing, but are no fault by themselves.
func sideFindings(f *Findings) []report.Cause {
	var found []report.Cause
	if len(f.Creeping) > 0 {
		found = append(found, report.CauseCreeping)
	}
	// Metrics are refreshed every 10 s, and a watermark may stand through a refresh or two.
	if f.WatermarkStuck >= max(f.Settings.SLO, 30*time.Second) && f.Rates.Processing.Value > 0 {
		found = append(found, report.CauseWatermarkStalled)
	}
	if f.IdleReaders() > 0 {
		found = append(found, report.CauseIdleReaders)
	}
	if left, ok := f.Lag.UntilLoss.Get(); f.Lag.Lost.Value > 0 || (ok && f.OverSLO() && left < f.Behind) {
		found = append(found, report.CauseRetentionRisk)
	}
	return found
}

// unconfirmed stands in for a verdict that has not held yet.
func (f *Findings) unconfirmed(verdict report.Verdict) report.Verdict {
	if verdict.Cause == report.CauseUnknown {
		return verdict
	}
	return report.Verdict{
		Cause: report.CauseUnknown, Scaling: report.ScalingUnknown,
		Summary: text.New("It was keeping up until a moment ago; what has changed is being confirmed."),
		Advice:  text.New("Whether scaling would help cannot be told yet."),
	}
}

// growthSentence says when lag that is within the SLO will pass it.
func (f *Findings) growthSentence() text.Text {
	if f.Trend != measure.TrendGrowing || !f.BehindKnown || f.OverSLO() || f.Behind < f.Tolerance()/2 {
		return nil
	}
	if f.WaitsForProducer() || (f.ClearedPeak > 0 && !f.LagMatters()) {
		return nil // Such lag is not expected to go on growing.
	}
	growing := measure.SumFlow(f.Live)
	if skewed := f.Skewed; skewed != nil {
		growing = measure.SumFlow(skewed)
	}
	_, growth := growing.Trend()
	if growth.Value <= 0 || growing.Input.Value == 0 {
		return nil
	}
	// The time behind grows by the share of the input that is left unread.
	left := clock.Seconds((f.Settings.SLO - f.Behind).Seconds() * growing.Input.Value / growth.Value)
	return text.New("Lag grows by {}, and will pass the SLO in about {}.", text.Rate(f.Lag.Growth.Value), text.Duration(left))
}

// lossSentence is empty if nothing has been lost.
func (f *Findings) lossSentence() text.Text {
	switch lost := text.Count(f.Lag.Lost.Value); {
	case f.Lag.Lost.Value == 0:
		return nil
	case f.Lag.LossRate.Known:
		return text.New("{} records were deleted unread, and about {} more are being lost.", lost, text.Rate(f.Lag.LossRate.Value))
	default:
		return text.New("{} records were deleted unread.", lost)
	}
}
