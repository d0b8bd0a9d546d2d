package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

func TestKafka21(t *testing.T) {
	labtest.Long(t)
	t.Parallel()
	sideBySide(t, labtest.Kafka(t, broker.Options{Kafka21: true}), map[string]func(*testing.T, *broker.Cluster){
		"same_as_kafkas_tool": testSameAsKafkasTool,
		"lost_records":        testLostRecords,
		"unlike_yesterday":    testSpikeUnlikeYesterday,
		"ended_spike":         testEndedSpike,
	})
}

func TestOneFrozenBrokerOfThree(t *testing.T) {
	labtest.Long(t)
	t.Parallel()
	kafka := labtest.Kafka(t, broker.Options{Brokers: 3, FenceAfter: time.Hour})
	f := newFeed(t, kafka, 12)
	f.write(times(12, 1000)...)
	f.commit(times[int64](12, 0)...)
	f.produce(120)
	// Broker 1 is the controller, and the group's coordinator holds the positions in every partition.
	coordinator := kafka.Admin.FindGroupCoordinators(t.Context(), f.group)[f.group]
	require.NoError(t, coordinator.Err)
	frozen := int32(3)
	if coordinator.NodeID == frozen {
		frozen = 2
	}
	w := watch(t, f.flags()...)
	w.until("an input rate", func(r *report.Report) bool { return r.Rates.Input.Known })

	require.NoError(t, kafka.Freeze(int(frozen)))
	thaw := func() { assert.NoError(t, kafka.Thaw(int(frozen))) }
	t.Cleanup(thaw)
	first := w.until("stale partitions", func(r *report.Report) bool { return r.Lag.UnknownPartitions == 4 })
	outage := w.during(25 * time.Second)
	previous, fresh := first, 0
	w.assertEvery(outage, func(r *report.Report) bool {
		if r.Lag.Records.Value > previous.Lag.Records.Value {
			fresh++
		}
		previous = r
		for _, p := range r.Partitions {
			want := report.PartitionLive
			if p.Leader == opt.Some(frozen) {
				want = report.PartitionStale
			}
			if !assert.Equal(t, want, p.State, "partition %d", p.Partition) {
				return false
			}
		}
		return assert.Equal(t, 4, r.Lag.UnknownPartitions) && assert.NotEmpty(t, r.Problems)
	})
	t.Logf("the live partitions had new figures %d times in 25 s", fresh)
	assert.GreaterOrEqual(t, fresh, 20)

	thaw()
	w.until("all partitions to be live again", func(r *report.Report) bool { return r.Lag.UnknownPartitions == 0 })
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return assert.NotEqual(t, report.DrainClosing, r.Drain.State) && assert.GreaterOrEqual(t, r.Lag.Growth.Value, 0.0) &&
			assert.NotEqual(t, report.ShapeFalling, r.Lag.Shape)
	})
}
