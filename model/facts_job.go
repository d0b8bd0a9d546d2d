package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/stats"
)

// linkGrace is how long Flink is waited for before a diagnosis goes on without it.
const linkGrace = 30 * time.Second

func (f *facts) readJob(w *watch, m *Model) {
	j := f.flink
	if w.jobID == "" || j == nil || !j.readAt.Known {
		f.flink = nil
		silent := m.flink.failure != nil || (m.flink.readAt.Known && len(m.flink.live()) == 0)
		hasMembers := f.group != nil && f.group.members().Value > 0
		f.awaited = f.settings.Flink && w.mayHaveJob() && !silent && !hasMembers && f.watched < linkGrace
		f.unlinked = f.settings.Flink && m.flink.failure == nil && m.flink.readAt.Known && w.jobID == "" && w.group != "" && !f.awaited
		if f.unlinked {
			f.otherJobs, f.endedJobs = m.flink.live(), m.endedJobsOf(w)
		}
		return
	}
	f.job = &Job{ID: j.id, Name: w.jobName, State: j.state, Stale: !j.measured(f.now, f.settings.Interval)}
	if jobEnded(j.state) {
		f.endedJobs = []JobEntry{{Name: w.jobName, State: j.state}}
		if i := slices.IndexFunc(m.flink.entries, func(e JobEntry) bool { return e.ID == j.id }); i >= 0 {
			f.endedJobs[0].EndMillis = m.flink.entries[i].EndMillis
		}
	}
	if j.sampled.Known {
		f.job.Age = Some(f.now.since(j.sampled.Value))
	}
	f.loaded = !f.job.Stale && len(j.vertices) > 0
	var workers []string
	for _, v := range j.vertices {
		op, loaded := f.readOperator(v)
		f.job.Operators, f.loaded = append(f.job.Operators, op), f.loaded && loaded
		for _, s := range op.Subtasks {
			if m.flink.workers[s.Worker] != nil {
				workers = append(workers, s.Worker)
			}
		}
	}
	slices.Sort(workers)
	for _, id := range slices.Compact(workers) {
		f.job.Workers = append(f.job.Workers, m.flink.workers[id].usage(id, f.settings.CPULimit))
	}
	f.awaited = !f.loaded && j.failure == nil && j.metricsFailure == nil && !jobEnded(j.state) &&
		(!f.job.Stale || f.watched < linkGrace || !j.sampled.Known || j.downSince.Known)
	f.job.Checkpoints = f.readCheckpoints(m.flink.entries)
	if !f.job.Stale {
		f.readEventTime(w)
	}
	if f.loaded {
		f.findBottleneck(m.flink)
	}
}

func (f *facts) readOperator(v Vertex) (op Operator, loaded bool) {
	op, loaded = Operator{Name: v.Name, Parallelism: v.Parallelism}, v.Parallelism > 0
	for i, feeder := range f.flink.vertices {
		if v.fedBy(feeder) {
			op.Inputs = append(op.Inputs, i)
		}
	}
	var busy, backpressured, idle, records []float64
	note := func(values *[]float64, value Opt[float64]) {
		if value.Known {
			*values = append(*values, value.Value)
		}
	}
	for i := range v.Parallelism {
		sub := Subtask{Index: i}
		s := f.flink.subtasks[subtaskID{v.ID, i}]
		if s != nil {
			sub.Running, sub.Worker, sub.Host = s.latest.Status == "RUNNING", s.latest.Worker, s.latest.Host
		}
		if last, ok := s.last(); ok && sub.Running && (f.job.Stale || f.flink.recent(last.at, f.now, f.settings.Interval)) {
			sub.Load = s.load(false)
			if watermark, ok := last.Watermark.Get(); ok {
				sub.WatermarkDelay = Some(max(last.at-f.flink.clock.elapsedAt(watermark), 0))
				op.WatermarkDelay = Some(max(op.WatermarkDelay.Value, sub.WatermarkDelay.Value))
			}
		}
		finished := s != nil && s.latest.Status == "FINISHED"
		loaded = loaded && (finished || sub.Busy.Known || sub.Backpressured.Known || sub.Records.Known)
		note(&busy, sub.Busy)
		note(&backpressured, sub.Backpressured)
		note(&idle, sub.Idle)
		note(&records, sub.Records)
		op.Subtasks = append(op.Subtasks, sub)
	}
	op.Busy, op.Backpressured, op.Idle, op.Records = mean(busy), mean(backpressured), mean(idle), mean(records)
	if op.Records.Value *= float64(len(records)); !loaded {
		op.Records = Opt[float64]{}
	}
	return op, loaded
}

func mean(values []float64) Opt[float64] {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return Opt[float64]{sum / float64(max(len(values), 1)), len(values) > 0}
}

// busiest is the highest busy share of any subtask.
func (f *facts) busiest() float64 {
	var most float64
	for _, op := range f.job.Operators {
		most = max(most, op.hottest().Busy.Value)
	}
	return most
}

func (op Operator) hottest() Subtask {
	var hottest Subtask
	for _, s := range op.Subtasks {
		if s.Busy.Known && (!hottest.Busy.Known || s.Busy.Value > hottest.Busy.Value) {
			hottest = s
		}
	}
	return hottest
}

