package flink

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func TestSourceMetrics(t *testing.T) {
	const noWatermark = "-9223372036854775808"
	for _, test := range []struct {
		name      string
		metrics   flinktest.Metrics
		watermark opt.Opt[int64]
		want      []sample.SourceReading
	}{{
		name: "a SQL job that does not commit, with watermarks assigned further along",
		metrics: flinktest.Metrics{
			"Source__orders[1].KafkaSourceReader.topic.shop_orders.partition.10.currentOffset":   "4999",
			"Source__orders[1].KafkaSourceReader.topic.shop_orders.partition.10.committedOffset": "-1",
			"Source__orders[1].KafkaSourceReader.topic.shop_orders.partition.9.currentOffset":    "-1",
			"Source__orders[1].KafkaSourceReader.KafkaConsumer.records-lag-max":                  "NaN",
			"Source__orders[1].currentEmitEventTimeLag":                                          "-1",
			"Source__orders[1].currentOutputWatermark":                                           noWatermark,
			"Source__orders[1].numRecordsIn":                                                     "5000",
			"WatermarkAssigner[2].currentOutputWatermark":                                        "777",
			"WatermarkAssigner[2].numRecordsIn":                                                  "1",
		},
		watermark: known(777),
		want: []sample.SourceReading{{Operator: "Source__orders[1]", RecordsIn: known(5000), Partitions: []sample.SourcePartition{
			{Topic: "shop_orders", Partition: 9}, {Topic: "shop_orders", Partition: 10, Current: known(4999)},
		}}},
	}, {
		name: "the legacy consumer, which does not count its input",
		metrics: flinktest.Metrics{
			"Source__old.KafkaConsumer.topic.partition.partition.0.currentOffsets":   "41",
			"Source__old.KafkaConsumer.topic.partition.partition.0.committedOffsets": "-915623761776",
			"Source__old.KafkaConsumer.records-lag-max":                              "1.2E7",
			"Source__old.numRecordsIn":                                               "0",
			"Source__old.numRecordsOut":                                              "42",
		},
		want: []sample.SourceReading{{
			Operator: "Source__old", RecordsIn: known(42), LagMax: known(12_000_000),
			Partitions: []sample.SourcePartition{{Topic: "partition", Current: known(41)}},
		}},
	}, {
		name: "DynamicKafkaSource on two clusters that share a topic name",
		metrics: flinktest.Metrics{
			"Source__d.DynamicKafkaSource.kafkaCluster.eu.KafkaSourceReader.topic.a.partition.0.currentOffset": "1",
			"Source__d.DynamicKafkaSource.kafkaCluster.eu.KafkaSourceReader.topic.b.partition.0.currentOffset": "2",
			"Source__d.DynamicKafkaSource.kafkaCluster.us.KafkaSourceReader.topic.b.partition.0.currentOffset": "3",
			"Source__d.DynamicKafkaSource.kafkaCluster.eu.KafkaSourceReader.KafkaConsumer.records-lag-max":     "8.0",
			"Source__d.DynamicKafkaSource.kafkaCluster.us.KafkaSourceReader.KafkaConsumer.records-lag-max":     "5.0",
			"Source__d.DynamicKafkaSource.kafkaCluster.eu.pendingRecords":                                      "10",
			"Source__d.DynamicKafkaSource.kafkaCluster.us.pendingRecords":                                      "20",
		},
		want: []sample.SourceReading{{
			Operator: "Source__d", Pending: known(30), LagMax: known(8),
			Partitions: []sample.SourcePartition{{Topic: "a", Current: known(1)}, {Topic: "b"}},
		}},
	}, {
		name: "two sources with names that need encoding",
		metrics: flinktest.Metrics{
			"Source__b+c;&=%/#é.pendingRecords":         "2",
			"Source__b+c;&=%/#é.currentOutputWatermark": "500",
			"Source__a.currentEmitEventTimeLag":         "90",
			"Source__a.currentOutputWatermark":          "600",
			"Join.currentOutputWatermark":               "1",
		},
		watermark: known(500),
		want: []sample.SourceReading{
			{Operator: "Source__a", EmitLagMillis: known(90)}, {Operator: "Source__b+c;&=%/#é", Pending: known(2)},
		},
	}} {
		t.Run(test.name, func(t *testing.T) {
			h := newHarness(t, flinktest.Vertex{
				ID: "source", Parallelism: 1, Metrics: func(int, int64) flinktest.Metrics { return test.metrics },
			})

			subtask := h.nextMetrics().Vertices[0].Subtasks[0]

			assert.Equal(t, test.want, subtask.Sources)
			assert.Equal(t, test.watermark, subtask.Watermark)
		})
	}
}

