package model

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/whylag/whylag/model/internal/series"
)

// partitionID names a partition.
type partitionID struct {
	topic     string
	partition int32
}

// group is the readings of one consumer group. Its freshness is that of its commits.
type group struct {
	freshness
	name    string
	commits map[partitionID]*commitTrack
	// committers is keyed by member id, which is empty for partitions with no owner.
	committers map[string]*committer

	// membership is the last that could be read, and memberFailure what has failed since.
	membership    *Membership
	memberFailure *Failure
	// owners is as of the last time that the group was stable: a rebalance hides assignments.
	owners           map[partitionID]*Member
	rebalancingSince Opt[time.Duration]
	// grewAt is when the group last had more members than ever, which is scaling and not churn.
	grewAt       Opt[time.Duration]
	mostMembers  int
	rebalancedAt Opt[time.Duration]

	// pollGap is the usual time between readings of its commits.
	pollGap time.Duration
	rota
	detail detail
	// topics caches topicNames.
	topics []string
	// jumped says that the clocks have parted since the last.
	jumped bool

	// longestShortWait is the longest that a record or two have been seen to wait for their commit.
	longestShortWait time.Duration
	// lastMove is when any commit last moved forward.
	lastMove Opt[time.Duration]
	// attendedUntil is the first reading that found the members gone, if they were ever seen.
	attendedUntil time.Duration
	// emptyMoves counts the polls that saw commits move since the members left.
	emptyMoves int
	// suspectedReset is a first such move, until the group is seen to be still empty.
	suspectedReset Opt[time.Duration]
	changes        changeLog
}

func newGroup(name string) *group {
	return &group{name: name, commits: map[partitionID]*commitTrack{}, committers: map[string]*committer{}}
}

// lostSight says that a reading comes after an outage. A cluster that is always slow has none.
func (g *group) lostSight(at, interval time.Duration) bool {
	lapsed := g.readAt.Known && !g.current(moment{elapsed: at - g.rest}, interval)
	return g.jumped || (lapsed && at-g.readAt.Value > 2*g.pollGap)
}

func (g *group) applyCommits(read Commits, k *kafkaCluster, interval time.Duration) {
	unseen, before := g.lostSight(read.At, interval), g.readAt.Or(read.At)
	// A member commits as it leaves, and that may be read only after it is seen to have left.
	wasDeserted := g.deserted() && (g.readAt.Value > g.attendedUntil || g.attendedUntil == 0)
	g.polled(read.At, read.Failure != nil)
	if g.record(read.At, read.Failure); read.Failure != nil {
		return
	}
	if g.jumped = false; unseen {
		for _, c := range g.committers {
			c.times = series.Counter{}
		}
	}
	// One outage must not pass for the usual gap, so that only creeps up.
	g.pollGap = min(read.At-before, max(2*g.pollGap, interval))
	var moved, back, skipped bool
	listed := 0
	for _, offsets := range read.Topics {
		t := k.topic(offsets.Topic)
		for _, p := range offsets.Partitions {
			id := partitionID{t.name, p.Partition}
			track := g.commits[id]
			if track == nil || track.generation != t.generation {
				track = &commitTrack{generation: t.generation}
				g.commits[id], g.topics = track, nil
			}
			if track.listedAt != read.At {
				listed++
			}
			if unseen && track.resume(read.At, p) {
				g.lastMove = Some(read.At)
			}
			switch track.apply(read.At, p, t.find(p.Partition), g) {
			case stepForward:
				moved = true
			case stepBack:
				back = true
			case stepSkip:
				skipped = true
			case stepNone:
			}
		}
	}
	// A commit that has expired or was deleted leaves no position. That is not recovery.
	if listed != len(g.commits) {
		maps.DeleteFunc(g.commits, func(_ partitionID, c *commitTrack) bool { return c.listedAt != read.At })
		g.topics = nil
	}

	switch {
	case back:
		g.changes.add(read.At, EventReset, say("offsets were reset backward"))
	case skipped:
		g.changes.add(read.At, EventReset, say("offsets were reset forward"))
	case moved && wasDeserted:
		if g.emptyMoves++; g.emptyMoves == 1 {
			g.suspectedReset = Some(read.At)
			for _, track := range g.commits {
				track.forgetMoves()
			}
		}
		fallthrough
	case moved:
		g.lastMove = Some(read.At)
		g.timeCommitters(read.At)
	}
}

