package kafka_test

import (
	"context"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/sample"
)

func timed(action func()) time.Duration {
	start := time.Now()
	action()
	return time.Since(start)
}

func endsWithout(broker int32) offsets {
	live := maps.Clone(seededEnds)
	maps.DeleteFunc(live, func(partition int32, _ int64) bool { return partition%brokerCount == broker })
	return live
}

func TestSilentBrokerDelaysOnePollAndRecovers(t *testing.T) {
	t.Parallel()
	const timeout = 8 * time.Second
	c := newCluster(t)
	silent := (c.CoordinatorFor("billing") + 1) % brokerCount
	reader := c.reader(withTimeout(timeout))
	reader.Poll(t.Context(), watchBilling)
	reader.Survey(t.Context(), watchBilling)
	c.gates[silent].freeze()

	assert.Less(t, timed(func() { reader.Poll(t.Context(), watchBilling) }), timeout/2)
	assert.Less(t, timed(func() {
		for range 5 {
			c.skip(time.Second)
			poll, survey := reader.Poll(t.Context(), watchBilling), reader.Survey(t.Context(), watchBilling)
			assert.Equal(t, endsWithout(silent), ends(poll, "orders"))
			assert.Equal(t, endsWithout(silent), logOffsets(survey, sample.OffsetLastStable, "orders"))
			for _, s := range []sample.Sample{poll, survey} {
				assert.Equal(t, sample.FailureTimeout, kindOf(s.Offsets[silent].Failure))
				assert.Equal(t, c.ListenAddrs()[silent], s.Offsets[silent].Failure.Address)
			}
			assert.Equal(t, sample.FailureTimeout, kindOf(reader.LookUp(t.Context(), []sample.Lookup{lookupAt(silent, 0)}).Lookups[0].Failure))
		}
	}), timeout/5, "no lane waits for it again")

	c.gates[silent].thaw()
	require.Eventually(t, func() bool { return len(ends(reader.Poll(t.Context(), watchBilling), "orders")) == 6 }, patience, tick)
	assert.Equal(t, seededEnds, logOffsets(reader.Survey(t.Context(), watchBilling), sample.OffsetLastStable, "orders"))
}

func TestBrokerSilentFromTheStart(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	silent := c.CoordinatorFor("billing")
	c.gates[silent].freeze()
	reader := c.reader(withTimeout(2*time.Second), func(config *kafka.Config) { config.Bootstrap = c.ListenAddrs() })
	scope := sample.KafkaScope{Groups: []string{"billing"}, Topics: []string{"orders"}}

	s := reader.Poll(t.Context(), scope)

	assert.Equal(t, sample.FailureTimeout, kindOf(s.GroupLists[silent].Failure))
	assert.Equal(t, s.GroupLists[silent].Failure, s.Commits[0].Failure, "the group is not called missing")
	assert.Equal(t, endsWithout(silent), ends(s, "orders"))

	c.gates[silent].thaw()
	require.Eventually(t, func() bool {
		c.skip(time.Second)
		return reader.Poll(t.Context(), scope).Commits[0].Failure == nil
	}, patience, tick)
}

func TestLateCommitsAreThrownAway(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	coordinator := c.CoordinatorFor("billing")
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	c.gates[coordinator].freeze()

	s := reader.Poll(t.Context(), watchBilling)
	assert.Equal(t, sample.FailureTimeout, kindOf(s.Commits[0].Failure))
	assert.Equal(t, endsWithout(coordinator), ends(s, "orders"), "the group's topics are remembered")

	c.commit("billing", "orders", 9)
	c.gates[coordinator].thaw()
	require.Eventually(t, func() bool {
		s = reader.Poll(t.Context(), watchBilling)
		return s.Commits[0].Failure == nil
	}, patience, tick)
	assert.Equal(t, int64(9), commits(t, s)[0])
}

func TestFarAwayClusterIsWaitedFor(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Second
	c := newCluster(t)
	for _, gate := range c.gates {
		gate.slowBy(timeout / 4) // Longer than a near broker is given.
	}
	reader := c.reader(withTimeout(timeout))

	for range 2 {
		sample := reader.Poll(t.Context(), watchBilling)
		assert.Equal(t, seededCommits, commits(t, sample))
		assert.Equal(t, seededEnds, ends(sample, "orders"))
	}
}

func TestIdleConnectionClosedByTheBrokerCostsNoReading(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	for _, gate := range c.gates {
		gate.hangUp()
	}

	sample := reader.Poll(t.Context(), watchBilling)

	assert.Equal(t, seededCommits, commits(t, sample))
	assert.Equal(t, seededEnds, ends(sample, "orders"))
}

func TestLosingTheWholeClusterIsSaidOnEveryPoll(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)
	address := c.ListenAddrs()[0]
	for _, gate := range c.gates {
		require.NoError(t, gate.Close())
		gate.hangUp()
	}

	for range 2 {
		s := reader.Poll(t.Context(), watchBilling)
		require.NotNil(t, s.Topology)
		assert.Equal(t, &sample.Failure{Kind: sample.FailureUnreachable, Address: address, Detail: "connection refused"}, s.Topology.Failure)
		assert.Equal(t, sample.FailureUnreachable, kindOf(s.Commits[0].Failure))
	}
}

func TestCallsInFlightEndAtOnce(t *testing.T) {
	for _, byClose := range []bool{false, true} {
		c := newCluster(t)
		reader := c.reader(withTimeout(time.Minute))
		c.gates[0].freeze()
		ctx, cancel := context.WithCancel(t.Context())
		var calls sync.WaitGroup
		calls.Go(func() { assert.Zero(t, reader.Poll(ctx, watchBilling)) })
		calls.Go(func() { assert.Zero(t, reader.Survey(ctx, watchBilling)) })
		calls.Go(func() { assert.Zero(t, reader.LookUp(ctx, []sample.Lookup{lookupAt(0, 0)})) })
		require.Eventually(t, func() bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			return len(c.requests) == 3
		}, patience, tick)

		assert.Less(t, timed(func() {
			if byClose {
				reader.Close()
			} else {
				cancel()
			}
			calls.Wait()
		}), patience)
		cancel()

		c.gates[0].thaw()
		sent := c.sentDuring(func() { reader.Poll(t.Context(), watchBilling) })
		if byClose {
			assert.Empty(t, sent)
		} else {
			assert.Contains(t, sent, kmsg.ListOffsets, "a cancellation is not held against the broker")
		}
	}
}

func TestLanesRunSideBySide(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	var lanes sync.WaitGroup
	repeat := func(call func()) {
		lanes.Go(func() {
			for range 20 {
				call()
			}
		})
	}
	repeat(func() { assert.Equal(t, seededEnds, ends(reader.Poll(t.Context(), watchBilling), "orders")) })
	repeat(func() { assert.Equal(t, "Empty", reader.Survey(t.Context(), watchBilling).Members[0].State) })
	repeat(func() { assert.Nil(t, reader.LookUp(t.Context(), []sample.Lookup{lookupAt(1, 2)}).Lookups[0].Failure) })
	lanes.Wait()
}
