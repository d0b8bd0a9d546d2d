package model

import "time"

// measureAge finds how far behind a live partition is. It interpolates between two times that
// enclose the oldest unread record, and never reaches beyond them.
func (f *facts) measureAge(p *partitionFacts, passed map[partitionID]int64) {
	id, end := p.id(), p.End.Value
	position := end - p.Lag.Value
	if p.Lag.Value <= p.markers && p.HeldBack.Value == 0 {
		passed[id] = end
		p.Behind, p.judged = Some(time.Duration(0)), true
		return
	}
	if markers := passed[id] - position; markers > 0 && markers <= p.markers && passed[id] < end {
		position = passed[id] // An old marker must not lend its age to the new record after it.
	}
	if p.parked() {
		position = end - p.HeldBack.Value
	}
	p.oldest = Some(position)

	age, exact := f.ageAt(p, position, p.at)
	// A reader at the last stable offset cannot be further on than its commit says.
	if p.fromFlink || p.parked() {
		p.Behind, p.atLeast, p.judged = Opt[time.Duration]{age, exact}, age, exact
		return
	}
	if !exact {
		age = max(age, f.ageByInput(p))
	}
	measured, assumed := f.commitAllowance(p)
	atMost := max(age-measured, 0)
	p.atLeast = max(age-assumed, 0)
	p.paceAssumed = atMost-p.atLeast >= f.floor()
	if exact {
		p.Behind, p.judged = Some(atMost), f.commitsDecide(p, atMost)
	}
	f.allowForRest(p)
}

// ageByInput stands in for the age of a committed record that has not moved and cannot be looked up.
// Without it, a group that died long ago would get its whole allowance again from when watching began.
func (f *facts) ageByInput(p *partitionFacts) time.Duration {
	if _, moved := p.commit.moves.Last(); moved || p.standing < rateWindow || p.Input.Value == 0 {
		return 0
	}
	return seconds(float64(p.Lag.Value) / p.Input.Value)
}

// commitsDecide says that the partition's side of the SLO does not depend on how often the group is
// assumed to commit.
func (f *facts) commitsDecide(p *partitionFacts, atMost time.Duration) bool {
	seen := f.group.lastMove.Known || p.overdue || p.cadence.learned || p.Lag.Value <= markerOffsets
	if !p.paceAssumed {
		return seen || f.group.members().Value > 0
	}
	return seen && (atMost <= f.settings.SLO || p.atLeast > f.settings.SLO)
}

// allowForRest lowers what is certain: a commit that is found after a rest may have been made at any
// time during it.
func (f *facts) allowForRest(p *partitionFacts) {
	if p.commit == nil || p.fromFlink {
		return
	}
	most := p.atLeast
	p.atLeast = max(most-f.group.lateBy(p.commit.since), 0)
	if most > f.settings.SLO && p.atLeast <= f.settings.SLO {
		p.Behind, p.judged = Opt[time.Duration]{}, false
	}
}

// ageAt is the age at a time of the record at an offset. If it is not exact, it is a lower bound.
func (f *facts) ageAt(p *partitionFacts, offset int64, at time.Duration) (age time.Duration, exact bool) {
	b := p.topic.bracket(p.log, offset, f.now)
	if !b.Before.Known {
		return 0, false
	}
	age = max(at-f.now.elapsedAt(b.Before.Millis), 0)
	if !b.Closed() || millis(b.Width()) > max(4*tightBracket, 3*f.poll(), age/3) {
		return age, false
	}
	return max(at-f.now.elapsedAt(b.Estimate()), 0), true
}

// commitAllowance is the part of a record's age that only shows the wait for the next commit: the
// time since the last, up to the time between two. The reader may be further on than its commit
// says by the measured allowance. The assumed one is never less, and only keeps a slow committer
// from being called late.
func (f *facts) commitAllowance(p *partitionFacts) (measured, assumed time.Duration) {
	if assumed = p.cadence.every; p.cadence.learned {
		measured = assumed
	}
	// A record or two wait for only a part of the commit interval, so they do not time it.
	if p.Lag.Value <= markerOffsets && !f.group.unattended() {
		assumed = max(assumed, f.group.longestUsualGap())
		measured = min(max(measured, f.group.longestShortWait), assumed)
	}
	if last, ok := p.commit.moves.Before(p.at); ok {
		return min(p.at-last.At, measured), min(p.at-last.At, assumed)
	}
	return measured, assumed
}

// untilLoss is how long a reader that stopped now could wait before retention may take a record
// that it needs. A Flink job needs all that follows its checkpoint.
func (f *facts) untilLoss(p *partitionFacts) Opt[time.Duration] {
	c := p.topic.config
	needed := p.Lag.Value + p.replay.Value
	if c == nil || c.CleanupPolicy == "compact" || needed <= markerOffsets {
		return Opt[time.Duration]{}
	}
	if p.Lost.Value > 0 {
		return Some(time.Duration(0))
	}
	var left Opt[time.Duration]
	if retention, ok := p.retention().Get(); ok {
		if age, exact := f.ageAt(p, p.End.Value-needed, f.now.elapsed); exact {
			left = Some(max(retention-age, 0))
		}
	}
	if size := p.log.bytesPerOffset.Value; c.RetentionBytes.Value > 0 && size > 0 && p.Input.Value > 0 {
		bySize := seconds(max(float64(c.RetentionBytes.Value)/size-float64(needed), 0) / p.Input.Value)
		left = Some(min(bySize, left.Or(bySize)))
	}
	return left
}

// retention is how long the log keeps records. Where the config cannot be read, the age of the log
// start shows it, once the log has been cut.
func (p *partitionFacts) retention() Opt[time.Duration] {
	switch c := p.topic.config; {
	case c.Failure == nil:
		return Opt[time.Duration]{millis(c.RetentionMillis.Value), c.RetentionMillis.Value > 0}
	case p.topic.believed() && !p.topic.purgedByItsReader():
		return p.log.keptFor
	default:
		return Opt[time.Duration]{}
	}
}

// retentionUnknown lists the partitions that lag, and whose records might expire at any time.
func (f *facts) retentionUnknown() []*partitionFacts {
	return matching(f.live, func(p *partitionFacts) bool {
		return p.lagging && p.topic.config != nil && p.topic.config.Failure != nil && !p.retention().Known
	})
}

// seconds converts a number of seconds, with the same cap as millis.
func seconds(s float64) time.Duration { return millis(int64(min(s, 1e12) * 1000)) }
