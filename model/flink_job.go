package model

import (
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/series"
)

// job is the readings of one Flink job.
type job struct {
	freshness
	id, state string
	vertices  []Vertex
	// clock ties the JobManager's clock to the elapsed one.
	clock moment
	// downSince is since when some of its subtasks have not been running, and haltedSince all of them.
	downSince, haltedSince Opt[time.Duration]

	checkpoints   *CheckpointReading
	checkpointsAt time.Duration
	// checkpointsFailure is what has failed since.
	checkpointsFailure *Failure
	pauses             []CheckpointPause
	exceptions         []JobException

	subtasks map[subtaskID]*subtask
	// positions is keyed by the topic as Flink spells it.
	positions map[partitionID]*sourceTrack
	// sampled is when Flink last sampled new values, and refreshes counts those times.
	sampled      Opt[time.Duration]
	refreshEvery time.Duration
	refreshes    int
	// metricsFailure is the last failure to read a vertex.
	metricsFailure *Failure
	freeSlots      Opt[int]
	rescaledAt     Opt[time.Duration]
	changes        changeLog
}

type subtaskID struct {
	vertex string
	index  int
}

// sourceTrack follows a source's position in one partition.
type sourceTrack struct {
	owner   subtaskID
	attempt int
	// since and sampled are the times of the attempt's first and last reading.
	since, sampled time.Duration
	// position is unknown until the attempt has read a record here.
	position, committed Opt[int64]
	history             series.Counter
}

// defaultRefresh is Flink's own default for its metric cache.
const defaultRefresh = 10 * time.Second

func newJob(id string) *job {
	return &job{
		id: id, refreshEvery: defaultRefresh,
		subtasks: map[subtaskID]*subtask{}, positions: map[partitionID]*sourceTrack{},
	}
}

func (j *job) apply(read JobReading) {
	if j.record(read.At, read.Failure); read.Failure != nil {
		return
	}
	j.clock = moment{wall: time.UnixMilli(read.NowMillis), elapsed: read.At}
	if jobEnded(j.state) && !jobEnded(read.State) {
		j.checkpoints = nil // It was deployed again under the same id.
	}
	j.applyShape(read)
	if read.Checkpoints != nil {
		j.checkpointsFailure = read.Checkpoints.Failure
	}
	if c := read.Checkpoints; c != nil && c.Failure == nil {
		// While it waits for slots, the adaptive scheduler shows a job with no past.
		if was := j.checkpoints; was != nil && was.LastCompleted != nil && c.LastCompleted == nil && c.Failed == 0 {
			c = was
		}
		if j.checkpoints != nil && c.Failed > j.checkpoints.Failed && c.LastFailed != nil {
			j.changes.add(read.At, EventCheckpoint, say("checkpoint {} failed: {}",
				exact(c.LastFailed.ID), c.LastFailed.whyFailed()))
		}
		j.checkpoints, j.checkpointsAt = c, read.At
		if len(c.Pauses) > 0 {
			j.pauses = c.Pauses
		}
	}
	if len(read.Exceptions) > 0 {
		j.exceptions = read.Exceptions
	}
	if read.Metrics != nil && !jobEnded(read.State) {
		j.applyMetrics(*read.Metrics, j.sampledAt(read))
	}
}

func (j *job) applyShape(read JobReading) {
	up := read.State == "RUNNING"
	if up && slices.ContainsFunc(read.Vertices, func(v Vertex) bool { return v.Running > 0 }) {
		j.haltedSince = Opt[time.Duration]{}
	} else {
		j.haltedSince = Some(j.haltedSince.Or(read.At))
	}
	for _, v := range read.Vertices {
		up = up && v.Running+v.Finished >= max(v.Parallelism, 1)
		if was, ok := j.vertex(v.ID); ok && was.Parallelism != v.Parallelism && min(was.Parallelism, v.Parallelism) > 0 {
			j.rescaledAt = Some(read.At)
			j.changes.add(read.At, EventRescale, say("parallelism went from {} to {}", exact(was.Parallelism), exact(v.Parallelism)))
		}
	}
	switch {
	case up:
		j.downSince = Opt[time.Duration]{}
	case !j.downSince.Known:
		j.downSince = Some(read.At)
	}
	if j.state = read.State; len(read.Vertices) == 0 {
		return
	}
	j.vertices = read.Vertices
	maps.DeleteFunc(j.subtasks, func(id subtaskID, _ *subtask) bool {
		v, ok := j.vertex(id.vertex)
		return !ok || id.index >= v.Parallelism
	})
}

func (j *job) vertex(id string) (Vertex, bool) {
	if i := slices.IndexFunc(j.vertices, func(v Vertex) bool { return v.ID == id }); i >= 0 {
		return j.vertices[i], true
	}
	return Vertex{}, false
}

// sampledAt is the time that a reading's metrics are true for.
func (j *job) sampledAt(read JobReading) time.Duration {
	if fetched, ok := read.Metrics.FetchedMillis.Get(); ok && read.NowMillis > 0 {
		return j.clock.elapsedAt(fetched)
	}
	return read.At
}

