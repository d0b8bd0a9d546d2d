package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/series"
)

// lossLedger remembers the records that were deleted before a subject read them. The offsets
// forget them as soon as auto.offset.reset moves the position on.
type lossLedger struct {
	// partitions has those that are behind, or have lost records.
	partitions map[partitionID]*lossTrack
	// passed counts the lost offsets that positions have moved past.
	passed int64
	// deletedAt is when unread records were last seen to be deleted.
	deletedAt Opt[time.Duration]
	// told is the count in the last event, at toldAt.
	told    int64
	toldAt  time.Duration
	changes changeLog
}

// lossesOf outlives the subject's watch, so that leaving a subject forgets nothing.
func (m *Model) lossesOf(w *watch) *lossLedger {
	byJob, byGroup := Subject{Job: w.jobName}, Subject{Group: w.group}
	if w.group == "" {
		return entry(m.losses, byJob, func() *lossLedger { return &lossLedger{} })
	}
	if early := m.losses[byJob]; early != nil && w.jobName != "" {
		delete(m.losses, byJob)
		m.losses[byGroup] = early // The job has been matched to its group, and its own positions are the truer.
	}
	return entry(m.losses, byGroup, func() *lossLedger { return &lossLedger{} })
}

// follow takes a partition's position before its rates are measured.
func (l *lossLedger) follow(f *facts, p *partitionFacts, source *sourceTrack) {
	p.losses = l.partitions[p.id()]
	position, readAt, placed := p.latestPosition(source)
	start, hasStart := p.log.startAt(readAt).Get()
	// A running job has read beyond its commits, so they show nothing while its own positions are missing.
	jobAhead := source == nil && (f.awaited || (f.flink != nil && !jobEnded(f.flink.state) && !f.flink.halted()))
	if t := p.losses; t != nil && !jobAhead && (!placed || t.generation != p.topic.generation) {
		l.pass(t, t.overtakenBy(p))
		*t = lossTrack{lost: t.lost, generation: p.topic.generation}
	}
	if !placed || !hasStart || jobAhead {
		return
	}
	if p.losses == nil {
		if !f.wasBehind && position.Value >= start {
			return
		}
		if l.partitions == nil {
			l.partitions = map[partitionID]*lossTrack{}
		}
		p.losses = &lossTrack{generation: p.topic.generation}
		l.partitions[p.id()] = p.losses
	}
	t, before := p.losses, p.losses.lost+p.losses.overtakenBy(p)
	t.moveTo(position, start, p.log)
	l.pass(t, t.checkMoves(p))
	if rose, ok := p.log.starts.LastRise(); ok && t.lost+t.overtakenBy(p) > before {
		l.deletedAt = Some(max(l.deletedAt.Value, rose))
	}
	t.skips = slices.DeleteFunc(t.skips, func(s series.Point) bool { return f.now.since(s.At) > 2*slowWindow })
	if !f.wasBehind && t.lost == 0 && position.Value >= start && !t.jumpUnchecked() {
		delete(l.partitions, p.id())
	}
}

func (l *lossLedger) pass(t *lossTrack, offsets int64) {
	t.lost += offsets
	l.passed += offsets
}

// latestPosition gives the position with the time at which it got there, and when it was last read.
func (p *partitionFacts) latestPosition(source *sourceTrack) (position series.Point, readAt time.Duration, ok bool) {
	if source != nil && source.position.Known {
		position, _ = source.history.Last()
		position.At, _ = source.history.LastRise()
		return position, source.sampled, true
	}
	if c := p.commit; c != nil && c.offset.Known {
		return series.Point{At: c.since, Value: c.offset.Value}, c.listedAt, true
	}
	return series.Point{}, 0, false
}

// observe adds what has been passed to the facts' totals, and says whether records are still being lost.
func (l *lossLedger) observe(f *facts) {
	// Retention deletes a segment at a time, and looks every five minutes by default.
	const memory = 10 * time.Minute
	if l.passed > 0 {
		f.lag.Lost = Some(f.lag.Lost.Value + l.passed)
	}
	lost := f.lag.Lost.Value
	for _, p := range f.partitions {
		// What is left is next in line.
		f.losing = f.losing || (p.State == PartitionLive && p.Lost.Value > 0 && p.Lag.Value > 0)
		if p.losses != nil && p.losses.lost > 0 {
			p.Lost = Some(p.Lost.Value + p.losses.lost)
		}
	}
	f.losing = f.losing || (lost > 0 && l.deletedAt.Known && f.now.since(l.deletedAt.Value) < memory)
	// Once the log start has reached a consumer, what it falls short of its input is lost.
	if f.losing && f.trend == trendGrowing {
		f.lag.LossRate = f.lag.Growth
	}
	if lost > l.told && (l.told == 0 || f.now.since(l.toldAt) >= time.Minute) {
		l.told, l.toldAt = lost, f.now.elapsed
		l.changes.add(f.now.elapsed, EventLoss, say("{} records have been deleted unread", count(lost)))
	}
}

// lossSentence is empty if nothing has been lost.
func (f *facts) lossSentence() Text {
	switch lost := count(f.lag.Lost.Value); {
	case f.lag.Lost.Value == 0:
		return nil
	case f.lag.LossRate.Known:
		return say("{} records were deleted unread, and about {} more are being lost.", lost, perSecond(f.lag.LossRate.Value))
	default:
		return say("{} records were deleted unread.", lost)
	}
}
