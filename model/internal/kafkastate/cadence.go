package kafkastate

import (
	"cmp"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/maputil"
	"github.com/whylag/whylag/model/internal/series"
	"github.com/whylag/whylag/model/opt"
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
func (g *Group) committerOf(id evidence.PartitionID) *committer {
	return g.committers[g.committerID(id)]
}

func (g *Group) committerID(id evidence.PartitionID) string {
	if member := g.owners[id]; member != nil {
		return member.ID
	}
	return ""
}

// committedTwice says that there are two commits to measure a rate between.
func (g *Group) committedTwice() bool {
	for _, c := range g.committers {
		if last, _ := c.times.Last(); last.Value >= 2 {
			return true
		}
	}
	return false
}

// timeCommitters follows a poll in which some commits moved forward.
func (g *Group) timeCommitters(at time.Duration) {
	for id, track := range g.commits {
		if last, ok := track.moves.Last(); !ok || last.At != at {
			continue
		}
		c := maputil.Entry(g.committers, g.committerID(id), func() *committer { return &committer{} })
		if last, _ := c.times.Last(); last.At != at {
			c.times.AddToLast(g.keptCommits(), series.Point{At: at, Value: last.Value + 1})
			c.every = 0
		}
		if longest := track.pace(); longest > 0 && track.step > evidence.MarkerOffsets {
			c.every = min(longest, cmp.Or(c.every, longest))
		}
	}
}

// The longest usual times between commits: Kafka Connect's for members, and a slow checkpoint
// for a group that has none.
const (
	memberCadence     = time.Minute
	memberlessCadence = 15 * time.Minute
)

// cadence uses the job's checkpoint interval, if there is one, until commits have been timed.
func (g *Group) cadence(checkpoints opt.Opt[time.Duration], poll time.Duration) evidence.Cadence {
	gap, timed := g.usualGap()
	c := evidence.Cadence{Learned: true, Poll: poll}
	switch {
	case g.stopped():
	case timed:
		// The poll after a commit may be the first to see that there is more to read.
		c.Every = gap + poll
	case checkpoints.Known:
		c.Every = checkpoints.Value
	default:
		c.Every, c.Learned = g.longestUsualGap(), false
	}
	return c
}

func (g *Group) longestUsualGap() time.Duration {
	if g.Members().Value > 0 {
		return memberCadence
	}
	return memberlessCadence
}

// usualGap is the median wait for a commit, weighted by the offsets committed: a quiet partition
// waits only from its last record on.
func (g *Group) usualGap() (time.Duration, bool) {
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
		left -= w.step
		if left <= 0 {
			return w.gap, timed*10 >= untimed
		}
	}
	return 0, false
}

// cadenceOfMember may be slower than c, which is the group's. Until the member has been
// timed it gets the longest that is usual, unless its oldest unread record is older than that.
func cadenceOfMember(c evidence.Cadence, member *committer, age time.Duration) evidence.Cadence {
	usual := evidence.Cadence{Every: memberCadence, Poll: c.Poll}
	switch {
	case member != nil && member.every > 0:
		c.Every = max(c.Every, member.every+c.Poll)
	case c.Every < usual.Every && age < usual.OverdueAfter():
		return usual
	}
	return c
}
