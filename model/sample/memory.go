package sample

import (
	"time"

	"github.com/whylag/whylag/model/opt"
)

// Memory is what a Model has concluded and could not read again: its alerts, and what it has
// recommended. It goes out in an Overview, and into the next run in a Sample. Its times are by the
// wall clock, since each run has an elapsed clock of its own.
type Memory struct {
	// Time is that of the tick at which it was made.
	Time     time.Time       `json:"time,omitzero"`
	Subjects []SubjectMemory `json:"subjects,omitempty"`
}

// SubjectMemory is the part of a Memory that is about one subject.
type SubjectMemory struct {
	Subject Subject `json:"subject"`
	// Group and JobID are what the subject had turned out to be.
	Group string `json:"group,omitempty"`
	JobID string `json:"job_id,omitempty"`

	// Alerts are those that are pending or firing.
	Alerts []AlertMemory `json:"alerts,omitempty"`
	// BacklogBegan starts the drain target's time, and DroppedFrom is the normal rate of input that has gone.
	BacklogBegan time.Time        `json:"backlog_began,omitzero"`
	DroppedFrom  opt.Opt[float64] `json:"dropped_from,omitzero"`

	Size SizeMemory `json:"size,omitzero"`
	Step StepMemory `json:"step,omitzero"`
}

// AlertMemory is an Alert that is pending, or firing if it has Fired.
type AlertMemory struct {
	Name     AlertName `json:"name"`
	Evidence string    `json:"evidence,omitempty"`
	Began    time.Time `json:"began"`
	Fired    time.Time `json:"fired,omitzero"`
	// Held is how long its condition has been seen to hold.
	Held       time.Duration          `json:"held,omitempty"`
	PeakAt     time.Time              `json:"peak_at,omitzero"`
	PeakLag    opt.Opt[int64]         `json:"peak_lag,omitzero"`
	PeakBehind opt.Opt[time.Duration] `json:"peak_behind,omitzero"`
}

// SizeMemory is the state of the recommended parallelism. A size of 0 is none. It changes only when
// something is decided, so it can be compared to tell whether a Memory must be saved at once.
type SizeMemory struct {
	// Meant is the size that has lasted, Asked the last change that was recommended, and Standing says
	// that it is recommended still.
	Meant    int  `json:"meant,omitempty"`
	Asked    int  `json:"asked,omitempty"`
	Standing bool `json:"standing,omitempty"`
	// Least is a size that a person raised it to. Overruled says that a person has changed the size in
	// this incident.
	Least     int  `json:"least,omitempty"`
	Overruled bool `json:"overruled,omitempty"`
	// CooldownFrom is the time of the last change.
	CooldownFrom time.Time `json:"cooldown_from,omitzero"`
	// Futile is a step that added no throughput.
	Futile FutileStep `json:"futile,omitzero"`
}

// FutileStep is a rise in parallelism that added nothing to Rate, in offsets a second.
type FutileStep struct {
	From int     `json:"from"`
	To   int     `json:"to"`
	Rate float64 `json:"rate"`
}

// StepMemory is what it takes to judge a step up. Its rates are in offsets a second, as measured while
// the subject could not keep up.
type StepMemory struct {
	Width       int              `json:"width,omitempty"`
	Rate        opt.Opt[float64] `json:"rate,omitzero"`
	WidthBefore int              `json:"width_before,omitempty"`
	RateBefore  float64          `json:"rate_before,omitempty"`
	// Judged says that Rate is wholly that of Width, after a step from WidthBefore.
	Judged bool `json:"judged,omitempty"`
}
