package model

import (
	"slices"
	"time"
)

// The rules in this file are about readers that are absent, interrupted or blocked.

const (
	// Something happens "again and again" if it came repeatedly in churnWindow, and lately.
	churnWindow = 5 * time.Minute
	churnLately = 2 * time.Minute
	// downLimit is how long a restart, a rescale or a rebalance may take.
	downLimit = 45 * time.Second
)

func restarting(f *facts) *finding {
	j := f.flink
	if j == nil || !j.current(f.now, f.settings.Interval) || (jobEnded(j.state) && j.state != "FAILED") {
		return nil
	}
	restarts, last := j.changes.count(EventRestart, f.now.elapsed-churnWindow)
	failures := 0
	for _, e := range j.exceptions {
		if at := j.clock.elapsedAt(e.Millis); f.now.since(at) < churnWindow {
			if failures++; restarts == 0 && failures == 1 || at > last {
				last = at
			}
		}
	}
	found := &finding{scaling: ScalingWasted, advice: say("The job must stay up before its size matters.")}
	switch restarts = max(restarts, failures); {
	case j.state == "FAILED":
		found.summary = say("The job has failed.")
	case restarts >= 2 && f.now.since(last) < churnLately:
		found.summary = say("The job has restarted {} times in {}.", exact(restarts), lasting(churnWindow))
	case j.downSince.Known && f.now.since(j.downSince.Value) > downLimit:
		found.summary = say("The job's tasks have not been running for {}.", lasting(f.now.since(j.downSince.Value)))
		found.actions = []Text{say("Check that the TaskManagers are up and have free slots.")}
	default:
		return nil
	}
	if len(j.exceptions) > 0 {
		found.advice = say("The last failure was {}.", named(j.exceptions[0].Class))
		found.actions = append(found.actions, say("Read the job's latest exception, {}, in Flink's web UI.", named(j.exceptions[0].Class)))
	}
	return found
}

func rebalancing(f *facts) *finding {
	g := f.group
	if g == nil || f.flink != nil || g.members().Value == 0 {
		return nil
	}
	found := &finding{
		scaling: ScalingWasted, advice: say("Each new member sets off another rebalance."),
		actions: []Text{
			say("Lower max.poll.records, or raise max.poll.interval.ms, so that members poll in time."),
			say("Use the cooperative assignor or static membership, and look for members that crash."),
		},
	}
	rebalances, last := g.changes.count(EventRebalance, max(f.now.elapsed-churnWindow, g.grewAt.Or(-churnWindow)+1))
	// A rolling deploy rebalances again and again too, but the group gets through it.
	hurts := (f.overSLO() || (rebalances >= 5 && f.behind >= f.floor())) && f.lag.Growth.Value >= 0
	switch {
	case g.rebalancingSince.Known && f.now.since(g.rebalancingSince.Value) > downLimit:
		found.summary = say("The group has been rebalancing for {}.", lasting(f.now.since(g.rebalancingSince.Value)))
	case rebalances >= 3 && f.now.since(last) < churnLately && (hurts || (f.cause == CauseRebalancing && f.behind >= f.floor())):
		found.summary = say("The group has rebalanced {} times in {}.", exact(rebalances), lasting(churnWindow))
	default:
		return nil
	}
	return found
}

func noConsumer(f *facts) *finding {
	found := &finding{scaling: ScalingWasted, advice: say("More readers elsewhere would not read them.")}
	unread := matching(f.partitions, func(p *partitionFacts) bool { return p.unread })
	read := len(matching(f.live, func(p *partitionFacts) bool { return !p.unread && (p.Owner != "" || p.Processing.Value > 0) }))
	start := say("Start the consumer, or find out why it stopped.")
	switch {
	case f.endedJobs != nil:
		endings := make([]Text, len(f.endedJobs))
		for i, e := range f.endedJobs {
			endings[i] = e.ending()
		}
		found.summary, found.advice = say("Job {}, and reads nothing.", endings[0]), say("It must run before its size matters.")
		if f.flink == nil {
			found.summary = say("No running job reads for this group: {}.", joined(endings, 3))
		}
		found.actions = []Text{say("Start the job again from its last checkpoint or savepoint.")}
	case len(unread) > 0 && read > 0:
		found.summary = say("Input goes on in {}, and nobody reads it.", partitionNames(unread))
		found.actions = []Text{
			say("If the partitions are new, turn on partition discovery or restart the readers."),
			say("If the topic is no longer this group's, pass --ignore-topic {}.", named(unread[0].Topic)),
		}
	case f.group != nil && f.flink == nil && f.group.unattended() && (len(unread) > 0 || f.overSLO()):
		found.summary, found.advice = say("The group's members have all left, and records wait."), say("A consumer must run before their number matters.")
		found.actions = []Text{start}
	case len(unread) > 0 && f.group != nil && (f.group.lastMove.Known || f.flink == nil && f.group.members() == Some(0)):
		found.summary = say("Input goes on, and nothing has been committed for {}.", lasting(f.now.since(f.group.lastMove.Or(f.now.elapsed-f.watched))))
		found.advice = say("The reader has stopped, or it is a Flink job whose checkpoints fail.")
		found.actions = []Text{say("Pass --flink if this is a Flink job."), start}
	case len(unread) > 0:
		found.summary, found.actions = say("Input goes on in {}, and nobody reads it.", partitionNames(unread)), []Text{start}
	default:
		return nil
	}
	if left, ok := f.lag.UntilLoss.Get(); ok {
		found.actions = append(found.actions, say("Retention may delete unread records in {}: raise it to buy time.", lasting(left)))
	}
	return found
}

