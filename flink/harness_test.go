package flink

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const hourMillis = 3_600_000

var unknown opt.Opt[int64]

func known(value int64) opt.Opt[int64] { return opt.Some(value) }

func text(value int64) string { return strconv.FormatInt(value, 10) }

// harness is a Reader on a fake cluster and its clock.
type harness struct {
	*flinktest.Cluster
	t        *testing.T
	reader   *Reader
	interval time.Duration
}

func newHarness(t *testing.T, vertices ...flinktest.Vertex) *harness {
	h := &harness{Cluster: flinktest.Start(t, vertices...), t: t, interval: time.Second}
	h.connect()
	return h
}

// connect replaces the Reader with one that has seen nothing.
func (h *harness) connect() {
	h.reader = newReader(h.t, httpapi.Config{URL: h.URL, Clock: h.Now})
	h.reader.clock.Sleep = h.Sleep
}

func newReader(t *testing.T, config httpapi.Config) *Reader {
	reader, err := New(config)
	require.NoError(t, err)
	t.Cleanup(reader.Close)
	return reader
}

func (h *harness) wait(duration time.Duration) { h.Sleep(h.t.Context(), duration) }

// poll reads the job, and moves the clock on to the next tick.
func (h *harness) poll() sample.JobReading {
	start := h.Now()
	sample := h.reader.Poll(h.t.Context(), []string{flinktest.JobID})
	h.wait(start + h.interval - h.Now())
	require.NotNil(h.t, sample.JobList)
	require.Len(h.t, sample.Jobs, 1)
	return sample.Jobs[0]
}

// metricsOver polls for a while, and returns the readings that hold metrics.
func (h *harness) metricsOver(duration time.Duration) []sample.JobReading {
	var readings []sample.JobReading
	for end := h.Now() + duration; h.Now() < end; {
		if reading := h.poll(); reading.Metrics != nil {
			readings = append(readings, reading)
		}
	}
	return readings
}

// nextMetrics polls until there are metrics.
func (h *harness) nextMetrics() *sample.JobMetrics {
	h.t.Helper()
	for range 15 {
		if metrics := h.poll().Metrics; metrics != nil {
			return metrics
		}
	}
	require.FailNow(h.t, "no metrics in 15 polls")
	return nil
}

// countRequests counts those that end in suffix, and forgets all.
func (h *harness) countRequests(suffix string) (count int) {
	for _, request := range h.TakeRequests() {
		if strings.HasSuffix(request, suffix) {
			count++
		}
	}
	return count
}

func ordersJob(parallelism int) []flinktest.Vertex {
	return []flinktest.Vertex{
		{ID: "source", Name: "Source: orders", Parallelism: parallelism, Metrics: kafkaSource},
		{ID: "sink", Name: "Warehouse", Parallelism: parallelism, Inputs: []string{"source"},
			Metrics: func(_ int, age int64) flinktest.Metrics { return flinktest.Metrics{"currentInputWatermark": text(age)} }},
	}
}

// kafkaSource reads the partition with the subtask's index at 4,000 records a second.
func kafkaSource(subtask int, ageMillis int64) flinktest.Metrics {
	partition := fmt.Sprintf("Source__orders.KafkaSourceReader.topic.orders.partition.%d.", subtask)
	return flinktest.Metrics{
		partition + "currentOffset":             text(4 * ageMillis),
		partition + "committedOffset":           "-1",
		"Source__orders.numRecordsIn":           text(4 * ageMillis),
		"Source__orders.numRecordsOut":          text(4 * ageMillis),
		"Source__orders.pendingRecords":         "7",
		"Source__orders.currentOutputWatermark": text(ageMillis),
	}
}

func clockOf(subtask sample.SubtaskReading) int64 {
	return subtask.BusyMillis.Value + subtask.BackpressuredMillis.Value + subtask.IdleMillis.Value
}

// requireTrueAtFetch checks that every value of an ordersJob is the one it had at FetchedMillis.
func requireTrueAtFetch(t *testing.T, metrics *sample.JobMetrics) {
	t.Helper()
	require.True(t, metrics.FetchedMillis.Known)
	for _, vertex := range metrics.Vertices {
		require.NotEmpty(t, vertex.Subtasks)
		for _, subtask := range vertex.Subtasks {
			age := metrics.FetchedMillis.Value - subtask.StartMillis
			require.Equal(t, age, clockOf(subtask))
			require.Equal(t, known(age*flinktest.RecordsPerMilli), subtask.RecordsOut)
			require.Equal(t, known(age), subtask.Watermark)
			if vertex.ID == "source" {
				require.Equal(t, known(4*age), subtask.Sources[0].Partitions[0].Current)
			}
		}
	}
}

func requireNoMetrics(t *testing.T, subtask sample.SubtaskReading) {
	t.Helper()
	require.Equal(t, sample.SubtaskReading{
		Index: subtask.Index, Attempt: subtask.Attempt, StartMillis: subtask.StartMillis,
		Status: subtask.Status, Worker: subtask.Worker, Host: subtask.Host,
	}, subtask)
}
