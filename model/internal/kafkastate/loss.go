package kafkastate

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/changes"
	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/series"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// Losses remembers the records that were deleted before a subject read them. The offsets
// forget them as soon as auto.offset.reset moves the position on.
type Losses struct {
	// partitions has those that are behind, or have lost records.
	partitions map[evidence.PartitionID]*lossTrack
	// passed counts the lost offsets that positions have moved past.
	passed int64
	// deletedAt is when unread records were last seen to be deleted.
	deletedAt opt.Opt[time.Duration]
	// lastEventCount is the count in the last event, at lastEventAt.
	lastEventCount int64
	lastEventAt    time.Duration
	Changes        changes.Log
}

// follow takes a partition's position before its rates are measured.
func (l *Losses) follow(d *description, p *partition, source *evidence.Position) {
	p.losses = l.partitions[p.id]
	position, readAt, hasPosition := p.latestPosition(source)
	start, hasStart := p.log.startAt(readAt).Get()
	// A running job has read beyond its commits, so they show nothing while its own positions are missing.
	jobAhead := source == nil && (d.MetricsAwaited || (d.Job != nil && !d.Job.Ended && !d.Job.AllTasksDown))
	if t := p.losses; t != nil && !jobAhead && (!hasPosition || t.generation != p.topic.generation) {
		l.pass(t, t.overtakenBy(p))
		*t = lossTrack{lost: t.lost, generation: p.topic.generation}
	}
	if !hasPosition || !hasStart || jobAhead {
		return
	}
	if p.losses == nil {
		if !d.subject.WasBehind && position.Value >= start {
			return
		}
		if l.partitions == nil {
			l.partitions = map[evidence.PartitionID]*lossTrack{}
		}
		p.losses = &lossTrack{generation: p.topic.generation}
		l.partitions[p.id] = p.losses
	}
	t, before := p.losses, p.losses.lost+p.losses.overtakenBy(p)
	t.moveTo(position, start, p.log)
	l.pass(t, t.checkMoves(p))
	if rose, ok := p.log.starts.LastRise(); ok && t.lost+t.overtakenBy(p) > before {
		l.deletedAt = opt.Some(max(l.deletedAt.Value, rose))
	}
	t.skips = slices.DeleteFunc(t.skips, func(s series.Point) bool { return d.Now.Since(s.At) > 2*clock.SlowWindow })
	if !d.subject.WasBehind && t.lost == 0 && position.Value >= start && !t.jumpUnchecked() {
		delete(l.partitions, p.id)
	}
}

func (l *Losses) pass(t *lossTrack, offsets int64) {
	t.lost += offsets
	l.passed += offsets
}

// latestPosition gives the position with the time at which it got there, and when it was last read.
func (p *partition) latestPosition(source *evidence.Position) (position series.Point, readAt time.Duration, ok bool) {
	if source != nil && source.Offset.Known {
		position, _ = source.History.Last()
		position.At, _ = source.History.LastRise()
		return position, source.Sampled, true
	}
	if c := p.commit; c != nil && c.offset.Known {
		return series.Point{At: c.since, Value: c.offset.Value}, c.listedAt, true
	}
	return series.Point{}, 0, false
}

// AddEvent adds an event when the total of lost offsets has risen, at most once a minute.
func (l *Losses) AddEvent(lost int64, now clock.Moment) {
	if lost > l.lastEventCount && (l.lastEventCount == 0 || now.Since(l.lastEventAt) >= time.Minute) {
		l.lastEventCount, l.lastEventAt = lost, now.Elapsed
		l.Changes.Add(now.Elapsed, report.EventLoss, text.New("{} records have been deleted unread", text.Count(lost)))
	}
}
