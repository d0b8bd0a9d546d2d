package kafka_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/sample"
)

// delay makes every request to broker 0 take a while by the reader's clock, which otherwise stands still.
func (c *cluster) delay(by *atomic.Int64) *kafka.Reader {
	c.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if c.CurrentNode() == 0 {
			c.skip(time.Duration(by.Load()))
		}
		return nil, nil, false
	})
	return c.reader(func(config *kafka.Config) {
		config.Clock = func() time.Duration { return time.Duration(c.ahead.Load()) }
	})
}

// answered makes rounds of one look-up, and counts the requests. Each must have brought an answer.
func (c *cluster) answered(reader *kafka.Reader, partition int32, rounds int, pause time.Duration) (answers int) {
	sent := c.sentDuring(func() {
		for range rounds {
			if reader.LookUp(c.t.Context(), []sample.Lookup{lookupAt(partition, 4)}).Lookups[0].Failure == nil {
				answers++
			}
			c.skip(pause)
		}
	})
	var requests int
	for _, key := range sent {
		if key == kmsg.ListOffsets {
			requests++
		}
	}
	require.Equal(c.t, answers, requests)
	return answers
}

func TestLookupsBackOffFromASlowBrokerAlone(t *testing.T) {
	c := newCluster(t)
	var latency atomic.Int64
	reader := c.delay(&latency)
	reader.Poll(t.Context(), watchBilling)

	latency.Store(int64(time.Second))
	assert.Equal(t, 6, c.answered(reader, 0, 100, 0), "at once")
	assert.Equal(t, 100, c.answered(reader, 1, 100, 0), "by another broker")
	assert.InDelta(t, 17, c.answered(reader, 0, 120, time.Second/2), 1, "of two a second")

	latency.Store(0)
	c.skip(5 * time.Second)
	assert.Equal(t, 100, c.answered(reader, 0, 100, 0), "once it is well")
}

func TestADistantBrokerIsNotASlowOne(t *testing.T) {
	for latency, want := range map[time.Duration]int{400 * time.Millisecond: 100, 2 * time.Second: 5} {
		c := newCluster(t)
		var always atomic.Int64
		always.Store(int64(latency))
		reader := c.delay(&always)
		reader.Poll(t.Context(), watchBilling)

		assert.Equal(t, want, c.answered(reader, 0, 100, 0), latency)
	}
}