func (j *job) applyMetrics(metrics JobMetrics, at time.Duration) {
	j.metricsFailure, j.freeSlots = nil, metrics.FreeSlots
	var anyNew, restarted bool
	var newAttempts []*subtask
	for _, read := range metrics.Vertices {
		v, ok := j.vertex(read.ID)
		if read.Failure != nil {
			j.metricsFailure = read.Failure
		}
		for _, sub := range read.Subtasks {
			if !ok || sub.Index >= v.Parallelism {
				continue // Flink goes on serving the subtasks that a rescale has removed.
			}
			id := subtaskID{read.ID, sub.Index}
			s := entry(j.subtasks, id, func() *subtask { return &subtask{latest: sub} })
			if sub.Attempt > s.latest.Attempt {
				newAttempts, restarted = append(newAttempts, s), restarted || !s.mayShowRestartLate
			}
			s.mayShowRestartLate = false
			if s.apply(sub, at) {
				anyNew = true
				j.applyPositions(id, sub, at)
			}
		}
	}
	if restarted {
		j.countRestart(newAttempts, at)
	}
	if anyNew && (!j.sampled.Known || at > j.sampled.Value+time.Second) {
		if j.sampled.Known {
			// An outage must not pass for a long refresh period, so the estimate only creeps up.
			j.refreshEvery = min(at-j.sampled.Value, 2*j.refreshEvery)
		}
		j.sampled = Some(at)
		j.refreshes++
	}
}

// countRestart takes the subtasks that showed it. Each vertex is read by a call of its own, which
// may fail or be answered from before the restart, so the others get one more reading to show it.
func (j *job) countRestart(shownBy []*subtask, at time.Duration) {
	for _, s := range j.subtasks {
		s.mayShowRestartLate = true
	}
	for _, s := range shownBy {
		s.mayShowRestartLate = false
	}
	if !j.justRescaled(at) {
		j.changes.add(at, EventRestart, say("the job restarted"))
	}
}

// justRescaled excuses the restart that a rescale makes.
func (j *job) justRescaled(at time.Duration) bool {
	return j.rescaledAt.Known && at-j.rescaledAt.Value < 2*j.refreshEvery
}

func (j *job) applyPositions(owner subtaskID, read SubtaskReading, at time.Duration) {
	for _, source := range read.Sources {
		for _, p := range source.Partitions {
			track := entry(j.positions, partitionID{p.Topic, p.Partition}, func() *sourceTrack { return &sourceTrack{} })
			if track.sampled == at && track.owner != owner && track.position.Known && track.position.Value <= p.Current.Value {
				continue // Two sources read this partition. The one further behind counts.
			}
			if track.attempt != read.Attempt || track.owner != owner {
				*track = sourceTrack{owner: owner, attempt: read.Attempt, since: at}
			}
			track.sampled, track.committed, track.position = at, p.Committed, Opt[int64]{}
			if p.Current.Known {
				track.position = Some(p.Current.Value + 1)
				track.history.Add(series.Point{At: at, Value: track.position.Value})
			}
		}
	}
}

// recent says whether values sampled at a time are new enough to judge by.
func (j *job) recent(sampled time.Duration, now moment, interval time.Duration) bool {
	return now.since(sampled) <= 2*max(j.refreshEvery, defaultRefresh, interval)+5*time.Second
}

// halted says that no task has run for longer than a plain restart takes. Flink goes on serving
// their last metrics.
func (j *job) halted() bool {
	return j != nil && j.haltedSince.Known && j.readAt.Value-j.haltedSince.Value >= shortWindow && !jobEnded(j.state)
}

// measured says that the job's metrics are current.
func (j *job) measured(now moment, interval time.Duration) bool {
	return j.sampled.Known && j.recent(j.sampled.Value, now, interval) && j.current(now, interval) && !jobEnded(j.state) && !j.halted()
}

// topicSpellings lists the topics that the job reads, as Flink spells them.
func (j *job) topicSpellings() []string {
	names := map[string]bool{}
	for id := range j.positions {
		names[id.topic] = true
	}
	return sortedKeys(names)
}

// commits says whether the present attempt has committed anywhere.
func (j *job) commits() bool {
	for _, track := range j.positions {
		if track.committed.Known {
			return true
		}
	}
	return false
}

func (j *job) checkpointInterval() Opt[time.Duration] {
	if j == nil || j.checkpoints == nil || j.checkpoints.Disabled || !j.checkpoints.IntervalMillis.Known {
		return Opt[time.Duration]{}
	}
	return Some(millis(j.checkpoints.IntervalMillis.Value))
}

// shuffledInto says that each of a vertex's subtasks may get records from every source subtask.
func (j *job) shuffledInto(v Vertex) bool {
	shuffled := map[string]bool{}
	for _, each := range j.vertices {
		shuffled[each.ID] = slices.ContainsFunc(each.Inputs, func(in VertexInput) bool {
			return shuffled[in.ID] || (in.Strategy != "FORWARD" && in.Strategy != "RESCALE")
		})
	}
	return shuffled[v.ID]
}
