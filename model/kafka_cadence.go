package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/series"
)

// committer is the commits of one member, or of a whole group that has none. It commits all its
// partitions at once, so each of its commits shows the true position even of one that did not move.
type committer struct {
	// times counts its commits.
	times series.Counter
	// every is the shortest of its partitions' longest recent waits for a commit, or 0 until one is timed.
	every time.Duration
}

// committerOf is nil until the partition's owner has been seen to commit.
func (g *group) committerOf(id partitionID) *committer { return g.committers[g.committerID(id)] }

func (g *group) committerID(id partitionID) string {
	if member := g.owners[id]; member != nil {
		return member.ID
	}
	return ""
}

// committedTwice says that there are two commits to measure a rate between.
func (g *group) committedTwice() bool {
	for _, c := range g.committers {
		if last, _ := c.times.Last(); last.Value >= 2 {
			return true
		}
	}
	return false
}

// timeCommitters follows a poll in which some commits moved forward.
func (g *group) timeCommitters(at time.Duration) {
	for id, track := range g.commits {
		if last, ok := track.moves.Last(); !ok || last.At != at {
			continue
		}
		c := entry(g.committers, g.committerID(id), func() *committer { return &committer{} })
		if last, _ := c.times.Last(); last.At != at {
			c.times.AddToLast(g.keptCommits(), series.Point{At: at, Value: last.Value + 1})
			c.every = 0
		}
		if longest := track.pace(); longest > 0 && track.step > markerOffsets {
			c.every = min(longest, cmp.Or(c.every, longest))
		}
	}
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
	gap, timed := g.usualGap()
	c := cadence{learned: true, poll: poll}
	switch {
	case g.unattended():
	case timed:
		// The poll after a commit may be the first to see that there is more to read.
		c.every = gap + poll
	case checkpoints.Known:
		c.every = checkpoints.Value
	default:
		c.every, c.learned = g.longestUsualGap(), false
	}
	return c
}

func (g *group) longestUsualGap() time.Duration {
	if g.members().Value > 0 {
		return memberCadence
	}
	return memberlessCadence
}

// usualGap is the median wait for a commit, weighted by the offsets committed: a quiet partition
// waits only from its last record on.
func (g *group) usualGap() (time.Duration, bool) {
	type weighted struct {
		gap  time.Duration
		step int64
	}
	gaps := make([]weighted, 0, len(g.commits))
	var timed, untimed int64
	for _, track := range g.commits {
		if longest := track.pace(); longest > 0 {
			gaps, timed = append(gaps, weighted{longest, track.step}), timed+track.step
		} else {
			untimed += track.step
		}
	}
	slices.SortFunc(gaps, func(a, b weighted) int { return cmp.Compare(a.gap, b.gap) })
	left := timed / 2
	for _, w := range gaps {
		if left -= w.step; left <= 0 {
			return w.gap, timed*10 >= untimed
		}
	}
	return 0, false
}

// of is the cadence of one member, which may be slower than the group's. Until the member has been
// timed it gets the longest that is usual, unless its oldest unread record is older than that.
func (c cadence) of(member *committer, age time.Duration) cadence {
	usual := cadence{every: memberCadence, poll: c.poll}
	switch {
	case member != nil && member.every > 0:
		c.every = max(c.every, member.every+c.poll)
	case c.every < usual.every && age < usual.overdueAfter():
		return usual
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
