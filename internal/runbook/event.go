package runbook

import (
	"time"

	"github.com/whylag/whylag/internal/subjects"
	"github.com/whylag/whylag/model"
)

// Kind is what happened.
type Kind string

// The kinds of Event.
const (
	Firing   Kind = "firing"
	Resolved Kind = "resolved"
	// Withdrawn ends an alert that was not seen to resolve, as when its group is deleted.
	Withdrawn Kind = "withdrawn"
	// Resize says that the recommended parallelism is not the present one.
	Resize Kind = "resize"
	// Failed says that the command failed. It never runs the command.
	Failed Kind = "failed"
)

// Event is what a webhook and a command are told. Fields are only ever added, and unknown is null.
type Event struct {
	Schema int `json:"schema"`
	// ID stays the same when a post is tried again.
	ID   string    `json:"id"`
	Kind Kind      `json:"event"`
	Time time.Time `json:"time"`
	// Message is the Event in words, on one line.
	Message string `json:"message"`

	Cluster string            `json:"cluster"`
	Group   model.Opt[string] `json:"group"`
	Job     model.Opt[string] `json:"job"`
	JobID   model.Opt[string] `json:"job_id"`

	Status     string             `json:"status"`
	Cause      model.Cause        `json:"cause"`
	Also       []model.Cause      `json:"also"`
	Scaling    model.Scaling      `json:"scaling"`
	Lag        model.Opt[int64]   `json:"lag_records"`
	Behind     model.Opt[float64] `json:"behind_seconds"`
	Input      model.Opt[float64] `json:"input_rate"`
	Processing model.Opt[float64] `json:"processing_rate"`
	ETA        model.Opt[float64] `json:"eta_seconds"`

	Parallelism model.Opt[int] `json:"parallelism"`
	// Recommended is set in a Resize only, so that no other Event can undo or repeat one.
	Recommended model.Opt[int] `json:"recommended_parallelism"`
	Alert       *Alert         `json:"alert"`

	subject model.Subject
	text    model.Text
	// repeat marks a Resize that was announced before, and has not been carried out.
	repeat bool
	// serial is a Resize's place among those of its subject, from 1.
	serial int
}

// Alert is the course of one alert so far.
type Alert struct {
	Name     model.AlertName `json:"name"`
	Evidence string          `json:"evidence"`
	// Cause is the last fault that was named while it lasted, and Also the findings beside it.
	Cause      model.Opt[model.Cause] `json:"cause"`
	Also       []model.Cause          `json:"also"`
	Began      time.Time              `json:"began"`
	Fired      model.Opt[time.Time]   `json:"fired"`
	Resolved   model.Opt[time.Time]   `json:"resolved"`
	PeakLag    model.Opt[int64]       `json:"peak_lag_records"`
	PeakBehind model.Opt[float64]     `json:"peak_behind_seconds"`
	DrainTime  model.Opt[float64]     `json:"drain_seconds"`
}

func newEvent(kind Kind, report *model.Report, text model.Text) Event {
	name := subjects.Of(report)
	return Event{
		Schema: 1, Kind: kind, Time: report.Time, Message: text.String(), Group: given(name.Group), Job: given(name.Job),
		Status: report.Status.String(), Cause: report.Verdict.Cause, Also: append([]model.Cause{}, report.Verdict.Also...),
		Scaling: report.Verdict.Scaling, Lag: report.Lag.Records, Behind: inSeconds(report.Lag.Behind),
		Input: report.Rates.Input, Processing: report.Rates.Processing, ETA: inSeconds(report.Drain.ETA),
		Parallelism: report.Sizing.Current, JobID: jobID(report), subject: report.Subject, text: text,
	}
}

func jobID(report *model.Report) model.Opt[string] {
	if report.Job == nil {
		return model.Opt[string]{}
	}
	return given(report.Job.ID)
}

func alertEvent(kind Kind, report *model.Report, c *course) Event {
	e := newEvent(kind, report, alertText(kind, report, c))
	e.Alert = &Alert{
		Name: c.Name, Evidence: c.Evidence.String(), Cause: given(c.cause), Also: append([]model.Cause{}, c.also...),
		Began: c.Began, Fired: c.Fired, Resolved: c.Resolved,
		PeakLag: c.PeakLag, PeakBehind: inSeconds(c.PeakBehind), DrainTime: inSeconds(c.DrainTime),
	}
	return e
}

func given[S ~string](text S) model.Opt[S] { return model.Opt[S]{Value: text, Known: text != ""} }

func inSeconds(d model.Opt[time.Duration]) model.Opt[float64] {
	return model.Opt[float64]{Value: d.Value.Round(time.Millisecond).Seconds(), Known: d.Known}
}
