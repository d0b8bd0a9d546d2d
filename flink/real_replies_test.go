package flink

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// serveReplies answers with what a real Flink said about the lab's job, trimmed to its first
// subtask. Every vertex gets the source's reply, and the time of the refresh is the test's own.
func serveReplies(t *testing.T, version string, refreshMillis int64) (address string) {
	mux := http.NewServeMux()
	for pattern, file := range map[string]string{
		"/jobs/overview":                           "overview",
		"/jobs/{job}":                              "job",
		"/jobs/{job}/checkpoints":                  "checkpoints",
		"/jobs/{job}/checkpoints/config":           "checkpoint-config",
		"/jobs/{job}/exceptions":                   "exceptions",
		"/jobs/{job}/vertices/{vertex}":            "vertex",
		"/jobs/{job}/vertices/{vertex}/watermarks": "watermarks",
		"/jobs/{job}/vertices/{vertex}/metrics":    "source-ids",
		"/taskmanagers":                            "taskmanagers",
		"/taskmanagers/{id}/metrics":               "taskmanager-values",
		"/taskmanagers/{id}/thread-dump":           "thread-dump",
	} {
		mux.HandleFunc(pattern, func(writer http.ResponseWriter, request *http.Request) {
			name := file
			if request.URL.Query().Has("get") {
				name = strings.Replace(file, "-ids", "-values", 1)
			}
			http.ServeFile(writer, request, filepath.Join("testdata", version, name+".json"))
		})
	}
	mux.Handle("/jobs/{job}/vertices/{vertex}/backpressure",
		flinktest.Reply(http.StatusOK, fmt.Sprintf(`{"status":"ok","end-timestamp":%d}`, refreshMillis)))
	return serve(t, mux.ServeHTTP)
}

func TestRealReplies(t *testing.T) {
	partition := func(number int32, current, committed int64) sample.SourcePartition {
		return sample.SourcePartition{Topic: "orders", Partition: number, Current: known(current), Committed: known(committed)}
	}
	for version, want := range map[string]struct {
		refreshMillis int64
		source        sample.SubtaskReading
		checkpoint    sample.Checkpoint
	}{
		"2.2": {
			refreshMillis: 1798173394400,
			source: sample.SubtaskReading{
				StartMillis: 1798173261726, Status: "RUNNING", Worker: "127.0.0.1:37625-7ec043", Host: "localhost",
				RecordsIn: known(6517), RecordsOut: known(6517), Watermark: known(1798173390805),
				BusyMillis: known(2862), BackpressuredMillis: known(5873), IdleMillis: known(123664),
				Sources: []sample.SourceReading{{
					Operator: "Source__orders", RecordsIn: known(6517), Pending: known(0), LagMax: known(0), EmitLagMillis: known(3407),
					Partitions: []sample.SourcePartition{partition(1, 32189, 32077), partition(5, 32183, 32076), partition(9, 32197, 32075)},
				}},
			},
			checkpoint: sample.Checkpoint{ID: 13, TriggerMillis: 1798173384562, DurationMillis: 75, StateBytes: 1416},
		},
		"1.20": {
			refreshMillis: 1798173524000,
			source: sample.SubtaskReading{
				StartMillis: 1798173491001, Status: "RUNNING", Worker: "127.0.0.1:32845-c6ba1d", Host: "localhost",
				RecordsIn: known(0), RecordsOut: known(1267), Watermark: known(1798173514405),
				BusyMillis: known(792), BackpressuredMillis: known(15100), IdleMillis: known(16541),
				Sources: []sample.SourceReading{{
					Operator: "Source__orders", RecordsIn: known(1267), Pending: known(57), LagMax: known(21), EmitLagMillis: known(8517),
					Partitions: []sample.SourcePartition{partition(1, 30542, 30449), partition(5, 30525, 30449), partition(9, 30559, 30453)},
				}},
			},
			checkpoint: sample.Checkpoint{ID: 2, TriggerMillis: 1798173511498, DurationMillis: 4766, StateBytes: 1416},
		},
	} {
		t.Run(version, func(t *testing.T) {
			reader := newReader(t, httpapi.Config{URL: serveReplies(t, version, want.refreshMillis)})

			jobs := reader.Poll(t.Context(), nil).JobList.Jobs
			require.Len(t, jobs, 1)
			job := reader.Poll(t.Context(), []string{jobs[0].ID}).Jobs[0]
			dump := reader.Dump(t.Context(), want.source.Worker).Dumps[0]

			assert.Equal(t, "enrich-orders", jobs[0].Name)
			require.Len(t, job.Vertices, 3)
			assert.Equal(t, []sample.VertexInput{{ID: job.Vertices[0].ID, Strategy: "HASH"}}, job.Vertices[1].Inputs)
			assert.Equal(t, 4, job.Vertices[2].Running)
			assert.Equal(t, known(10_000), job.Checkpoints.IntervalMillis)
			assert.Equal(t, &want.checkpoint, job.Checkpoints.LastCompleted)
			assert.Equal(t, "java.lang.IllegalStateException", job.Exceptions[0].Class)

			require.NotNil(t, job.Metrics)
			assert.Equal(t, []sample.SubtaskReading{want.source}, job.Metrics.Vertices[0].Subtasks)
			assert.InDelta(t, want.source.Watermark.Value, job.Metrics.Vertices[1].Subtasks[0].Watermark.Value, 10_000)
			worker := job.Metrics.Workers[0]
			assert.Equal(t, opt.Some(1), worker.Cores)
			assert.Equal(t, known(512<<20), worker.HeapMax)
			assert.Positive(t, min(worker.CPUNanos.Value, worker.GCMillis.Value, worker.HeapUsed.Value))

			require.Len(t, dump.Threads, 1)
			assert.Equal(t, "Warehouse: Writer", dump.Threads[0].Task)
			assert.Equal(t, "jdk.internal.misc.Unsafe.park", dump.Threads[0].Frames[0])
			assert.Contains(t, dump.Threads[0].Frames, "lab.WarehouseWriter.write")
		})
	}
}
