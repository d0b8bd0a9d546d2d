package score

import (
	"slices"
	"time"

	"github.com/whylag/whylag/internal/monitor"
	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/lab/internal/trial"
	"github.com/whylag/whylag/model"
)

// moment is what scoring needs of one Report. Its time is by the samples' clock.
type moment struct {
	at      time.Duration
	settled bool
	verdict model.Verdict
	lag     model.Opt[int64]
	input   model.Opt[float64]
}

func replay(path string) ([]moment, error) {
	var moments []moment
	replayed := monitor.New()
	_, err := recording.ReadFile(path, func(sample model.Sample) error {
		if report := replayed.Apply(sample); report != nil {
			moments = append(moments, moment{sample.Elapsed, report.Settled, report.Verdict, report.Lag.Records, report.Rates.Input})
		}
		return nil
	})
	return moments, err
}

// Outcome is how whylag and the baseline did on one attempt.
type Outcome struct {
	Attempt
	// Verdict is what check would give: the first that is settled, or else the last.
	Verdict model.Verdict
	// TimeToRight is when the right cause was first shown.
	TimeToRight model.Opt[time.Duration]
	// Flip is the first other cause shown after that, on a run with a fault.
	Flip *Slip
	// FalseAlarm is the first fault shown on a healthy run.
	FalseAlarm *Slip
	// Helps and Likely are the first moments with that advice where scaling is wasted.
	Helps, Likely *Slip
	Baseline      Baseline
}

// Slip is a verdict that should not have been shown.
type Slip struct {
	At      time.Duration
	Verdict model.Verdict
}

// Judge replays an attempt through the present model. A recording that cannot be read counts as the
// verdict unknown, since whylag wrote it.
func Judge(attempt Attempt) Outcome {
	moments, err := replay(attempt.recording())
	outcome := judge(attempt.Label, moments)
	outcome.Attempt = attempt
	if err != nil {
		outcome.Verdict = noVerdict(err.Error())
	}
	return outcome
}

func noVerdict(why string) model.Verdict {
	return model.Verdict{Cause: model.CauseUnknown, Scaling: model.ScalingUnknown, Summary: model.Text{{String: why}}}
}

func judge(label trial.Label, moments []moment) Outcome {
	o := Outcome{Attempt: Attempt{Label: label}, Verdict: noVerdict("whylag gave no verdict"), Baseline: baseline(moments)}
	if settled := slices.IndexFunc(moments, func(m moment) bool { return m.settled }); settled >= 0 {
		o.Verdict = moments[settled].verdict
	} else if len(moments) > 0 {
		o.Verdict = moments[len(moments)-1].verdict
	}

	right := slices.IndexFunc(moments, func(m moment) bool { return m.verdict.Cause == label.Cause })
	if right >= 0 {
		o.TimeToRight = model.Some(moments[right].at)
	}
	if o.healthy() {
		o.FalseAlarm = firstSlip(moments, func(v model.Verdict) bool { return isFault(v.Cause) })
	} else if right >= 0 {
		o.Flip = firstSlip(moments[right:], func(v model.Verdict) bool { return v.Cause != label.Cause })
	}
	if o.scalingWasted() {
		o.Helps = firstSlip(moments, func(v model.Verdict) bool { return v.Scaling == model.ScalingHelps })
		o.Likely = firstSlip(moments, func(v model.Verdict) bool { return v.Scaling == model.ScalingLikely })
	}
	return o
}

func firstSlip(moments []moment, wrong func(model.Verdict) bool) *Slip {
	for _, m := range moments {
		if wrong(m.verdict) {
			return &Slip{m.at, m.verdict}
		}
	}
	return nil
}

func isFault(cause model.Cause) bool {
	return cause != "" && cause != model.CauseHealthy && cause != model.CauseUnknown
}

func advisesScaling(scaling model.Scaling) bool {
	return scaling == model.ScalingHelps || scaling == model.ScalingLikely
}

func (o Outcome) healthy() bool       { return o.Label.Cause == model.CauseHealthy }
func (o Outcome) right() bool         { return o.Verdict.Cause == o.Label.Cause }
func (o Outcome) scalingWasted() bool { return o.Label.Scaling == model.ScalingWasted }
func (o Outcome) scalingHelps() bool  { return o.Label.Scaling == model.ScalingHelps }

// scalingRight takes likely for helps. Unknown is right only where the label makes no claim, and
// there anything is.
func (o Outcome) scalingRight() bool {
	said := o.Verdict.Scaling
	return said == o.Label.Scaling || o.Label.Scaling == model.ScalingUnknown || (o.scalingHelps() && advisesScaling(said))
}

func (o Outcome) alsoRight() bool {
	return !slices.ContainsFunc(o.Label.Also, func(c model.Cause) bool { return !slices.Contains(o.Verdict.Also, c) })
}
