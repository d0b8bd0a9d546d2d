package score

import (
	"slices"
	"time"

	"github.com/whylag/whylag/internal/monitor"
	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/model"
)

// moment is what scoring needs of one Report. Its times are by the samples' clocks.
type moment struct {
	at      time.Duration
	wall    time.Time
	settled bool
	status  model.Status
	verdict model.Verdict
	drain   model.DrainState
	// firing says that an alert fires, and larger that more readers are recommended or planned.
	firing, larger bool
	lag, lost      model.Opt[int64]
	input          model.Opt[float64]
	began          model.Opt[time.Time]
}

func newMoment(sample model.Sample, r *model.Report) moment {
	return moment{
		at: sample.Elapsed, wall: sample.Wall, settled: r.Settled, status: r.Status, verdict: r.Verdict, drain: r.Drain.State,
		firing: slices.ContainsFunc(r.Alerts, func(a model.Alert) bool { return a.State == model.AlertFiring }),
		larger: offersLargerSize(r), lag: r.Lag.Records, lost: r.Lag.Lost, input: r.Rates.Input, began: r.Lag.Began,
	}
}

// offersLargerSize takes a present size that is unknown for 0, since any number then reads as a step up.
func offersLargerSize(r *model.Report) bool {
	if r.Sizing.Recommended.Or(0) > r.Sizing.Current.Or(0) {
		return true
	}
	return r.Plan != nil && r.Plan.Parallelism.Or(0) > r.Plan.Workload.Parallelism
}

func (m moment) alarms() bool {
	return isFault(m.verdict.Cause) || m.status == model.StatusWarn || m.status == model.StatusCritical || m.firing
}

// replay passes each sample through edit on its way to the model.
func replay(path string, edit func(model.Sample) model.Sample) ([]moment, error) {
	var moments []moment
	replayed := monitor.New()
	_, err := recording.ReadFile(path, func(sample model.Sample) error {
		if report := replayed.Apply(edit(sample)); report != nil {
			moments = append(moments, newMoment(sample, report))
		}
		return nil
	})
	return moments, err
}

// withoutFlink leaves what a whylag that was given only the brokers and the group would have had.
// Trials name their group and no job, so the Focus can stay.
func withoutFlink(sample model.Sample) model.Sample {
	sample.JobList, sample.Jobs, sample.Dumps = nil, nil, nil
	if sample.Settings != nil {
		settings := *sample.Settings
		settings.Flink = false
		sample.Settings = &settings
	}
	return sample
}
