package runbook

import (
	"time"

	"github.com/whylag/whylag/internal/output/subjects"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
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

	Cluster string          `json:"cluster"`
	Group   opt.Opt[string] `json:"group"`
	Job     opt.Opt[string] `json:"job"`
	JobID   opt.Opt[string] `json:"job_id"`

	Status  string         `json:"status"`
	Cause   report.Cause   `json:"cause"`
	Also    []report.Cause `json:"also"`
	Scaling report.Scaling `json:"scaling"`
	Lag     opt.Opt[int64] `json:"lag_records"`
	// UnknownPartitions counts those that Lag leaves out.
	UnknownPartitions int              `json:"unknown_partitions"`
	Behind            opt.Opt[float64] `json:"behind_seconds"`
	Input             opt.Opt[float64] `json:"input_rate"`
	Processing        opt.Opt[float64] `json:"processing_rate"`
	ETA               opt.Opt[float64] `json:"eta_seconds"`

	Parallelism opt.Opt[int] `json:"parallelism"`
	// Recommended is set in a Resize only, so that no other Event can undo or repeat one.
	Recommended opt.Opt[int] `json:"recommended_parallelism"`
	Alert       *Alert       `json:"alert"`

	subject sample.Subject
	text    text.Text
	// repeat marks a Resize that was announced before, and has not been carried out.
	repeat bool
	// serial is a Resize's place among those of its subject, from 1.
	serial int
}

// Alert is the course of one alert so far.
type Alert struct {
	Name     sample.AlertName `json:"name"`
	Evidence string           `json:"evidence"`
	// Cause is the last fault that was named while it lasted, and Also the findings beside it.
	Cause      opt.Opt[report.Cause] `json:"cause"`
	Also       []report.Cause        `json:"also"`
	Began      time.Time             `json:"began"`
	Fired      opt.Opt[time.Time]    `json:"fired"`
	Resolved   opt.Opt[time.Time]    `json:"resolved"`
	PeakLag    opt.Opt[int64]        `json:"peak_lag_records"`
	PeakBehind opt.Opt[float64]      `json:"peak_behind_seconds"`
	DrainTime  opt.Opt[float64]      `json:"drain_seconds"`
}

func newEvent(kind Kind, r *report.Report, text text.Text) Event {
	name := subjects.Of(r)
	return Event{
		Schema: 1, Kind: kind, Time: r.Time, Message: text.String(), Group: given(name.Group), Job: given(name.Job),
		Status: r.Status.String(), Cause: r.Verdict.Cause, Also: append([]report.Cause{}, r.Verdict.Also...),
		Scaling: r.Verdict.Scaling, Lag: r.Lag.Records, UnknownPartitions: r.Lag.UnknownPartitions, Behind: inSeconds(r.Lag.Behind),
		Input: r.Rates.Input, Processing: r.Rates.Processing, ETA: inSeconds(r.Drain.ETA),
		Parallelism: r.Sizing.Current, JobID: jobID(r), subject: r.Subject, text: text,
	}
}

func jobID(r *report.Report) opt.Opt[string] {
	if r.Job == nil {
		return opt.Opt[string]{}
	}
	return given(r.Job.ID)
}

func alertEvent(kind Kind, r *report.Report, c *course) Event {
	e := newEvent(kind, r, alertText(kind, r, c))
	e.Alert = &Alert{
		Name: c.Name, Evidence: c.Evidence.String(), Cause: given(c.cause), Also: append([]report.Cause{}, c.also...),
		Began: c.Began, Fired: c.Fired, Resolved: c.Resolved,
		PeakLag: c.PeakLag, PeakBehind: inSeconds(c.PeakBehind), DrainTime: inSeconds(c.DrainTime),
	}
	return e
}

func given[S ~string](text S) opt.Opt[S] { return opt.Opt[S]{Value: text, Known: text != ""} }

func inSeconds(d opt.Opt[time.Duration]) opt.Opt[float64] {
	return opt.Opt[float64]{Value: d.Value.Round(time.Millisecond).Seconds(), Known: d.Known}
}