func (f *facts) readCheckpoints(entries []JobEntry) Checkpoints {
	read := f.flink.checkpoints
	if read == nil {
		return Checkpoints{}
	}
	c := Checkpoints{Disabled: read.Disabled, Interval: f.flink.checkpointInterval(), Failed: Some(read.Failed)}
	var waiting Opt[time.Duration]
	if last := read.LastCompleted; last != nil {
		c.Age = Some(f.now.since(f.flink.clock.elapsedAt(last.TriggerMillis + last.DurationMillis)))
		c.Duration, c.StateBytes, waiting = Some(millis(last.DurationMillis)), Some(last.StateBytes), c.Age
	} else if i := slices.IndexFunc(entries, func(e JobEntry) bool { return e.ID == f.flink.id }); i >= 0 && entries[i].StartMillis > 0 {
		waiting = Some(f.now.since(f.flink.clock.elapsedAt(entries[i].StartMillis)))
	}
	if f.checkpointsCurrent() {
		// One may have completed since they were read.
		c.Overdue = c.Interval.Known && waiting.Value-f.now.since(f.flink.checkpointsAt) > max(3*c.Interval.Value, f.settings.SLO)
		c.failing = Some(c.Overdue || (read.LastFailed != nil && (read.LastCompleted == nil || read.LastFailed.ID > read.LastCompleted.ID)))
	}
	return c
}

// checkpointsCurrent is false for statistics that can no longer be read, which say nothing about
// the checkpoints since.
func (f *facts) checkpointsCurrent() bool {
	read := f.flink.checkpoints
	withheld := read != nil && read.LastCompleted == nil && f.flink.state == "CREATED" // It waits for slots.
	return read != nil && !withheld && f.now.since(f.flink.checkpointsAt) < linkGrace && !jobEnded(f.flink.state)
}

// timedLatency is the job's latency and lowest watermark at one of Flink's refreshes.
type timedLatency struct {
	at        time.Duration
	latency   Opt[time.Duration]
	watermark Opt[int64]
}

const latencyWindow = 5 * time.Minute

// readEventTime takes latency as the age of the record that a source last emitted, plus the time
// by which the end of the job trails the sources' watermark.
func (f *facts) readEventTime(w *watch) {
	j, job := f.flink, f.job
	lower := func(a, b Opt[int64]) Opt[int64] {
		return Opt[int64]{min(a.Or(b.Value), b.Or(a.Value)), a.Known || b.Known}
	}
	higher := func(a, b Opt[int64]) Opt[int64] { return Opt[int64]{max(a.Value, b.Value), a.Known || b.Known} }
	var atSources, atEnd, emitLag Opt[int64]
	type place struct{ first, last bool }
	places := make(map[string]place, len(j.vertices))
	for _, v := range j.vertices {
		places[v.ID] = place{len(v.Inputs) == 0, j.isLast(v)}
	}
	for id, s := range j.subtasks {
		last, ok := s.last()
		if !ok {
			continue
		}
		load, at := s.load(true), places[id.vertex]
		// An idle source's watermark and emit lag stand still, and the job does not wait for it.
		active := load.Records != Some(0.0) || load.Idle.Value < 0.5
		for _, source := range last.Sources {
			job.RecordsLagMax = higher(job.RecordsLagMax, source.LagMax)
			if load.Records != Some(0.0) {
				emitLag = higher(emitLag, source.EmitLagMillis)
			}
		}
		if pending := last.pending(); pending.Known {
			job.Pending = Some(job.Pending.Value + pending.Value)
		}
		if at.first && active {
			atSources = lower(atSources, last.Watermark)
		}
		if at.last && (!at.first || active) {
			atEnd = lower(atEnd, last.Watermark)
		}
	}
	lowest := lower(atSources, atEnd)
	if lowest.Known {
		job.WatermarkDelay = Some(max(j.sampled.Value-j.clock.elapsedAt(lowest.Value), 0))
	}
	if emitLag.Known {
		job.Latency = Some(millis(emitLag.Value))
		if atSources.Known && atEnd.Known {
			job.Latency.Value += max(millis(atSources.Value-atEnd.Value), 0)
		}
	}

	if n := len(w.latencies); n == 0 || w.latencies[n-1].at < j.sampled.Value {
		w.latencies = append(w.latencies, timedLatency{j.sampled.Value, job.Latency, lowest})
	}
	w.latencies = slices.DeleteFunc(w.latencies, func(l timedLatency) bool { return f.now.since(l.at) > latencyWindow })
	var latencies []time.Duration
	for _, l := range w.latencies {
		if l.latency.Known {
			latencies = append(latencies, l.latency.Value)
		}
		if lowest.Known && l.watermark == lowest {
			f.watermarkStuck = max(f.watermarkStuck, j.sampled.Value-l.at)
		}
	}
	job.LatencyP95 = Opt[time.Duration]{stats.P95(latencies), len(latencies) > 0}
}

// isLast says that no vertex takes input from this one.
func (j *job) isLast(v Vertex) bool {
	return !slices.ContainsFunc(j.vertices, func(other Vertex) bool { return other.fedBy(v) })
}

func (v Vertex) fedBy(feeder Vertex) bool {
	return slices.ContainsFunc(v.Inputs, func(in VertexInput) bool { return in.ID == feeder.ID })
}
