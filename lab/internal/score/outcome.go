package score

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model"
)

// Outcome is how whylag and the baseline did on one attempt.
type Outcome struct {
	Attempt
	// Verdict is what check would give: the first that is settled, or else the last. After an onset,
	// only a verdict that names a fault counts as settled.
	Verdict model.Verdict
	// TimeToRight is when the right cause was first shown, counted from the onset if there is one.
	TimeToRight model.Opt[time.Duration]
	// BeganError is how much later than the truth the lag began, by the Report with that Verdict.
	BeganError model.Opt[time.Duration]
	// Flip is the first other cause shown after the right one, on a run with a fault.
	Flip *Slip
	// FalseAlarm is the first alarm on a healthy run, or before the onset.
	FalseAlarm *Slip
	// FalseOK is the first status ok during a fault.
	FalseOK *Slip
	// Helps, Likely and Larger are the first moments with that advice, or with a larger size, where
	// scaling is wasted.
	Helps, Likely, Larger *Slip
	// LossMissed is a moment that took lost records for progress, or a last one that did not show them.
	LossMissed *Slip
	Baseline   Baseline
}

// Slip is a moment that should not have been shown.
type Slip struct {
	At      time.Duration
	Status  model.Status
	Verdict model.Verdict
}

// Judge replays an attempt through the present model. A recording that cannot be read has no right
// verdict, since whylag wrote it.
func Judge(attempt Attempt) Outcome {
	return judgeReplay(attempt, func(sample model.Sample) model.Sample { return sample })
}

func judgeKafkaAlone(attempt Attempt) Outcome {
	attempt.Label, attempt.Flink = *attempt.Label.KafkaAlone, ""
	return judgeReplay(attempt, withoutFlink)
}

func judgeReplay(attempt Attempt, edit func(model.Sample) model.Sample) Outcome {
	moments, err := replay(attempt.recording(), edit)
	outcome := judge(attempt, moments)
	if err != nil {
		outcome.Verdict = noVerdict(err.Error())
	}
	return outcome
}

// noVerdict has a cause that no label has, not even one whose right answer is unknown.
func noVerdict(why string) model.Verdict {
	return model.Verdict{Cause: causeNone, Scaling: model.ScalingUnknown, Summary: model.Text{{String: why}}}
}

const causeNone model.Cause = "none"

func judge(attempt Attempt, moments []moment) Outcome {
	o := Outcome{Attempt: attempt, Verdict: noVerdict("whylag gave no verdict"), Baseline: baseline(moments)}
	before, after := splitAt(moments, attempt.Onset)
	if len(after) > 0 {
		o.judgeCause(after)
	}
	if o.healthy() {
		o.FalseAlarm = firstSlip(moments, moment.alarms)
	} else {
		o.FalseAlarm = firstSlip(before, moment.alarms)
		_, behind := splitAt(moments, attempt.FellBehind)
		o.FalseOK = firstSlip(behind, func(m moment) bool { return m.status == model.StatusOK })
	}
	if o.scalingWasted() {
		o.Helps = firstSlip(moments, func(m moment) bool { return m.verdict.Scaling == model.ScalingHelps })
		o.Likely = firstSlip(moments, func(m moment) bool { return m.verdict.Scaling == model.ScalingLikely })
		o.Larger = firstSlip(moments, func(m moment) bool { return m.larger })
	}
	if o.Label.LosesRecords && len(moments) > 0 {
		o.LossMissed = missedLoss(moments)
	}
	return o
}

// judgeCause takes the moments from the onset on, of which there is at least one.
func (o *Outcome) judgeCause(moments []moment) {
	final := moments[len(moments)-1]
	decides := func(m moment) bool { return m.settled && (!o.watched() || isFault(m.verdict.Cause)) }
	if first := slices.IndexFunc(moments, decides); first >= 0 {
		final = moments[first]
	}
	o.Verdict = final.verdict
	if final.began.Known && !o.LagBegan.IsZero() {
		o.BeganError = model.Some(final.began.Value.Sub(o.LagBegan))
	}

	answer := o.Label.Answer()
	right := slices.IndexFunc(moments, func(m moment) bool { return m.verdict.Cause == answer })
	if right < 0 {
		return
	}
	o.TimeToRight = model.Some(moments[right].at)
	if o.watched() {
		o.TimeToRight = model.Some(moments[right].wall.Sub(o.Onset))
	}
	if !o.healthy() {
		o.Flip = firstSlip(moments[right:], func(m moment) bool { return m.verdict.Cause != answer })
	}
}

func missedLoss(moments []moment) *Slip {
	draining := func(m moment) bool { return m.verdict.Cause == model.CauseDraining || m.drain == model.DrainClosing }
	if slip := firstSlip(moments, draining); slip != nil {
		return slip
	}
	return firstSlip(moments[len(moments)-1:], func(m moment) bool { return m.status != model.StatusCritical || m.lost.Or(0) == 0 })
}

// splitAt puts every moment after the zero time.
func splitAt(moments []moment, at time.Time) (before, after []moment) {
	first := slices.IndexFunc(moments, func(m moment) bool { return !m.wall.Before(at) })
	if first < 0 {
		return moments, nil
	}
	return moments[:first], moments[first:]
}

func firstSlip(moments []moment, wrong func(moment) bool) *Slip {
	for _, m := range moments {
		if wrong(m) {
			return &Slip{m.at, m.status, m.verdict}
		}
	}
	return nil
}

func isFault(cause model.Cause) bool {
	return cause != "" && cause != causeNone && cause != model.CauseHealthy && cause != model.CauseUnknown
}

func advisesScaling(scaling model.Scaling) bool {
	return scaling == model.ScalingHelps || scaling == model.ScalingLikely
}

func (o Outcome) healthy() bool       { return o.Label.Cause == model.CauseHealthy }
func (o Outcome) right() bool         { return o.Verdict.Cause == o.Label.Answer() }
func (o Outcome) watched() bool       { return !o.Onset.IsZero() }
func (o Outcome) scalingWasted() bool { return o.Label.Scaling == model.ScalingWasted }
func (o Outcome) scalingHelps() bool  { return o.Label.Scaling == model.ScalingHelps }

// scalingRight takes likely for helps. Where the truth is hidden, only unknown is right. Where the
// label makes no claim, anything is.
func (o Outcome) scalingRight() bool {
	said := o.Verdict.Scaling
	if o.Label.ScalingHidden {
		return said == model.ScalingUnknown
	}
	if said == model.ScalingUnlikely {
		return o.scalingWasted() // No reading shows that a sink's limit is shared.
	}
	return said == o.Label.Scaling || o.Label.Scaling == model.ScalingUnknown || (o.scalingHelps() && advisesScaling(said))
}

func (o Outcome) alsoRight() bool {
	return !slices.ContainsFunc(o.Label.Also, func(c model.Cause) bool { return !slices.Contains(o.Verdict.Also, c) })
}
