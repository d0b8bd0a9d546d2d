// Package flinkstate keeps what has been read from Flink, and describes a job's vertices, TaskManagers
// and checkpoints as Evidence.
package flinkstate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/maputil"
	"github.com/whylag/whylag/model/internal/reading"
	"github.com/whylag/whylag/model/sample"
)

// Cluster is what has been read from Flink. Its freshness is that of the list of jobs.
type Cluster struct {
	reading.Freshness
	Entries []sample.JobEntry
	Jobs    map[string]*Job
	workers map[string]*worker

	slowDumps slowDumps
}

// NewCluster has read nothing.
func NewCluster() *Cluster {
	return &Cluster{Jobs: map[string]*Job{}, workers: map[string]*worker{}}
}

// Apply takes in a Sample's readings of Flink.
func (f *Cluster) Apply(s sample.Sample, now clock.Moment) {
	if list := s.JobList; list != nil {
		f.Record(list.At, list.Failure)
		if list.Failure == nil {
			f.Entries = list.Jobs
			maps.DeleteFunc(f.Jobs, func(id string, _ *Job) bool {
				return !slices.ContainsFunc(list.Jobs, func(e sample.JobEntry) bool { return e.ID == id })
			})
		}
	}
	for _, reading := range s.Jobs {
		j := f.job(reading.ID)
		j.apply(reading)
		if reading.Failure == nil && reading.Metrics != nil {
			for _, read := range reading.Metrics.Workers {
				f.worker(read.ID).apply(read, j.sampledAt(reading))
			}
		}
	}
	for _, dump := range s.Dumps {
		f.worker(dump.Worker).applyDump(dump)
		f.slowDumps.apply(dump)
	}
	maps.DeleteFunc(f.workers, func(_ string, w *worker) bool { return now.Since(w.seenAt) > time.Hour })
}

func (f *Cluster) job(id string) *Job {
	return maputil.Entry(f.Jobs, id, func() *Job { return newJob(id) })
}

func (f *Cluster) worker(id string) *worker {
	return maputil.Entry(f.workers, id, func() *worker { return &worker{} })
}

// Live lists the jobs that have not ended.
func (f *Cluster) Live() []sample.JobEntry {
	return slices.DeleteFunc(slices.Clone(f.Entries), func(e sample.JobEntry) bool { return sample.JobEnded(e.State) })
}

// Ended lists the last run of each job that is not running now, the latest first.
func (f *Cluster) Ended() []sample.JobEntry {
	var ended []sample.JobEntry
	for _, e := range f.Entries {
		superseded := func(other sample.JobEntry) bool {
			return other.Name == e.Name && (!sample.JobEnded(other.State) || other.StartMillis > e.StartMillis)
		}
		if sample.JobEnded(e.State) && !slices.ContainsFunc(f.Entries, superseded) {
			ended = append(ended, e)
		}
	}
	slices.SortStableFunc(ended, func(a, b sample.JobEntry) int { return cmp.Compare(b.EndMillis, a.EndMillis) })
	return ended
}

// Resume drops what was measured before the clocks parted.
func (f *Cluster) Resume() {
	f.Freshness, f.workers = reading.Freshness{}, map[string]*worker{}
	for id, was := range f.Jobs {
		f.Jobs[id] = newJob(id)
		f.Jobs[id].exceptions = was.exceptions
	}
}