func TestASourceTaskThatReadsNoRecordsStillShowsItsInput(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)

	subtask := h.nextMetrics().Vertices[0].Subtasks[0]

	assert.Equal(t, known(0), subtask.RecordsIn)
	assert.Equal(t, known(4*hourMillis), subtask.Sources[0].RecordsIn)
}

func TestALegacySourcesBusyTimeIsUnknown(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.Vertices[0].IsLegacySource = true

	readings := h.metricsOver(15 * time.Second)

	require.Len(t, readings, 2, "a clock that is unknown is not late")
	subtask := readings[1].Metrics.Vertices[0].Subtasks[0]
	assert.Equal(t, unknown, subtask.BusyMillis)
	assert.True(t, subtask.Sources[0].RecordsIn.Known)
}

func TestLongQueriesAreSplit(t *testing.T) {
	h := newHarness(t, ordersJob(64)...)

	metrics := h.nextMetrics()

	require.Len(t, metrics.Vertices[0].Subtasks, 64)
	requireTrueAtFetch(t, metrics)
}

func TestIDsAreListedAgainWhenPendingRecordsIsLacking(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)
	h.Vertices[0].Metrics = func(subtask int, age int64) flinktest.Metrics {
		metrics := kafkaSource(subtask, age)
		delete(metrics, "Source__orders.pendingRecords")
		return metrics
	}
	assert.Equal(t, unknown, h.nextMetrics().Vertices[0].Subtasks[0].Sources[0].Pending)

	h.Vertices[0].Metrics = kafkaSource

	assert.Equal(t, known(7), h.nextMetrics().Vertices[0].Subtasks[0].Sources[0].Pending)
}

func TestNewPartitionsAreFoundWithinAboutAMinute(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)
	h.nextMetrics()
	h.TakeRequests()
	h.Vertices[0].Metrics = func(_ int, age int64) flinktest.Metrics { return kafkaSource(12, age) }

	readings := h.metricsOver(70 * time.Second)

	assert.Len(t, readings[len(readings)-1].Metrics.Vertices[0].Subtasks[0].Sources[0].Partitions, 2)
	assert.Equal(t, 1, h.countRequests("source/metrics"))
}

func TestSubtasksThatARescaleRemovedAreIgnored(t *testing.T) {
	h := newHarness(t, ordersJob(8)...)
	h.nextMetrics()
	h.Vertices = ordersJob(4)
	h.Restart()
	h.TakeRequests()

	metrics := h.nextMetrics()

	requireTrueAtFetch(t, metrics)
	for _, vertex := range metrics.Vertices {
		assert.Len(t, vertex.Subtasks, 4)
	}
	assert.NotContains(t, fmt.Sprint(h.TakeRequests()), "4.Source__orders")
}

func TestAMovedPartitionStaysWithTheSubtaskThatReadsIt(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	h.nextMetrics()
	// The two swap partitions, and replay from far behind the offsets left in the cache.
	h.Vertices[0].Metrics = func(subtask int, age int64) flinktest.Metrics { return kafkaSource(1-subtask, age) }
	h.Restart()
	h.nextMetrics()

	metrics := h.nextMetrics()

	requireTrueAtFetch(t, metrics)
	for _, subtask := range metrics.Vertices[0].Subtasks {
		require.Len(t, subtask.Sources[0].Partitions, 1)
		assert.EqualValues(t, 1-subtask.Index, subtask.Sources[0].Partitions[0].Partition)
	}
}

func TestAFailingCallCostsOnlyItsOwnPart(t *testing.T) {
	h := newHarness(t, ordersJob(2)...)
	for _, suffix := range []string{"/overview", "/checkpoints", "/vertices/sink", "source/metrics", flinktest.WorkerA + "/metrics"} {
		h.Override(suffix, flinktest.Reply(http.StatusInternalServerError, `{"errors":["Internal server error."]}`))
	}

	reading := h.poll()

	assert.Nil(t, reading.Failure)
	assert.Equal(t, "HTTP 500", reading.Checkpoints.Failure.Detail)
	assert.Equal(t, "HTTP 500", reading.Metrics.Vertices[1].Failure.Detail)
	assert.Equal(t, "HTTP 500", reading.Metrics.Workers[0].Failure.Detail)
	source := reading.Metrics.Vertices[0]
	assert.Nil(t, source.Failure)
	assert.Equal(t, int64(hourMillis), clockOf(source.Subtasks[0]))
	assert.Empty(t, source.Subtasks[0].Sources)
	assert.True(t, reading.Metrics.Workers[1].CPUNanos.Known)

	h.Override("/vertices/sink", nil)
	h.Override("source/metrics", nil)
	requireTrueAtFetch(t, h.poll().Metrics)
}
