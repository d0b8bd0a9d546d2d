package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/series"
	"github.com/whylag/whylag/model/internal/stats"
)

// commitTrack follows one group's commit in one partition. Commits come in steps, so the times at
// which it moves are the only ones at which the position is truly known.
type commitTrack struct {
	generation int
	listedAt   time.Duration
	failure    *Failure

	// offset has stood since the poll at since; previous is what stood before.
	offset, previous Opt[int64]
	since            time.Duration
	// moves holds a point for each commit seen to happen. The one found at first is older than it looks.
	moves series.Counter
	// found is the commit that stood before the first of the moves, and when it was first seen.
	found series.Point
	// waiting is since when there has been something to commit.
	waiting Opt[time.Duration]
	// gaps are the latest waits that ended in a commit, and that were seen from their start.
	gaps     [3]time.Duration
	sawStart bool
}

type commitStep uint8

const (
	stepNone commitStep = iota
	stepForward
	stepBack
	stepSkip
)

// apply takes a commit, with its log if that has been read. Deserted says that the members had left.
func (c *commitTrack) apply(at time.Duration, read PartitionOffset, l *partitionLog, deserted bool) commitStep {
	if c.listedAt, c.failure = at, read.Failure; read.Failure != nil {
		return stepNone
	}
	step := stepNone
	if c.offset != Some(read.Offset) {
		step = c.move(series.Point{At: at, Value: read.Offset}, l, deserted)
	}
	if l != nil && !c.waiting.Known {
		if end, ok := l.ends.Last(); ok && end.Value-read.Offset > markerOffsets {
			c.waiting = Some(at)
		} else if ok {
			c.sawStart = true
		}
	}
	return step
}

func (c *commitTrack) move(to series.Point, l *partitionLog, deserted bool) commitStep {
	step := stepForward
	switch {
	case !c.offset.Known:
		step = stepNone
	case to.Value < c.offset.Value:
		step = stepBack
	case c.skips(to, l, deserted):
		step = stepSkip
	}
	if step == stepForward {
		if c.sawStart && c.waiting.Known {
			c.gaps = [3]time.Duration{to.At - c.waiting.Value, c.gaps[0], c.gaps[1]}
		} else if c.sawStart {
			c.gaps = [3]time.Duration{1, c.gaps[0], c.gaps[1]} // Within one poll.
		}
		c.moves.Add(to)
		c.sawStart = true
	}
	c.previous, c.offset, c.since, c.waiting = c.offset, Some(to.Value), to.At, Opt[time.Duration]{}
	if step != stepForward {
		c.forgetMoves()
	}
	return step
}

// A step this many times faster than both input and the reader's own pace is a reset, if it clears
// the backlog or comes while no member is there.
const (
	skipSpeed   = 20
	skipOffsets = 1000
)

func (c *commitTrack) skips(to series.Point, l *partitionLog, deserted bool) bool {
	last, _ := c.moves.Last()
	earlier, ok := c.moves.Start(last.At, rateWindow)
	if !ok || l == nil || to.At <= last.At || to.Value-last.Value < skipOffsets {
		return false
	}
	endThen, ok := l.endAt(last.At)
	pace := max(series.Rate(earlier, last), l.inputOver(to.At-earlier.At).Value)
	clears := ok && to.Value >= endThen && endThen-last.Value >= skipOffsets
	return (clears || deserted) && series.Rate(last, to) > skipSpeed*pace
}

func (c *commitTrack) forgetMoves() {
	c.moves, c.sawStart, c.found = series.Counter{}, false, series.Point{At: c.listedAt, Value: c.offset.Value}
}

// neverSkipped says that the commit has lately moved each time that the group committed.
func (c *commitTrack) neverSkipped(commits cadence) bool {
	longest := max(slices.Max(c.gaps[:]), c.listedAt-c.waiting.Or(c.listedAt))
	return c.gaps[0] > 0 && longest <= commits.every+commits.every/2
}

// held says whether the commit was recently at this offset.
func (c *commitTrack) held(offset int64) bool {
	return c.offset == Some(offset) || c.previous == Some(offset) || c.moves.Held(offset)
}

// cadence is how often a group commits.
type cadence struct {
	every time.Duration
	// learned is false while every is only the longest that is usual.
	learned bool
	// poll is the time between polls, to within which a commit's time is known.
	poll time.Duration
}

// The longest usual times between commits: Kafka Connect's for members, and a slow checkpoint
// for a group that has none.
const (
	memberCadence     = time.Minute
	memberlessCadence = 15 * time.Minute
)

// cadence uses the job's checkpoint interval, if there is one, until commits have been timed.
func (g *group) cadence(checkpoints Opt[time.Duration], poll time.Duration) cadence {
	var gaps []time.Duration
	for _, track := range g.commits {
		if longest := slices.Max(track.gaps[:]); longest > 0 {
			gaps = append(gaps, longest)
		}
	}
	c := cadence{learned: true, poll: poll}
	switch {
	case g.unattended():
	case len(gaps) > 0:
		// The poll after a commit may be the first to see that there is more to read.
		c.every = stats.Median(gaps) + poll
	case checkpoints.Known:
		c.every = checkpoints.Value
	case g.members().Value > 0:
		c.every, c.learned = memberCadence, false
	default:
		c.every, c.learned = memberlessCadence, false
	}
	return c
}

// overdueAfter is the wait beyond which a position is taken to stand still.
func (c cadence) overdueAfter() time.Duration {
	if c.learned {
		return 2*c.every + 2*c.poll
	}
	return c.every + c.every/4
}
