package kafka_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

var endsFromEachBroker = slices.Repeat([]kmsg.Key{kmsg.ListOffsets}, brokerCount)

func TestFirstPollIsComplete(t *testing.T) {
	c := newCluster(t)
	s := c.reader().Poll(t.Context(), watchBilling)

	assert.Equal(t, seededCommits, commits(t, s))
	assert.Equal(t, seededEnds, ends(s, "orders"))
	require.Len(t, s.GroupLists, brokerCount)
	assert.Equal(t, []string{"billing"}, s.GroupLists[c.CoordinatorFor("billing")].Groups)
	orders := layout(t, s, "orders")
	assert.NotEmpty(t, orders.ID)
	for i, partition := range orders.Partitions {
		assert.Equal(t, int32(i), partition.Partition)
		assert.Equal(t, opt.Some(int32(i%brokerCount)), partition.Leader)
	}
	for i, address := range c.ListenAddrs() {
		assert.Equal(t, sample.Broker{ID: int32(i), Address: address}, s.Topology.Brokers[i])
		assert.Equal(t, int32(i), s.Offsets[i].Broker)
	}
	assert.Zero(t, s.Elapsed)
}

func TestWarmPollReadsCommitsThenEndsAndNothingElse(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)

	var sample sample.Sample
	sent := c.sentDuring(func() { sample = reader.Poll(t.Context(), watchBilling) })

	assert.Equal(t, append([]kmsg.Key{kmsg.OffsetFetch}, endsFromEachBroker...), sent)
	assert.Nil(t, sample.Topology)
	assert.Nil(t, sample.GroupLists)
	for _, reading := range sample.Offsets {
		assert.GreaterOrEqual(t, reading.At-reading.Took, sample.Commits[0].At)
	}
}

func TestEveryVersionWorksWithNoFlag(t *testing.T) {
	const groups = 12
	for name, version := range map[string]struct {
		versions       *kversion.Versions
		commitRequests int
	}{
		"2.1": {kversion.V2_1_0(), groups},
		"2.8": {kversion.V2_8_0(), groups},
		"3.0": {kversion.V3_0_0(), brokerCount},
		"4.0": {kversion.V4_0_0(), brokerCount},
		"new": {kversion.Stable(), brokerCount},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, kfake.MaxVersions(version.versions))
			for i := 1; i < groups; i++ {
				c.commit(fmt.Sprintf("group-%02d", i), "orders", int64(i))
			}
			reader, fleet := c.reader(), sample.KafkaScope{AllGroups: true}
			reader.Poll(t.Context(), fleet)

			var s sample.Sample
			sent := c.sentDuring(func() { s = reader.Poll(t.Context(), fleet) })
			assert.Equal(t, append(slices.Repeat([]kmsg.Key{kmsg.OffsetFetch}, version.commitRequests), endsFromEachBroker...), sent)
			assert.Equal(t, seededEnds, ends(s, "orders"))
			require.Len(t, s.Commits, groups)
			for i := 1; i < groups; i++ {
				assert.Equal(t, fmt.Sprintf("group-%02d", i), s.Commits[i].Group)
				assert.Equal(t, offsets{0: int64(i)}, offsets{}.add(s.Commits[i].Topics, "orders"))
			}

			survey := reader.Survey(t.Context(), watchBilling)
			assert.Equal(t, "Empty", survey.Members[0].State)
			assert.Equal(t, seededEnds, logOffsets(survey, sample.OffsetLastStable, "orders"))
			assert.Nil(t, survey.Configs[0].Failure)
			assert.Len(t, survey.Sizes[0].Partitions, 2)
			found := reader.LookUp(t.Context(), []sample.Lookup{{Topic: "orders", Millis: stampOf(4).UnixMilli()}})
			assert.Equal(t, opt.Some(int64(4)), found.Lookups[0].Offset)
		})
	}
}