func (g *group) applyMembership(read Membership) {
	g.surveyedAt = Some(read.At)
	if g.memberFailure = read.Failure; read.Failure != nil {
		return
	}
	before := g.membership
	// Most surveys find what the last one did, and the owners then stand.
	same := before != nil && g.owners != nil && !g.rebalancingSince.Known && slices.EqualFunc(before.Members, read.Members, Member.equal)
	if same {
		read.Members = before.Members
	}
	g.membership = &read
	if at, ok := g.suspectedReset.Get(); ok && read.At > at {
		if g.suspectedReset = (Opt[time.Duration]{}); len(read.Members) == 0 && g.emptyMoves == 1 {
			g.changes.add(at, EventReset, say("offsets were moved forward while the group had no members"))
		}
	}
	if len(read.Members) > 0 {
		g.emptyMoves = 0
	} else if before != nil && len(before.Members) > 0 {
		g.attendedUntil = read.At
	}

	stable := read.State == "Stable" || len(read.Members) == 0
	changed := before != nil && (before.Epoch != read.Epoch ||
		!slices.EqualFunc(before.Members, read.Members, func(a, b Member) bool { return a.ID == b.ID }))
	if (changed || !stable) && !g.rebalancingSince.Known {
		g.changes.add(read.At, EventRebalance, say("the group rebalanced; members: {}", exact(len(read.Members))))
		g.rebalancingSince = Some(read.At)
	}
	if len(read.Members) > g.mostMembers {
		g.mostMembers, g.grewAt = len(read.Members), Opt[time.Duration]{read.At, before != nil}
	}
	if stable {
		if g.rebalancingSince.Known {
			g.rebalancedAt = Some(read.At)
		}
		g.rebalancingSince = Opt[time.Duration]{}
		if !same {
			g.assign(read.Members)
		}
	}
}

func (g *group) assign(members []Member) {
	g.owners, g.topics = map[partitionID]*Member{}, nil
	maps.DeleteFunc(g.committers, func(id string, _ *committer) bool {
		return id != "" && !slices.ContainsFunc(members, func(m Member) bool { return m.ID == id })
	})
	for i := range members {
		for _, assigned := range members[i].Assigned {
			for _, partition := range assigned.Partitions {
				g.owners[partitionID{assigned.Topic, partition}] = &members[i]
			}
		}
	}
}

func (m Member) equal(other Member) bool {
	return m.ID == other.ID && m.ClientID == other.ClientID && m.Host == other.Host &&
		slices.EqualFunc(m.Assigned, other.Assigned, func(a, b Assignment) bool {
			return a.Topic == b.Topic && slices.Equal(a.Partitions, b.Partitions)
		})
}

// name leads with the client id. A classic member's id does so already; a KIP-848 one is random.
func (m *Member) name() string {
	if strings.HasPrefix(m.ID, m.ClientID) {
		return m.ID
	}
	return m.ClientID + "-" + m.ID
}

func (g *group) members() Opt[int] {
	if g.membership == nil {
		return Opt[int]{}
	}
	return Some(len(g.membership.Members))
}

func (g *group) state() string {
	if g.membership == nil {
		return ""
	}
	return g.membership.State
}

// deserted says that members once joined, and all have left.
func (g *group) deserted() bool {
	return g.members() == Some(0) && g.membership.ProtocolType == "consumer"
}

// unattended is deserted, unless something that never joins has taken over and commits.
func (g *group) unattended() bool { return g.deserted() && g.emptyMoves < 2 }

// topicNames lists the topics in which the group has commits or assignments.
func (g *group) topicNames() []string {
	if g.topics != nil {
		return g.topics
	}
	names := map[string]bool{}
	for id := range g.commits {
		names[id.topic] = true
	}
	for id := range g.owners {
		names[id.topic] = true
	}
	g.topics = slices.Clip(sortedKeys(names))
	return g.topics
}