func openTransaction(f *facts) *finding {
	var longest time.Duration
	blocked := matching(f.live, func(p *partitionFacts) bool {
		if !p.parked() {
			return false
		}
		// Until a transaction has been timed, one that outlasts the SLO is too long.
		limit, open := f.settings.SLO, max(f.now.since(p.log.blockedSince), p.atLeast)
		if p.log.blockPace > 0 {
			limit = max(2*p.log.blockPace, 3*f.floor(), rateWindow)
		}
		longest = max(longest, open)
		return open > limit
	})
	if len(blocked) == 0 {
		return nil
	}
	return &finding{
		summary: say("A producer's open transaction has held back {} for {}.", partitionNames(blocked), lasting(longest)),
		scaling: ScalingWasted, advice: say("The readers have read all that they may."),
		actions: []Text{
			say("Look at the producer of {}: it has hung, or its checkpoints fail.", named(blocked[0].Topic)),
			say("kafka-transactions find-hanging names a transaction that no producer will end."),
		},
	}
}

func stuckPartition(f *facts) *finding {
	stuck := f.stuck()
	others := matching(f.live, func(p *partitionFacts) bool { return !p.stalled() && !p.unread && p.Processing.Value > 0 })
	if len(stuck) == 0 || len(others) == 0 || f.awaited || f.interrupted || f.heldUpDownstream() {
		return nil
	}
	// In a general backlog readers may take partitions in turn, and each stands still for a while.
	// So the others must keep up, or else be seen to move at every commit.
	calm := matching(others, func(p *partitionFacts) bool { return !p.lagging })
	smooth := matching(others, f.movesSmoothly)
	if 3*len(calm) < 2*len(others) && (len(smooth) < len(others) || 3*len(stuck) > len(others)) {
		return nil
	}
	worst := slices.MaxFunc(stuck, func(a, b *partitionFacts) int { return int(a.atLeast.Seconds() - b.atLeast.Seconds()) })
	found := &finding{
		summary: say("{} is stuck at offset {} while the others move.", worst.name(), exact(worst.Position.Value)),
		scaling: ScalingWasted, advice: say("A poison record or a deadlock stops any reader there."),
		actions: []Text{
			say("Look for a retry loop in the reader's log, and take a thread dump."),
			say("Inspect the record at offset {} of {}, and skip it only if it can be lost.", exact(worst.Position.Value), worst.name()),
		},
	}
	if len(stuck) > 1 {
		found.summary = say("{} stand still while the others move; {} is at offset {}.", partitionNames(stuck), worst.name(), exact(worst.Position.Value))
	}
	return found
}

// stuck lists the stalled partitions, but for those that may be waiting their turn while their
// owner works through the backlog of another.
func (f *facts) stuck() []*partitionFacts {
	const longestTurn = 5 * time.Minute
	noTurns := f.takesNoTurns()
	var stuck []*partitionFacts
	for _, o := range f.owners {
		stalled := matching(o.partitions, (*partitionFacts).stalled)
		moving := len(matching(o.partitions, func(p *partitionFacts) bool { return p.lagging })) - len(stalled)
		for _, p := range stalled {
			if moving == 0 || moving > len(stalled) || p.standing > longestTurn || (noTurns && p.longOverdue()) {
				stuck = append(stuck, p)
			}
		}
	}
	return stuck
}

// takesNoTurns says that some member reads all its backlogs at once. A group's members run the same
// code, so it speaks for the rest.
func (f *facts) takesNoTurns() bool {
	return slices.ContainsFunc(f.owners, func(o *ownerFacts) bool {
		return len(matching(o.partitions, f.movesSmoothly)) == len(o.partitions) &&
			len(matching(o.partitions, func(p *partitionFacts) bool { return p.lagging })) > 1
	})
}

func (p *partitionFacts) longOverdue() bool { return p.standing > 2*p.cadence.overdueAfter() }

func (f *facts) movesSmoothly(p *partitionFacts) bool {
	return !p.fromFlink && p.commit != nil && p.commit.neverSkipped(f.cadence)
}

// stalled needs the pace of commits to have been measured.
func (p *partitionFacts) stalled() bool {
	return p.lagging && !p.unread && p.Processing.Known && p.overdue && (p.fromFlink || p.cadence.learned)
}

// heldUpDownstream says that back-pressure, not the partitions, decides which sources get on: a
// shuffle lies between them and the bottleneck.
func (f *facts) heldUpDownstream() bool {
	return f.bottleneck != nil && f.flink.shuffledInto(f.bottleneck.vertex)
}

// matching is nil if none fits. If all do it shares their slice, so the result is only to be read.
func matching(partitions []*partitionFacts, fits func(*partitionFacts) bool) []*partitionFacts {
	count := 0
	for _, p := range partitions {
		if fits(p) {
			count++
		}
	}
	switch count {
	case 0:
		return nil
	case len(partitions):
		return slices.Clip(partitions)
	}
	found := make([]*partitionFacts, 0, count)
	for _, p := range partitions {
		if fits(p) {
			found = append(found, p)
		}
	}
	return found
}

func partitionNames(partitions []*partitionFacts) Text {
	const shown = 3
	names := make([]Text, len(partitions))
	for i, p := range partitions[:min(len(partitions), shown)] {
		names[i] = p.name()
	}
	return joined(names, shown)
}
