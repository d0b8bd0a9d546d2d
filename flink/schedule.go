package flink

import (
	"cmp"
	"slices"
	"time"
)

const (
	// jobsPerPoll is how many jobs are read at every poll. Each takes requests of its own.
	jobsPerPoll = 30
	// longestWait is within the 10 s for which the model trusts a reading, and within which Flink
	// refreshes its metrics.
	longestWait = 5 * time.Second
)

// dueJobs picks the jobs that have waited longest: enough for each to be read every longestWait.
func (r *Reader) dueJobs(ids []string) []string {
	now := r.clock.Now()
	share := float64(min(now-r.lastPoll, longestWait)) / float64(longestWait)
	count := min(max(jobsPerPoll, int(share*float64(len(ids)))+1), len(ids))

	polledAt := make(map[string]time.Duration, len(ids))
	for _, id := range ids {
		at, polled := r.polledAt[id]
		if !polled {
			at = -1
		}
		polledAt[id] = at
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(polledAt[a], polledAt[b]) })
	ids = ids[:count]
	for _, id := range ids {
		polledAt[id] = now
	}
	r.polledAt, r.lastPoll = polledAt, now
	slices.Sort(ids)
	return ids
}
