package model

import (
	"slices"
	"strconv"
	"time"
)

// markerOffsets is the most that the markers at the end of a log usually come to. They take offsets
// that some clients never commit past, and Describe rights cannot tell them from records.
const markerOffsets = 2

// flinkMarkerOffsets takes its place for a source that has room and says that nothing is pending.
const flinkMarkerOffsets = 256

// partitionFacts is a Partition with what the rules need besides.
type partitionFacts struct {
	Partition
	topic  *topic
	log    *partitionLog
	commit *commitTrack // Nil if there is none.
	losses *lossTrack   // Nil unless it is behind, or has lost records.
	// ownerHost is where the Owner runs, if that is known.
	ownerHost string

	// fromFlink says that the position is Flink's own, and at is the time that it is true for.
	fromFlink bool
	at        time.Duration
	// trueLag is the lag when the position was last truly known: it has no sawtooth.
	trueLag Opt[int64]
	// trueAt is that time, where it is not at.
	trueAt Opt[time.Duration]
	replay Opt[int64]

	// oldest is the offset of the oldest unread record, if there is one.
	oldest Opt[int64]
	// atLeast is a lower bound on the time behind. If judged, it is that time or its stand-in.
	atLeast time.Duration
	judged  bool
	// paceAssumed says that it would be further behind if it commits more often than is assumed.
	paceAssumed bool
	// lagging says that its lag matters, and that it is the reader's doing.
	lagging bool
	// unread says that it gets input and that nobody reads it.
	unread bool
	// standing is for how long the position has not moved while there was something to read.
	standing time.Duration
	// overdue says that this is longer than its cadence explains.
	overdue bool
	cadence cadence
	// markers is the lag that may be nothing but transaction markers.
	markers int64
	// swing is how far batches of input move its lag.
	swing  float64
	growth [3]growth // Over shortWindow, rateWindow and slowWindow.
}

// growth is the change in lag per second, and the part of it that could be an error of timing.
type growth struct {
	rate  Opt[float64]
	noise float64
	// brief says that it was measured over less than a minute, in which a few percent do not show.
	brief bool
}

var growthWindows = [3]time.Duration{shortWindow, rateWindow, slowWindow}

func (p *partitionFacts) id() partitionID { return partitionID{p.Topic, p.Partition.Partition} }

func (p *partitionFacts) name() Text {
	return say("{}/{}", named(p.Topic), exact(p.Partition.Partition))
}

func (f *facts) readPartitions(passed map[partitionID]int64) {
	logs, total := make([][]*partitionLog, len(f.topics)), 0
	for i, t := range f.topics {
		logs[i] = f.logsOf(t)
		total += len(logs[i])
	}
	f.room = slices.Grow(f.room[:0], total)[:total]
	f.partitions = make([]*partitionFacts, 0, total)
	for i, t := range f.topics {
		first := len(f.partitions)
		for _, l := range logs[i] {
			p := &f.room[len(f.partitions)]
			*p = partitionFacts{Partition: Partition{Topic: t.name, Partition: l.layout.Partition}, topic: t, log: l}
			f.readPartition(p, passed)
			f.partitions = append(f.partitions, p)
		}
		if f.byTopic = append(f.byTopic, f.partitions[first:]); f.abandoned(t, f.partitions[first:]) {
			for _, p := range f.partitions[first:] {
				p.State, p.unread, p.oldest = PartitionAbandoned, false, Opt[int64]{}
			}
		}
	}
	f.live = make([]*partitionFacts, 0, len(f.partitions))
	for _, p := range f.partitions {
		if p.State == PartitionLive {
			f.live = append(f.live, p)
		}
	}
}

// logsOf has empty logs for partitions known only from a position, as in a topic that is forbidden.
func (f *facts) logsOf(t *topic) []*partitionLog {
	if len(t.logs) > 0 {
		return t.logs
	}
	var unread topic
	note := func(id partitionID) {
		if flinkSpelling(id.topic) == flinkSpelling(t.name) {
			unread.log(id.partition)
		}
	}
	if f.group != nil {
		for id := range f.group.commits {
			note(id)
		}
		for id := range f.group.owners {
			note(id)
		}
	}
	if f.flink != nil {
		for id := range f.flink.positions {
			note(id)
		}
	}
	return unread.logs
}

func (f *facts) readPartition(p *partitionFacts, passed map[partitionID]int64) {
	id := p.id()
	source := f.findReader(p, id)
	end, hasEnd := p.log.ends.Last()
	p.Leader, p.End, p.Start = p.log.layout.Leader, Opt[int64]{end.Value, hasEnd}, p.log.startAt(end.At)
	if !hasEnd {
		if p.commit != nil {
			p.Position = p.commit.offset
		}
		return
	}
	current := f.current(p.log.freshness) && p.topic.failure == nil
	if current {
		p.Input = p.log.inputOver(rateWindow)
	}
	if f.losses != nil && current {
		f.losses.follow(f, p, source)
	}
	if source == nil || !p.placeByFlink(source) {
		current = current && f.group != nil && f.current(f.group.freshness)
		f.placeByCommit(p, id)
	}
	p.unread = current && f.nobodyReads(p)

	switch {
	case !p.Position.Known && current && p.commit == nil, !p.Position.Known && source != nil && f.group == nil:
		p.State = PartitionNoPosition
	case !p.Position.Known, p.Position.Value > p.End.Value:
		p.Processing = Opt[float64]{}
	case !current:
		p.State, p.Input, p.Processing = PartitionStale, Opt[float64]{}, Opt[float64]{}
		p.measureLag()
	default:
		p.State = PartitionLive
		p.measureLag()
		f.measureAge(p, passed)
	}
}

