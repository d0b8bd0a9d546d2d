package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/whylag/whylag/kafka/internal/catalog"
	"github.com/whylag/whylag/kafka/internal/lane"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

const (
	// enoughInput is a number of records that gives a share to within about three points.
	enoughInput = 1000
	// liveWatch is how long the log ends are watched, and enoughLive how many records must come
	// meanwhile. At that rate, a last minute without enoughInput shows that timestamps are wrong.
	liveWatch  = 500 * time.Millisecond
	enoughLive = 100
	// clockSlack is how far ahead of our clock a record may be stamped and still be believed.
	clockSlack = time.Minute
	// tieredReach is the furthest look-up where older records are remote. A further one could
	// make the broker read from there.
	tieredReach = 10 * time.Minute
)

// findRecentInput marks in every partition the start of one and the same stretch of time: the
// shortest that holds enough records. Their number is what the partition weighs.
func (s *keySampler) findRecentInput(ctx context.Context) {
	s.readPlace(ctx, sample.OffsetStart, func(t *tail, offset int64) { t.start = offset })
	tiered := false
	s.readPlace(ctx, sample.OffsetLocalStart, func(t *tail, offset int64) {
		tiered = tiered || offset > t.start
		t.start = max(t.start, offset)
	})
	s.readPlace(ctx, sample.OffsetEnd, func(t *tail, offset int64) { t.recent, t.end = offset, offset })

	if s.lookBack(ctx, time.Minute) || s.watchEnds(ctx) {
		return
	}
	for _, window := range []time.Duration{tieredReach, time.Hour, 24 * time.Hour} {
		if (!tiered || window <= tieredReach) && s.lookBack(ctx, window) {
			return
		}
	}
	for _, t := range s.tails {
		t.recent = min(t.start, t.end)
	}
}

// readPlace visits the tails that have not failed. Only the local start is optional, since brokers
// before Kafka 3.5 have none.
func (s *keySampler) readPlace(ctx context.Context, place sample.OffsetKind, visit func(*tail, int64)) {
	settle := func(topic string, offset sample.PartitionOffset) {
		switch t := s.tails[wire.TopicPartition{Topic: topic, Partition: offset.Partition}]; {
		case t.failure != nil:
		case offset.Failure == nil:
			visit(t, offset.Offset)
		case place != sample.OffsetLocalStart:
			t.failure = offset.Failure
		}
	}
	fail := func(route catalog.Route, failure *sample.Failure) {
		for _, topic := range route.Topics {
			for _, partition := range topic.Partitions {
				settle(topic.Topic, sample.PartitionOffset{Partition: partition, Failure: failure})
			}
		}
	}
	for _, route := range s.plan.Leaderless {
		fail(route, wire.NoLeader())
	}
	for i, result := range s.askLeaders(ctx, lane.Kind{Name: string(place)}, place, s.plan) {
		if result.Failure != nil {
			fail(s.plan.Led[i], result.Failure)
		}
		for _, topic := range result.Value.Topics {
			for _, offset := range topic.Partitions {
				settle(topic.Topic, offset)
			}
		}
	}
}

// lookBack takes the records stamped within a window as recent, and says whether that will do.
func (s *keySampler) lookBack(ctx context.Context, window time.Duration) bool {
	now := time.Now()
	var lookups []sample.Lookup
	for _, t := range s.tails {
		if t.failure == nil && t.end > t.start {
			lookups = append(lookups, sample.Lookup{Topic: t.Topic, Partition: t.Partition, Millis: now.Add(-window).UnixMilli()})
		}
	}
	slices.SortFunc(lookups, comparePartitions)
	addresses, batches := s.routeLookups(lookups)
	for _, result := range s.askLookups(ctx, addresses, batches) {
		if result.Failure != nil {
			return false
		}
		for _, reply := range result.Value {
			// One record dated in the future would make all that follows it look recent.
			if reply.Failure != nil || reply.Stamp.Or(0) > now.Add(clockSlack).UnixMilli() {
				return false
			}
			t := s.tails[wire.TopicPartition{Topic: reply.Topic, Partition: reply.Partition}]
			t.recent = min(max(reply.Offset.Or(t.end), t.start), t.end)
		}
	}
	return s.recentInput() >= enoughInput
}

// watchEnds takes what arrives from now on as recent, and says whether that will do. It depends on
// no producer's clock.
func (s *keySampler) watchEnds(ctx context.Context) bool {
	arrives := func() bool {
		select {
		case <-time.After(liveWatch):
		case <-ctx.Done():
		}
		s.readPlace(ctx, sample.OffsetEnd, func(t *tail, offset int64) { t.end = max(t.end, offset) })
		return ctx.Err() == nil
	}
	for _, t := range s.tails {
		t.recent = t.end
	}
	if !arrives() || s.recentInput() < enoughLive {
		return false
	}
	for range enoughInput/enoughLive - 1 {
		if s.recentInput() >= enoughInput || !arrives() {
			break
		}
	}
	return true
}

func (s *keySampler) recentInput() (offsets int64) {
	for _, t := range s.tails {
		if t.failure == nil {
			offsets += t.input()
		}
	}
	return offsets
}