func TestEndsCoverPartitionsWithoutCommitsAndExtraTopics(t *testing.T) {
	c := newCluster(t)
	c.createTopic("audit", 1)
	c.commit("partial", "orders", 7)

	sample := c.reader().Poll(t.Context(), sample.KafkaScope{Groups: []string{"partial"}, Topics: []string{"audit"}})

	assert.Equal(t, offsets{0: 7}, commits(t, sample))
	assert.Equal(t, seededEnds, ends(sample, "orders"))
	assert.Equal(t, offsets{0: 0}, ends(sample, "audit"))
}

func TestUnknownGroupIsSoughtAgainAfterAPause(t *testing.T) {
	c := newCluster(t)
	reader, scope := c.reader(), sample.KafkaScope{Groups: []string{"late"}}
	assert.Equal(t, sample.FailureNotFound, kindOf(reader.Poll(t.Context(), scope).Commits[0].Failure))

	assert.Empty(t, c.sentDuring(func() {
		assert.Equal(t, sample.FailureNotFound, kindOf(reader.Poll(t.Context(), scope).Commits[0].Failure))
	}))
	assert.Equal(t, sample.FailureNotFound, kindOf(reader.Survey(t.Context(), scope).Members[0].Failure))

	c.commit("late", "orders", 3)
	c.skip(3 * time.Second)
	sample := reader.Poll(t.Context(), scope)
	assert.Equal(t, offsets{0: 3}, commits(t, sample))
	assert.Equal(t, seededEnds, ends(sample, "orders"))
}

func TestLeaderMoveIsFollowedWithinOnePoll(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	require.NoError(t, c.MoveTopicPartition("orders", 0, 2))

	sample := reader.Poll(t.Context(), watchBilling)

	assert.Equal(t, seededEnds, ends(sample, "orders"))
	assert.Equal(t, opt.Some(int32(2)), layout(t, sample, "orders").Partitions[0].Leader)
	assert.Len(t, sample.Offsets, brokerCount)
}

func TestCoordinatorMoveIsFollowedWithinOnePoll(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	for before := c.CoordinatorFor("billing"); c.CoordinatorFor("billing") == before; {
		c.RehashCoordinators()
	}

	sample := reader.Poll(t.Context(), watchBilling)

	assert.Equal(t, seededCommits, commits(t, sample))
	assert.Len(t, sample.GroupLists, brokerCount)
}

func TestGroupIsFoundWhereListingIsRefused(t *testing.T) {
	c := newCluster(t)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListGroups}, TopLevel: true, Err: kerr.ClusterAuthorizationFailed, Count: -1})
	reader := c.reader()

	s := reader.Poll(t.Context(), watchBilling)

	assert.Equal(t, sample.FailureForbidden, kindOf(s.GroupLists[0].Failure))
	assert.Equal(t, seededCommits, commits(t, s))
	assert.Equal(t, "Empty", reader.Survey(t.Context(), watchBilling).Members[0].State)
	assert.Len(t, c.sentDuring(func() { reader.Poll(t.Context(), watchBilling) }), 1+brokerCount)
}

func TestGroupWithoutACoordinatorIsNotCalledMissing(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.CoordinatorNotAvailable, Count: -1})

	s := reader.Poll(t.Context(), watchBilling)

	assert.Equal(t, sample.FailureMoved, kindOf(s.Commits[0].Failure))
	assert.Equal(t, seededEnds, ends(s, "orders"))
}

func TestOnePartitionFailsAlone(t *testing.T) {
	c := newCluster(t)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: "orders", Partitions: []int32{3}, Err: kerr.OffsetNotAvailable, Count: -1})
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)

	var s sample.Sample
	sent := c.sentDuring(func() { s = reader.Poll(t.Context(), watchBilling) })

	assert.Equal(t, offsets{0: 10, 1: 11, 2: 12, 4: 14, 5: 15}, ends(s, "orders"))
	failed := s.Offsets[0].Topics[0].Partitions[1]
	assert.Equal(t, sample.FailureMoved, kindOf(failed.Failure))
	assert.Zero(t, failed.Offset)
	assert.NotContains(t, sent, kmsg.Metadata, "a lasting failure must not cost metadata on every poll")
}
