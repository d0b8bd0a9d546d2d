package model

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// flinkCluster is what has been read from Flink. Its freshness is that of the list of jobs.
type flinkCluster struct {
	freshness
	entries []JobEntry
	jobs    map[string]*job
	workers map[string]*worker

	slowDumps slowDumps
}

func newFlinkCluster() *flinkCluster {
	return &flinkCluster{jobs: map[string]*job{}, workers: map[string]*worker{}}
}

func (f *flinkCluster) apply(sample Sample, now moment) {
	if list := sample.JobList; list != nil {
		if f.record(list.At, list.Failure); list.Failure == nil {
			f.entries = list.Jobs
			maps.DeleteFunc(f.jobs, func(id string, _ *job) bool {
				return !slices.ContainsFunc(list.Jobs, func(e JobEntry) bool { return e.ID == id })
			})
		}
	}
	for _, reading := range sample.Jobs {
		j := f.job(reading.ID)
		j.apply(reading)
		if reading.Failure == nil && reading.Metrics != nil {
			for _, read := range reading.Metrics.Workers {
				f.worker(read.ID).apply(read, j.sampledAt(reading))
			}
		}
	}
	for _, dump := range sample.Dumps {
		f.worker(dump.Worker).applyDump(dump)
		f.slowDumps.apply(dump)
	}
	maps.DeleteFunc(f.workers, func(_ string, w *worker) bool { return now.since(w.seenAt) > time.Hour })
}

func (f *flinkCluster) job(id string) *job {
	return entry(f.jobs, id, func() *job { return newJob(id) })
}

func (f *flinkCluster) worker(id string) *worker {
	return entry(f.workers, id, func() *worker { return &worker{} })
}

func jobEnded(state string) bool {
	return state == "FINISHED" || state == "CANCELED" || state == "FAILED" || state == "SUSPENDED"
}

// live lists the jobs that have not ended.
func (f *flinkCluster) live() []JobEntry {
	return slices.DeleteFunc(slices.Clone(f.entries), func(e JobEntry) bool { return jobEnded(e.State) })
}

// flinkSpelling is a name as it appears in a metric's id.
func flinkSpelling(name string) string { return strings.ReplaceAll(name, ".", "_") }

// topicSpelt finds the topic behind a name from a metric's id. Kafka refuses two topics whose
// names differ only in dots and underscores, so there is at most one.
func (k *kafkaCluster) topicSpelt(spelling string) (string, bool) {
	if !strings.Contains(spelling, "_") {
		return spelling, true
	}
	if t := k.topics[spelling]; t != nil && t.failure == nil && len(t.logs) > 0 {
		return spelling, true
	}
	var found []string
	for name, t := range k.topics {
		if t.failure == nil && len(t.logs) > 0 && flinkSpelling(name) == spelling {
			found = append(found, name)
		}
	}
	if len(found) == 0 {
		return "", false
	}
	return slices.Min(found), true
}