// findReader sets the partition's commit and owner, and returns Flink's position if it is current.
func (f *facts) findReader(p *partitionFacts, id partitionID) *sourceTrack {
	if p.topic.transactional {
		p.markers = markerOffsets
	}
	if f.group != nil {
		if commit := f.group.commits[id]; commit != nil && commit.generation == p.topic.generation {
			p.commit = commit
		}
		if member := f.group.owners[id]; member != nil {
			p.Owner, p.Member, p.ownerHost = member.name(), member, member.Host
			p.markers = max(p.markers, 1) // A live member would have read a record.
		}
	}
	if f.job == nil || f.job.Stale {
		return nil
	}
	source := f.flink.positions[partitionID{flinkSpelling(id.topic), id.partition}]
	if source == nil || !f.flink.recent(source.sampled, f.now, f.settings.Interval) {
		return nil
	}
	vertex, _ := f.flink.vertex(source.owner.vertex)
	p.Owner = "#" + strconv.Itoa(source.owner.index) + " " + vertex.Name
	if s := f.flink.subtasks[source.owner]; s != nil {
		p.ownerHost, p.markers = s.latest.Host, max(p.markers, 1)
		// Flink's position never passes markers, of which each of a producer's subtasks leaves one.
		load := s.load(true)
		if last, ok := s.last(); ok && last.pending() == Some[int64](0) && load.Busy.Value+load.Backpressured.Value < halfBusy {
			p.markers = flinkMarkerOffsets
		}
	}
	return source
}

func (p *partitionFacts) measureLag() {
	position, end := p.Position.Value, p.End.Value
	from := min(max(position, p.Start.Value), end)
	p.Lag = Some(end - from)
	if p.Start.Known {
		p.Lost = Some(p.withoutMarker(p.Start.Value - position))
	}
	if p.log.stableKnown {
		p.HeldBack = Some[int64](0)
		// A reader that has passed the last stable offset does not wait for transactions.
		if stable, blocked := p.log.blockedAt.Get(); blocked && position <= stable {
			p.HeldBack = Some(max(end-max(stable, from), 0))
		}
	}
}

// withoutMarker is a count of deleted offsets, or 0 if they may all have been markers. A single one
// always may, whether or not the consumer is there to show it.
func (p *partitionFacts) withoutMarker(deleted int64) int64 {
	if deleted > max(p.markers, 1) {
		return deleted
	}
	return 0
}

// lapsed says that it could be read before, and cannot be now.
func (p *partitionFacts) lapsed() bool {
	return p.State == PartitionStale || (p.State == PartitionUnknown && p.log.readAt.Known && p.log.failure != nil)
}

// parked says that all there is to read sits behind an open transaction.
func (p *partitionFacts) parked() bool {
	return p.HeldBack.Value > 0 && p.Lag.Value-p.HeldBack.Value <= p.markers
}

// justReleased says that its lag is within the SLO, and no older than a long transaction that has
// only just been committed.
func (f *facts) justReleased(p *partitionFacts) bool {
	held := p.log.blockPace
	return held > shortWindow && f.now.since(p.log.blockedSince) < rateWindow &&
		p.atLeast >= f.floor() && p.atLeast <= min(held+f.floor(), f.settings.SLO)
}

const inputLately = 10 * time.Minute

// hasInput says that records have arrived within inputLately.
func (p *partitionFacts) hasInput(now moment) bool {
	if rose, ok := p.log.ends.LastRise(); ok {
		return now.since(rose) < inputLately
	}
	mark, ok := p.log.index.From(now.millisAt(now.elapsed - inputLately))
	end, _ := p.log.ends.Last()
	return ok && p.topic.believed() && mark.Offset < end.Value
}

func (f *facts) nobodyReads(p *partitionFacts) bool {
	if p.Owner != "" || !p.hasInput(f.now) {
		return false
	}
	g := f.group
	switch {
	case f.job != nil && !f.job.Stale && len(f.flink.positions) > 0:
		// Flink has no reader for it. A commit that moves would be another job's.
		return f.flink.refreshes > 1 && f.loaded && p.Processing.Value == 0
	case f.endedJobs != nil:
		return true
	case g == nil || f.flink != nil:
		return false
	case len(g.owners) > 0:
		return !g.rebalancingSince.Known
	case g.unattended():
		return true
	case g.members().Value > 0:
		return false
	case !g.lastMove.Known:
		return p.overdue
	case p.commit == nil:
		// The others have been committed since this one was seen to get input.
		first, _ := p.log.ends.First()
		then, _ := p.log.endAt(g.lastMove.Value - rateWindow)
		return then > first.Value
	default:
		return f.cadence.learned && f.now.since(g.lastMove.Value) > 2*f.cadence.overdueAfter() && p.standing > 2*f.cadence.overdueAfter()
	}
}

// abandoned says that the members read other topics, and that this one has no input.
func (f *facts) abandoned(t *topic, partitions []*partitionFacts) bool {
	if slices.Contains(f.settings.IgnoreTopics, t.name) {
		return true
	}
	return f.group != nil && len(f.group.owners) > 0 && !slices.ContainsFunc(partitions, func(p *partitionFacts) bool {
		return p.Owner != "" || p.hasInput(f.now) || (p.State != PartitionLive && p.State != PartitionNoPosition)
	})
}
