package job

import (
	"context"
	"strconv"
	"time"

	"github.com/whylag/whylag/flink/internal/rest"
	"github.com/whylag/whylag/model/sample"
)

const (
	// Pauses cost a call per vertex with a row per subtask, so they are read only for a slow
	// checkpoint, now and then, and not for a very wide job.
	slowCheckpoint   = time.Second
	pauseLane        = 30 * time.Second
	maxPauseSubtasks = 2000
)

// pauseReader finds how long a checkpoint kept each vertex from processing records.
type pauseReader struct {
	pace         pace
	checkpointID int64
}

// poll returns nil when no reading is due. A vertex whose call fails is left out.
func (r *pauseReader) poll(ctx context.Context, calls api, now time.Duration, last *sample.Checkpoint, vertices []sample.Vertex) []sample.CheckpointPause {
	subtasks := 0
	for _, v := range vertices {
		subtasks += v.Parallelism
	}
	if last == nil || last.ID == r.checkpointID || last.DurationMillis < slowCheckpoint.Milliseconds() ||
		subtasks > maxPauseSubtasks || !r.pace.take(now, pauseLane) {
		return nil
	}
	r.checkpointID = last.ID
	var pauses []sample.CheckpointPause
	for _, v := range vertices {
		var stats struct {
			Summary struct {
				Duration struct {
					Sync struct {
						Max rest.Number `json:"max"`
					} `json:"sync"`
				} `json:"checkpoint_duration"`
			} `json:"summary"`
		}
		failure := calls.Get(ctx, calls.path("checkpoints", "details", strconv.FormatInt(last.ID, 10), "subtasks", v.ID), &stats)
		if longest := stats.Summary.Duration.Sync.Max; failure == nil && longest.Known {
			pauses = append(pauses, sample.CheckpointPause{Vertex: v.ID, Millis: longest.Value})
		}
	}
	return pauses
}
