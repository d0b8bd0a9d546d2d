package kafkastate

import (
	"hash/crc32"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/reading"
	"github.com/whylag/whylag/model/opt"
)

const (
	// SlowInterval is the time between two readings of a group that is polled slowly.
	SlowInterval = 20 * time.Second
	// slowRetry takes its place when a reading has failed.
	slowRetry = 5 * time.Second
)

// schedule is when a group is read. The zero schedule reads it at every poll.
type schedule struct {
	// Slow says that it is left out of polls until it is due.
	Slow bool
	// interval is the time that may pass, or has just passed, between two readings; 0 if they follow each other.
	interval time.Duration
	// slowUntil is the last reading that followed a SlowInterval.
	slowUntil            opt.Opt[time.Duration]
	polledAt, surveyedAt opt.Opt[time.Duration]
	failed               bool
	// unmeasured says that it has been polled since its line was last drawn up.
	unmeasured bool
}

func (s *schedule) polled(at time.Duration, failed bool) {
	if s.interval > 0 {
		s.slowUntil = opt.Some(at)
	}
	if !s.Slow {
		s.interval = 0
	}
	s.polledAt = opt.Some(at)
	s.failed = failed
	s.unmeasured = true
}

// SetSlow chooses between every poll and one in each SlowInterval.
func (s *schedule) SetSlow(slow bool) {
	s.Slow = slow
	if slow {
		s.interval = SlowInterval
	}
}

// lateBy is how long before a reading a commit that it found may have been made, if that is more than a poll.
func (s *schedule) lateBy(at time.Duration) time.Duration {
	if s.slowUntil.Known && at <= s.slowUntil.Value {
		return SlowInterval
	}
	return 0
}

// NeedsMeasuring says that measuring the group again could show something new: it has been read, or is overdue.
func (s *schedule) NeedsMeasuring(now clock.Moment, interval time.Duration) bool {
	overdue := !reading.Freshness{ReadAt: s.polledAt}.Current(clock.Moment{Elapsed: now.Elapsed - s.interval}, interval)
	news := s.interval == 0 || s.unmeasured || overdue
	s.unmeasured = false
	return news
}

// nextDue gives each name a phase of its own, so that every poll takes an even share of those that are polled slowly.
func nextDue(name string, after time.Duration) time.Duration {
	phase := time.Duration(crc32.ChecksumIEEE([]byte(name))) * time.Millisecond % SlowInterval
	return after + SlowInterval - (after+phase)%SlowInterval
}

// SkipsPoll says that a slowly polled group's commits are not due yet.
func (g *Group) SkipsPoll(now clock.Moment) bool {
	due := nextDue(g.Name, g.polledAt.Value)
	if g.failed {
		due = min(due, g.polledAt.Value+slowRetry)
	}
	return g.Slow && g.polledAt.Known && now.Elapsed < due
}

// SkipsSurvey says the same of its members and log starts.
func (g *Group) SkipsSurvey(now clock.Moment) bool {
	return g.Slow && g.surveyedAt.Known && now.Elapsed < nextDue(g.Name, g.surveyedAt.Value)
}

// HasCommitted says that a group has committed all that its logs held at a time, and that each could be read at the last poll.
func (k *Cluster) HasCommitted(g *Group, at time.Duration) bool {
	for id, c := range g.commits.all {
		t := k.topics[id.Topic]
		if t == nil || t.failure != nil || c.failure != nil || c.generation != t.generation {
			return false
		}
		l := t.find(id.Partition)
		if l == nil || l.Failure != nil {
			return false
		}
		last, _ := l.ends.Last()
		if end, known := l.endAt(at); !known || end-c.offset.Value > evidence.MarkerOffsets || c.offset.Value > last.Value {
			return false
		}
	}
	return true
}
