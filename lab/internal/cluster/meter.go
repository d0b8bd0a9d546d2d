package cluster

import (
	"context"
	"errors"
	"time"
)

// Activity is what a job did between two refreshes of Flink's metrics.
type Activity struct {
	// Vertices are in Flink's order: sources first, the sink last.
	Vertices []Vertex
	// Cores is the CPU that the TaskManager used, and GC the share of time that it spent collecting.
	Cores, GC float64
}

// Vertex is the activity of one task's subtasks.
type Vertex struct {
	Name     string
	Subtasks []Subtask
}

// Subtask holds shares of time from 0 to 1, and the records read a second. Flink 1.20 counts no
// records for a source.
type Subtask struct{ Busy, BackPressured, Rate float64 }

// Mean averages the subtasks.
func (v Vertex) Mean() Subtask {
	var mean Subtask
	n := float64(len(v.Subtasks))
	for _, subtask := range v.Subtasks {
		mean.Busy += subtask.Busy / n
		mean.BackPressured += subtask.BackPressured / n
		mean.Rate += subtask.Rate / n
	}
	return mean
}

// Rate is the records a second over all subtasks.
func (v Vertex) Rate() float64 { return v.Mean().Rate * float64(len(v.Subtasks)) }

// Meter measures a job over consecutive windows of about 10 s. It shares no code with whylag.
type Meter struct {
	job  *Job
	last *counters
}

// Meter returns a meter whose first window begins no earlier than its first use.
func (j *Job) Meter() *Meter { return &Meter{job: j} }

// Next waits for the end of the next window. One that spans a restart is left out.
func (m *Meter) Next(ctx context.Context) (Activity, error) {
	var activity Activity
	began := time.Now()
	err := m.job.cluster.until(ctx, "fresh metrics of "+m.job.Spec.Name, func(ctx context.Context) error {
		now, err := m.job.readCounters(ctx)
		if err != nil {
			return err
		}
		before := m.last
		switch {
		case before == nil && now.takenAt().Before(began.Add(-clockSlack)):
			return errors.New("the metrics predate the meter")
		case before != nil && before.sameRun(now) && !before.allOlderThan(now):
			return errors.New("the metrics have not been refreshed")
		}
		// A refresh may fall between two requests, so read again now that it is known to be over.
		if now, err = m.job.readCounters(ctx); err != nil {
			return err
		}
		m.last = now
		if before == nil || !before.sameRun(now) {
			return errors.New("a window has only just begun")
		}
		activity = now.since(before)
		return nil
	})
	return activity, err
}

// clockSlack covers the gap between a subtask's start time and the start of its own clock.
const clockSlack = 2 * time.Second
