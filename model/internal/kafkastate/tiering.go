package kafkastate

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// Look-ups by time keep out of remote storage. One that reaches it downloads indexes and part of a
// segment, and before Kafka 4.0 it does so on a thread that producers and consumers wait for.

// tiering is what a log's leader has said about its remote storage.
type tiering struct {
	localStart, pendingUpload opt.Opt[int64]
	// remoteFirst is LogOffsets.RemoteFirst.
	remoteFirst bool
	// unanswered says that the leader can tell one of those offsets, and that asking for it last failed.
	unanswered bool
}

// applyTiering comes after the Sample's configs.
func (k *Cluster) applyTiering(offsets sample.LogOffsets) {
	if offsets.Kind != sample.OffsetLocalStart && offsets.Kind != sample.OffsetPendingUpload {
		return
	}
	for _, read := range offsets.Topics {
		for _, p := range read.Partitions {
			l := k.topic(read.Topic).log(p.Partition)
			l.findings()
			if p.Failure == nil && offsets.Kind == sample.OffsetLocalStart {
				l.remoteFirst = offsets.RemoteFirst
			}
			// A partition with no leader is not looked up anyway, and no broker has been asked about it.
			l.unanswered = p.Failure != nil && p.Failure.Kind != sample.FailureUnsupported && l.layout.Leader.Known
		}
	}
	if offsets.Failure == nil || offsets.Failure.Kind == sample.FailureUnsupported {
		return
	}
	for _, t := range k.topics {
		for _, l := range t.logs {
			if t.mayBeTiered() && l.layout.Leader == opt.Some(offsets.Broker) {
				l.findings().unanswered = true
			}
		}
	}
}

// mayBeTiered says that the topic's config was asked for, and does not rule Kafka's tiered storage out.
func (t *topic) mayBeTiered() bool {
	c := t.config
	return c != nil && (c.Failure != nil || (c.RemoteStorage && !c.VendorTiering))
}

// localFrom is the first offset that a look-up finds without remote storage, if that is not the log's start.
func (l *partitionLog) localFrom() (offset int64, tiered bool) {
	start, _ := l.starts.Last()
	offset = l.localStart.Value
	if l.remoteFirst {
		offset = max(offset, l.pendingUpload.Value)
	}
	return offset, offset > start.Value
}

// horizon is the earliest time that may be looked up, in epoch milliseconds.
func (t *topic) horizon(now clock.Moment) int64 {
	reach := opt.Opt[time.Duration]{}
	limit := func(d time.Duration) { reach = opt.Some(min(d, reach.Or(d))) }
	remote := t.config != nil && t.config.RemoteStorage
	if remote && t.config.LocalRetentionMillis.Known && t.config.LocalRetentionMillis.Value >= 0 {
		limit(clock.Millis(t.config.LocalRetentionMillis.Value) * 9 / 10)
	}
	for _, l := range t.logs {
		from, tiered := l.localFrom()
		uploadsUnknown := l.remoteFirst && !l.pendingUpload.Known
		switch {
		case l.unanswered && t.mayBeTiered() && (!l.localStart.Known || uploadsUnknown):
			limit(0)
		case uploadsUnknown && (remote || tiered):
			limit(0) // Before Kafka 3.9 nothing tells which segments have been uploaded.
		case tiered:
			limit(l.localReach(from, now))
		case remote && !l.localStart.Known && t.config.LocalRetentionBytes.Known && t.config.LocalRetentionBytes.Value >= 0:
			limit(firstLocalReach)
		}
	}
	if !reach.Known {
		return 0
	}
	// Rounding up keeps the time the same from one plan to the next.
	return now.Wall.Add(-reach.Value).Truncate(time.Minute).Add(time.Minute).UnixMilli()
}

// firstLocalReach is the furthest that the first look-ups go in a local log of unknown age.
const firstLocalReach = 5 * time.Minute

// localReach is a cautious guess at how far back the log goes from an offset on: half of what its
// length suggests, and at most twice as far as has been looked already.
func (l *partitionLog) localReach(from int64, now clock.Moment) time.Duration {
	end, _ := l.ends.Last()
	length := float64(end.Value - from)
	if length <= 0 {
		return 0
	}
	reach := firstLocalReach
	if input := l.inputOver(clock.RateWindow).Value; input > 0 {
		reach = min(reach, clock.Seconds(length/input/2))
	}
	oldest, ok := l.index.From(1)
	if !ok {
		return reach
	}
	looked := now.Since(now.ElapsedAt(oldest.Asked))
	share := length / float64(max(end.Value-oldest.Offset, 1))
	return max(reach, time.Duration(float64(looked)*min(share/2, 2)))
}

// awaitsInput says that localReach needs a rate of input that is still being measured.
func (t *topic) awaitsInput() bool {
	return slices.ContainsFunc(t.logs, func(l *partitionLog) bool {
		_, tiered := l.localFrom()
		return tiered && l.Failure == nil && !l.inputOver(clock.RateWindow).Known
	})
}

// tooNear says that a horizon leaves no time even for the look-ups that check the producers' clocks.
func tooNear(horizon int64, now clock.Moment) bool { return horizon > recentProbe(now) }
