package kafkastate

import (
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/timeindex"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// clockTolerance is how far a record's timestamp may be from the time of its arrival.
const clockTolerance = time.Minute

// topicPast is what look-ups by time have shown about a whole topic.
type topicPast struct {
	// totals is the sum of the partitions' offsets at each time asked, in epoch milliseconds.
	totals map[int64]int64
	// doubt says why the timestamps cannot be believed. Once raised it stays.
	doubt text.Text
	// probedAt is when it was last asked whether any record is dated in the future.
	probedAt opt.Opt[time.Duration]
	// fresh says that a record was found with a timestamp close to our own clock.
	fresh bool
	// passed says that the timestamps have passed their checks once.
	passed bool
	// highest is the highest level that its input has had, roughly, going by the one log that is sampled.
	highest opt.Opt[float64]
	sampled *partitionLog
}

func (k *Cluster) applyLookups(replies []sample.LookupReply, now clock.Moment) {
	type asked struct {
		topic  *topic
		millis int64
	}
	answered := map[asked]bool{}
	for _, reply := range replies {
		if t := k.topics[reply.Topic]; t != nil && t.find(reply.Partition) != nil && t.applyLookup(reply, now) {
			answered[asked{t, reply.Millis}] = true
		}
	}
	for a := range answered {
		a.topic.sumAt(a.millis)
		a.topic.checkClocks()
	}
}

// applyLookup returns whether the reply left a mark.
func (t *topic) applyLookup(reply sample.LookupReply, now clock.Moment) bool {
	l := t.find(reply.Partition)
	l.findings()
	end, hasEnd := l.ends.Last()
	l.lookupFailure, l.lookupFailedAt = reply.Failure, now.Elapsed
	if reply.Failure != nil || !hasEnd {
		return false
	}
	if doubt := l.doubts(reply, now); doubt != nil && t.past.doubt == nil {
		t.past.doubt = doubt
	}
	if reply.Stamp.Known && now.Since(now.ElapsedAt(reply.Stamp.Value)) <= clockTolerance {
		t.past.fresh = true
	}
	if now.ElapsedAt(reply.Millis) > now.Elapsed {
		t.past.probedAt = opt.Some(now.Elapsed)
		return false
	}
	if start, _ := l.starts.Last(); reply.Stamp.Known && start.Value > 0 && reply.Offset == opt.Some(start.Value) {
		l.keptFor = opt.Some(now.Since(now.ElapsedAt(reply.Stamp.Value)))
	}
	stamp := max(reply.Stamp.Value, reply.Millis)
	l.index.Add(timeindex.Mark{Asked: reply.Millis, Offset: reply.Offset.Or(end.Value), Stamp: stamp})
	return true
}

// doubts holds a reply against our own clock, and against the input that was seen to arrive.
func (l *partitionLog) doubts(reply sample.LookupReply, now clock.Moment) text.Text {
	if reply.Offset.Known {
		if now.ElapsedAt(reply.Stamp.Value) > now.Elapsed+clockTolerance {
			return text.New("are dated in the future")
		}
		return nil
	}
	end, _ := l.ends.Last()
	if start, ok := l.starts.Last(); ok && reply.Millis == 0 && end.Value-start.Value > evidence.MarkerOffsets {
		return text.New("have no timestamps")
	}
	// What arrived while the look-up was under way proves nothing.
	const inFlight = 4 * time.Second
	first, _ := l.ends.First()
	from, _ := l.endAt(max(now.ElapsedAt(reply.Millis)+clockTolerance/2, first.At))
	if to, ok := l.ends.Before(now.Elapsed - inFlight); ok && to.At > now.ElapsedAt(reply.Millis)+clockTolerance/2 && to.Value > from {
		return text.New("arrive with old timestamps, or none")
	}
	return nil
}

func (t *topic) sumAt(millis int64) {
	var total int64
	for _, l := range t.logs {
		mark, ok := l.index.At(millis)
		if !ok {
			return
		}
		total += mark.Offset
	}
	// A long watch adds a few times a minute. Starting afresh costs one more backfill.
	const maxTotals = 5000
	if t.past.totals == nil || len(t.past.totals) > maxTotals {
		t.past.totals = map[int64]int64{}
	}
	t.past.totals[millis] = total
}

func (t *topic) timestampsTrusted() bool { return t.past.passed && t.past.doubt == nil }

// checkClocks passes the timestamps if none lies in the future, and what arrives now is stamped
// now. An idle topic can show only the first.
func (t *topic) checkClocks() {
	if t.past.passed || !t.past.probedAt.Known {
		return
	}
	idle := true
	for _, l := range t.logs {
		idle = idle && (l.Failure != nil || l.inputOver(clock.RateWindow) == opt.Some(0.0))
	}
	t.past.passed = t.past.fresh || idle
}

// reach is the time from which the topic's input is known. A look-up before a log's start gives
// that start, which would read as no input.
func (t *topic) reach() (int64, bool) {
	var latestCut, earliest opt.Opt[int64]
	for _, l := range t.logs {
		first, ok := l.index.From(0)
		start, _ := l.starts.Last()
		end, _ := l.ends.Last()
		switch {
		case !ok:
			return 0, false
		case start.Value == end.Value:
			continue
		case first.Offset > start.Value:
			first.Stamp = first.Asked
		case start.Value > 0:
			latestCut = opt.Some(max(first.Stamp, latestCut.Value))
		}
		earliest = opt.Some(min(first.Stamp, earliest.Or(first.Stamp)))
	}
	return max(latestCut.Value, earliest.Value), earliest.Known
}

// bracket says between which times the record at an offset was written.
func (t *topic) bracket(l *partitionLog, offset int64, now clock.Moment) timeindex.Bracket {
	b := timeindex.Bracket{Offset: offset}
	if from, to, ok := l.ends.Passing(offset); ok {
		b.After = timeindex.Bound{Millis: now.MillisAt(from.At), Offset: from.Value, Known: true}
		b.Before = timeindex.Bound{Millis: now.MillisAt(to.At), Offset: to.Value, Known: true}
		if to.At-from.At <= max(tightBracket, now.Since(to.At)/50) {
			return b // What was seen needs no producer's clock.
		}
	} else if first, ok := l.ends.First(); ok && offset < first.Value {
		b.Before = timeindex.Bound{Millis: now.MillisAt(first.At), Offset: first.Value, Known: true}
	}
	if t.timestampsTrusted() {
		b = l.index.Narrow(b)
	}
	return b
}

// tightBracket, or 2% of a record's age if that is more, is the doubt that needs no more look-ups.
const tightBracket = 5 * time.Second
