package kafkastate

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/series"
	"github.com/whylag/whylag/model/opt"
)

// lossTrack tells, in one partition, the offsets that a position skipped from those that were read.
//
// A position below the log start does not prove a loss: the consumer may have fetched those records
// before they were deleted. Nor does a loss always show as one, since log starts are read less often
// than positions. What proves it is a step over deleted offsets that reading does not explain.
type lossTrack struct {
	generation int32
	// position is the last one, with the time at which it got there, and start the log start since.
	position opt.Opt[series.Point]
	start    int64
	// unchecked are the moves since the log start was last read.
	unchecked []move
	// read is what the last two moves read, and took how long the last one was in coming.
	read [2]int64
	took time.Duration
	// crossed says that the last move went over the log start.
	crossed bool
	// skips has, for each recent move, the offsets that were not read.
	skips []series.Point
	lost  int64
}

// move is one step forward of a position.
type move struct {
	from, to series.Point
	// start is the log start as known before it, and end the log end at from.
	start, end int64
}

func (m move) step() int64 { return m.to.Value - m.from.Value }

// nearStart says that the position was in the older half of the log.
func (m move) nearStart() bool { return m.from.Value-m.start < m.end-m.from.Value }

// A step is a jump if it is this many times the usual one: a little more where the log start was
// seen to be ahead of it, and much more otherwise.
const overtakenJump, unseenJump = 1.25, 3

func (t *lossTrack) moveTo(position series.Point, start int64, log *partitionLog) {
	const maxUnchecked = 64
	from := t.position.Value
	if t.position.Known && position.Value > from.Value && len(t.unchecked) < maxUnchecked {
		end, ok := log.endAt(from.At)
		if last, _ := log.ends.Last(); !ok {
			end = last.Value
		}
		t.unchecked = append(t.unchecked, move{from: from, to: position, start: t.start, end: end})
	}
	if !t.position.Known || position.Value != from.Value {
		t.position = opt.Some(position)
	}
	t.start = start
}

// overtakenBy counts the deleted offsets that the position has yet to pass.
func (t *lossTrack) overtakenBy(p *partition) int64 {
	if !t.position.Known {
		return 0
	}
	return p.withoutMarker(t.start - t.position.Value.Value)
}

// checkMoves returns the offsets lost in the moves that can now be judged.
func (t *lossTrack) checkMoves(p *partition) (lost int64) {
	latest, _ := p.log.starts.Last()
	for len(t.unchecked) > 0 {
		m := t.unchecked[0]
		overtaken := p.withoutMarker(m.start-m.from.Value) > 0
		if !overtaken && latest.At < m.to.At {
			break
		}
		start := latest.Value
		if overtaken && start > m.to.Value {
			start = m.start
		}
		skipped, deleted := t.judge(m, start, overtaken, p)
		if skipped > 0 {
			t.skips = append(t.skips, series.Point{At: m.to.At, Value: skipped})
		}
		lost += deleted
		t.read, t.took = [2]int64{m.step() - skipped, t.read[0]}, m.to.At-m.from.At
		t.unchecked = slices.Delete(t.unchecked, 0, 1)
	}
	return lost
}

// judge gives the part of a move that is no throughput, and the part that is lost. They differ by
// what was read of the deleted records, which cannot be known and is counted as both.
func (t *lossTrack) judge(m move, start int64, overtaken bool, p *partition) (skipped, lost int64) {
	deleted := p.withoutMarker(min(start, m.to.Value) - m.from.Value)
	crossedBefore := t.crossed
	t.crossed = deleted > 0 && start <= m.to.Value
	usual := t.usual()
	over := func(times float64) bool { return float64(m.step()) > times*float64(usual)+evidence.MarkerOffsets }
	jumped := usual > 0 && over(unseenJump)
	onTime := usual > 0 && m.to.At-m.from.At <= 2*t.took+time.Second
	keptUp := onTime && m.end-m.from.Value <= usual
	// Kafka Streams deletes its repartition topics' records as soon as it has committed them.
	purged := !overtaken && (p.topic.purgedByItsReader() || (start == m.to.Value && !jumped))
	switch {
	case deleted == 0, keptUp, purged:
		return 0, 0
	case !t.crossed && jumped:
		return m.step() - usual, m.step() - usual // It went to a log start that has gone since.
	case !t.crossed:
		return 0, 0
	case jumped && onTime && m.to.Value >= m.end:
		return m.step() - usual, max(m.step()-usual, deleted) // auto.offset.reset=latest skips the rest too.
	case jumped, overtaken && usual > 0 && over(overtakenJump):
		return m.step() - usual, deleted
	case crossedBefore, overtaken && !onTime:
		return deleted, deleted
	default:
		return 0, 0
	}
}

// jumpUnchecked says that a move may be a loss, which the next reading of the log start will show.
func (t *lossTrack) jumpUnchecked() bool {
	return t != nil && t.usual() > 0 && slices.ContainsFunc(t.unchecked,
		func(m move) bool { return m.step() > unseenJump*t.usual()+evidence.MarkerOffsets })
}

func (t *lossTrack) usual() int64 { return max(t.read[0], t.read[1]) }

// skippedBetween counts the offsets that were not read between two positions. A
// jump that has not been checked yet is no throughput either.
func (t *lossTrack) skippedBetween(from, to series.Point) (skipped int64) {
	if t == nil {
		return 0
	}
	within := func(at time.Duration) bool { return at > from.At && at <= to.At }
	for _, skip := range t.skips {
		if within(skip.At) {
			skipped += skip.Value
		}
	}
	for _, m := range t.unchecked {
		if usual := t.usual(); within(m.to.At) && usual > 0 && m.step() > unseenJump*usual {
			skipped += m.step() - usual
		}
	}
	return min(skipped, to.Value-from.Value)
}

// mayHaveSkipped says that the first moves were near the start of a log that retention cuts, and
// that the log start has not been read since. There is no usual step yet to tell a jump by.
func (t *lossTrack) mayHaveSkipped() bool {
	return t != nil && t.usual() == 0 && slices.ContainsFunc(t.unchecked, func(m move) bool { return m.start > 0 && m.nearStart() })
}
