package job

import (
	"cmp"
	"context"
	"net"
	"slices"

	"github.com/whylag/whylag/flink/internal/metricid"
	"github.com/whylag/whylag/flink/internal/rest"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const unassigned = "(unassigned)"

// subtask is a reading, with what is needed to judge how fresh it is.
type subtask struct {
	sample.SubtaskReading
	// runningSinceMillis is when the JobManager saw it start to run, which is when its clock starts.
	runningSinceMillis opt.Opt[int64]
}

// attempt tells one run of a subtask from the next. The number alone does not: it starts again
// from 0 under a new JobManager.
type attempt struct {
	number      int
	startMillis int64
}

func (s *subtask) attempt() attempt { return attempt{number: s.Attempt, startMillis: s.StartMillis} }

func (s *subtask) hasCounters() bool { return s.RecordsIn.Known && s.RecordsOut.Known }

// clockMillis is the subtask's age when it was sampled. A legacy source has none.
func (s *subtask) clockMillis() opt.Opt[int64] {
	if !s.BusyMillis.Known || !s.BackpressuredMillis.Known || !s.IdleMillis.Known {
		return opt.Opt[int64]{}
	}
	return opt.Some(s.BusyMillis.Value + s.BackpressuredMillis.Value + s.IdleMillis.Value)
}

// forgetMetrics keeps only what does not come from the metric cache.
func (s *subtask) forgetMetrics() {
	s.SubtaskReading = sample.SubtaskReading{
		Index: s.Index, Attempt: s.Attempt, StartMillis: s.StartMillis, Status: s.Status, Worker: s.Worker, Host: s.Host,
	}
}

// subtaskDetails is an entry of the reply of /jobs/:id/vertices/:id.
type subtaskDetails struct {
	Index       int         `json:"subtask"`
	Status      string      `json:"status"`
	Attempt     int         `json:"attempt"`
	StartMillis rest.Number `json:"start-time"`
	Worker      string      `json:"taskmanager-id"`
	Endpoint    string      `json:"endpoint"`
	Host        string      `json:"host"` // Gone in Flink 2.
	Durations   struct {
		RunningMillis rest.Number `json:"RUNNING"`
	} `json:"status-duration"`
	Metrics struct {
		RecordsIn           rest.Number `json:"read-records"`
		RecordsInComplete   bool        `json:"read-records-complete"`
		RecordsOut          rest.Number `json:"write-records"`
		RecordsOutComplete  bool        `json:"write-records-complete"`
		BusyMillis          rest.Number `json:"accumulated-busy-time"`
		BackpressuredMillis rest.Number `json:"accumulated-backpressured-time"`
		IdleMillis          rest.Number `json:"accumulated-idle-time"`
	} `json:"metrics"`
}

// readSubtasks returns a vertex's subtasks, sorted by index.
func readSubtasks(ctx context.Context, calls api, vertex sample.Vertex) ([]subtask, *sample.Failure) {
	var reply struct {
		NowMillis   int64            `json:"now"`
		Parallelism int              `json:"parallelism"`
		Subtasks    []subtaskDetails `json:"subtasks"`
	}
	if failure := calls.Get(ctx, calls.path("vertices", vertex.ID), &reply); failure != nil {
		return nil, failure
	}
	if reply.Subtasks == nil {
		return nil, calls.NotAPI()
	}
	var subtasks []subtask
	for _, entry := range reply.Subtasks {
		// During a rescale the two replies may disagree.
		if entry.Index >= 0 && entry.Index < min(vertex.Parallelism, reply.Parallelism) {
			subtasks = append(subtasks, entry.subtask(reply.NowMillis))
		}
	}
	slices.SortFunc(subtasks, func(a, b subtask) int { return cmp.Compare(a.Index, b.Index) })
	return subtasks, nil
}

func (d subtaskDetails) subtask(nowMillis int64) subtask {
	task := subtask{SubtaskReading: sample.SubtaskReading{
		Index: d.Index, Attempt: d.Attempt, StartMillis: d.StartMillis.Value, Status: d.Status,
	}}
	if d.Worker != unassigned {
		task.Worker = d.Worker
		task.Host = cmp.Or(d.Endpoint, d.Host)
		if host, _, err := net.SplitHostPort(task.Host); err == nil {
			task.Host = host
		}
	}
	if d.Status == running && d.Durations.RunningMillis.Known {
		task.runningSinceMillis = opt.Some(nowMillis - d.Durations.RunningMillis.Value)
	}
	if d.Metrics.RecordsInComplete {
		task.RecordsIn = d.Metrics.RecordsIn.Opt()
	}
	if d.Metrics.RecordsOutComplete {
		task.RecordsOut = d.Metrics.RecordsOut.Opt()
	}
	// The times have no flag of their own, and read 0 until the counters are complete.
	if task.hasCounters() {
		task.BusyMillis = d.Metrics.BusyMillis.Opt()
		task.BackpressuredMillis = d.Metrics.BackpressuredMillis.Opt()
		task.IdleMillis = d.Metrics.IdleMillis.Opt()
	}
	return task
}

// readInputWatermarks fills in the subtasks' watermarks, which stay unknown if the call fails.
func readInputWatermarks(ctx context.Context, calls api, vertexID string, subtasks map[int]*subtask) {
	var watermarks []rest.Metric
	if calls.Get(ctx, calls.path("vertices", vertexID, "watermarks"), &watermarks) != nil {
		return
	}
	for _, watermark := range watermarks {
		if index, ok := metricid.Subtask(watermark.ID); ok && subtasks[index] != nil {
			subtasks[index].Watermark = watermark.Value.Opt()
		}
	}
}
