package job

import (
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const (
	// clockSlackMillis is how far a fresh subtask's clock may fall short of what is expected.
	clockSlackMillis = 1500
	// driftRatio allows for two hosts' clocks to drift apart by one part in so many.
	driftRatio = 10_000
)

// freshness says how a subtask's values relate to the refresh that is being read.
type freshness int

const (
	fresh freshness = iota
	// missing values have not arrived, though the subtask ran before the refresh.
	missing
	// repeated values were handed on for an earlier refresh. The model skips them.
	repeated
	// old values are from an earlier refresh, and the model has not seen them. It would take them for new.
	old
)

type subtaskKey struct {
	vertexID string
	index    int
}

// sighting is a subtask's clock when it was first seen at that value.
type sighting struct {
	attempt       attempt
	clockMillis   opt.Opt[int64]
	refreshMillis opt.Opt[int64]
	freshness     freshness
}

// subtaskHistory finds the TaskManagers that have not answered a refresh, by their subtasks' clocks.
type subtaskHistory struct {
	sightings map[subtaskKey]sighting
}

type review struct {
	// isLate says that reading the same refresh again may give more.
	isLate       bool
	hasRestarted bool
}

// review judges a round, and clears from it the values that would be mistaken for fresh ones.
func (h *subtaskHistory) review(current round, refresh opt.Opt[int64]) review {
	var result review
	sightings := make(map[subtaskKey]sighting, len(h.sightings))
	oldWorkers := map[string]bool{}
	for vertexID, task := range current.subtasks() {
		key := subtaskKey{vertexID: vertexID, index: task.Index}
		last, wasSeen := h.sightings[key]
		if wasSeen && last.attempt != task.attempt() {
			result.hasRestarted = true
			last = sighting{}
		}
		state := judge(task, last, refresh)
		result.isLate = result.isLate || state != fresh
		if state == old {
			oldWorkers[task.Worker] = true
		}
		if clock := task.clockMillis(); !last.clockMillis.Known || (clock.Known && clock != last.clockMillis) {
			last = sighting{attempt: task.attempt(), clockMillis: clock, refreshMillis: refresh, freshness: state}
		}
		sightings[key] = last
	}
	h.sightings = sightings
	current.forgetWorkers(oldWorkers)
	return result
}

func judge(task *subtask, last sighting, refresh opt.Opt[int64]) freshness {
	if task.Status != running || !refresh.Known {
		return fresh
	}
	// The age is 0 where Flink does not tell when the subtask began to run.
	age := refresh.Value - task.runningSinceMillis.Or(refresh.Value)
	clock := task.clockMillis()
	switch {
	case !task.hasCounters() && age >= 0:
		return missing
	case !clock.Known:
		return fresh
	case clock == last.clockMillis && (last.freshness == old || last.refreshMillis == refresh):
		return last.freshness
	case clock == last.clockMillis:
		return repeated
	case clock.Value >= age-clockSlackMillis-age/driftRatio:
		return fresh
	case last.keptPace(clock.Value, refresh.Value):
		// Short of its age by the same amount each time: a host's clock was set.
		return fresh
	}
	return old
}

// keptPace says whether a subtask's clock has advanced as much as the refreshes have since.
func (s sighting) keptPace(clockMillis, refreshMillis int64) bool {
	return s.clockMillis.Known && s.refreshMillis.Known &&
		clockMillis-s.clockMillis.Value >= refreshMillis-s.refreshMillis.Value-clockSlackMillis
}

// forgetWorkers clears all that came from these TaskManagers, including what has no clock.
func (r round) forgetWorkers(ids map[string]bool) {
	for _, task := range r.subtasks() {
		if ids[task.Worker] {
			task.forgetMetrics()
		}
	}
	for i, worker := range r.workers {
		if ids[worker.ID] {
			r.workers[i] = sample.WorkerReading{ID: worker.ID, Failure: worker.Failure, Cores: worker.Cores, Slots: worker.Slots}
		}
	}
}
