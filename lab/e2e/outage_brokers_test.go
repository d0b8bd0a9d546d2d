package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// ward is a feed and the whylag that watches it.
type ward struct {
	feed
	*patient
}

// testBrokerFaults takes three groups through one fault after another.
func testBrokerFaults(t *testing.T, lab outageLab) {
	replicated := slices.Repeat([][]int32{{doomedBroker, safeBroker}, {safeBroker, doomedBroker}}, 3)
	feeds := map[string]feed{
		// A third of its partitions go with the broker.
		"part": lab.placedFeed(t, "part", safeBroker, spread()).flowing(),
		// Its commits go with the broker, and none of its partitions.
		"commits": lab.placedFeed(t, "commits", doomedBroker, times(6, []int32{safeBroker})).flowing(),
		// Another replica takes over.
		"replicated": lab.placedFeed(t, "replicated", safeBroker, replicated).flowing(),
	}
	wards := map[string]ward{}
	for name, f := range feeds {
		wards[name] = ward{f, admit(t, f.flags()...)}
	}
	each := func(t *testing.T, step string, look func(t *testing.T, name string, w ward)) {
		subtests := map[string]func(*testing.T, outageLab){}
		for name, w := range wards {
			subtests[step+"_"+name] = func(t *testing.T, _ outageLab) { look(t, name, ward{w.feed.in(t), w.patient.in(t)}) }
		}
		sideBySide(t, lab, subtests)
	}

	t.Run("moves", func(t *testing.T) { testMoves(t, ward{feeds["commits"].in(t), wards["commits"].patient.in(t)}) })
	t.Run("slow", func(t *testing.T) { testSlowBroker(t, ward{feeds["part"].in(t), wards["part"].patient.in(t)}) })
	for _, loss := range []struct {
		name       string
		begin, end func(id int) error
	}{{"frozen", lab.kafka.Freeze, lab.kafka.Thaw}, {"killed", lab.kafka.Kill, lab.kafka.Restart}} {
		t.Run(loss.name, func(t *testing.T) {
			require.NoError(t, lab.kafka.Place(t.Context(), feeds["replicated"].Topic, replicated))
			require.NoError(t, loss.begin(int(doomedBroker)))
			each(t, "during", assertBrokerIsMissed)
			require.NoError(t, loss.end(int(doomedBroker)))
			each(t, "after", func(_ *testing.T, _ string, w ward) {
				w.assertRecovers(w.gotThrough(), kafkaRefresh, kafkaIsLive)
				w.discharge(outageRate, brokerStalls())
			})
		})
	}
}

func brokerStalls() truth {
	return truth{causes: []report.Cause{report.CauseSlowBroker, report.CauseDraining}, pending: []sample.AlertName{sample.AlertSlow}, stalls: true}
}

// staleExactlyOn says that one broker's partitions in spread are left out, and that the others are
// live. One whose commit has passed the last end that was read is unknown, not stale.
func staleExactlyOn(id int32) func(*report.Report) bool {
	return func(r *report.Report) bool {
		return slices.EqualFunc(r.Partitions, spread(), func(p report.Partition, replicas []int32) bool {
			if replicas[0] == id {
				return p.State == report.PartitionStale || p.State == report.PartitionUnknown
			}
			return p.State == report.PartitionLive
		})
	}
}

// assertBrokerIsMissed watches until well after the controller has fenced the broker.
func assertBrokerIsMissed(t *testing.T, name string, w ward) {
	const span = 12 * time.Second
	switch name {
	case "part":
		w.until("stale partitions", staleExactlyOn(doomedBroker))
		w.assertEvery(w.during(span), func(r *report.Report) bool {
			return assert.True(t, staleExactlyOn(doomedBroker)(r)) && assert.True(t, hasProblem("left out of the totals")(r))
		})
	case "commits":
		w.until("lag to be unknown", func(r *report.Report) bool { return !r.Lag.Records.Known })
		w.assertEvery(w.during(span), func(r *report.Report) bool {
			return assert.Equal(t, report.StatusUnknown, r.Status) && assert.NotEmpty(t, r.Problems)
		})
	case "replicated":
		w.until("stale partitions", func(r *report.Report) bool { return r.Lag.UnknownPartitions == 3 })
		w.assertRecovers(w.gotThrough(), kafkaRefresh, kafkaIsLive)
	}
}

// testMoves moves the leaders and then the coordinator, away and back.
func testMoves(t *testing.T, w ward) {
	const offsets = "__consumer_offsets"
	led, err := w.kafka.Admin.ListTopicsWithInternal(t.Context(), offsets)
	require.NoError(t, err)
	hasNewCommits := func(after time.Time) func(*report.Report) bool {
		var then opt.Opt[int64]
		for _, r := range w.all() {
			if !r.Time.After(after) && len(r.Partitions) > 0 {
				then = r.Partitions[0].Position
			}
		}
		return func(r *report.Report) bool { return kafkaIsLive(r) && r.Partitions[0].Position.Value > then.Value }
	}
	for _, to := range []int32{slowBroker, safeBroker} {
		require.NoError(t, w.kafka.Place(t.Context(), w.Topic, times(6, []int32{to})))
		w.assertRecovers(w.gotThrough(), kafkaRefresh, func(r *report.Report) bool {
			return kafkaIsLive(r) && !slices.ContainsFunc(r.Partitions, func(p report.Partition) bool { return p.Leader != opt.Some(to) })
		})
	}
	for _, to := range []int32{slowBroker, doomedBroker} {
		replicas := make([][]int32, len(led[offsets].Partitions))
		for number, partition := range led[offsets].Partitions {
			if partition.Leader == doomedBroker {
				replicas[number] = []int32{to}
			}
		}
		require.NoError(t, w.kafka.Place(t.Context(), offsets, replicas))
		through := w.gotThrough()
		require.Equal(t, to, w.coordinator())
		w.assertRecovers(through, kafkaRefresh, hasNewCommits(through))
	}
	w.during(3 * time.Second)
	w.assertNothingFalse(outageRate, truth{})
}

// testSlowBroker delays one broker's replies to all its clients: first within whylag's timeout, then beyond.
func testSlowBroker(t *testing.T, w ward) {
	require.NoError(t, w.kafka.DelayReplies(1200*time.Millisecond))
	reports := w.during(8 * time.Second)
	assert.True(t, partitionsAreLive(reports[len(reports)-1]), "a broker that is only slow is waited for")

	require.NoError(t, w.kafka.DelayReplies(requestTimeout+time.Second))
	w.until("stale partitions", staleExactlyOn(slowBroker))
	w.assertEvery(w.during(5*time.Second), staleExactlyOn(slowBroker))

	require.NoError(t, w.kafka.DelayReplies(0))
	// A reply that is under way is still held back.
	w.assertRecovers(w.gotThrough().Add(requestTimeout), kafkaRefresh, kafkaIsLive)
	w.during(5 * time.Second)
	w.assertNothingFalse(outageRate, brokerStalls())
}
