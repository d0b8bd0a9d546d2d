package model

import "slices"

// awaits is nil once a script may rely on the backlog being gone.
func (f *facts) awaits() Text {
	below := f.settings.Target.Below
	switch {
	case !f.lag.Records.Known || f.pendingFrozen || (f.flinkAlone && (!f.loaded || !f.judged)):
		return say("lag cannot be read")
	case f.lag.UnknownPartitions > 0 && !f.flinkAlone:
		return say("the lag of {} partitions is unknown", exact(f.lag.UnknownPartitions))
	case f.lag.Lost.Value > 0:
		return say("{} records were deleted unread", count(f.lag.Lost.Value))
	case slices.ContainsFunc(f.live, func(p *partitionFacts) bool { return p.losses.jumpUnchecked() }):
		return say("a position has jumped, and the log start has not been read since")
	case below > 0 && f.lagWithoutSawtooth() >= below:
		return say("lag is not under {}", count(below))
	case below <= 0 && f.drain.State != DrainCaughtUp:
		return say("it has not caught up")
	}
	if doubt := f.doubtOnJob(); doubt != nil {
		return doubt
	}
	if f.unreadSource != nil {
		return f.unreadSource
	}
	return f.doubtOnConsumer()
}

func (f *facts) doubtOnJob() Text {
	hasMembers := f.group != nil && f.group.members().Value > 0
	switch {
	case !f.settings.Flink, f.job == nil && hasMembers:
		return nil
	case f.job == nil || f.job.Stale || !f.job.Checkpoints.failing.Known:
		return say("the job and its checkpoints cannot be read")
	case f.flink.downSince.Known:
		return say("the job is not running")
	case restarting(f) != nil:
		return say("the job keeps restarting")
	case f.job.Checkpoints.failing.Value:
		return say("checkpoints are failing, so a restart would lose the progress")
	default:
		return nil
	}
}

// doubtOnConsumer is nil if lag is low because it is being read, or because there is nothing to read.
// A consumer that has just died has a low lag too.
func (f *facts) doubtOnConsumer() Text {
	waiting := matching(f.live, func(p *partitionFacts) bool { return p.Lag.Value > p.markers })
	empty := waiting == nil && (!f.flinkAlone || f.lag.Records.Value == 0)
	switch {
	case empty && f.rates.Input == Some(0.0):
		return nil
	case f.flink == nil && f.group != nil && f.group.unattended():
		return say("the group has no members")
	case !f.seenToMove() || f.paceAssumed:
		return say("the consumer has not been seen to move")
	case slices.ContainsFunc(waiting, func(p *partitionFacts) bool { return p.unread }), stuckPartition(f) != nil:
		return say("some partitions are not being read")
	case f.trend == trendGrowing:
		return say("lag is growing")
	case f.trend == trendUnknown, f.trend == trendLevel && f.mayBeFallingBehind(), !empty && f.job == nil && !f.group.committedTwice():
		return say("it is too early to say that lag is not growing")
	default:
		return nil
	}
}

func (f *facts) seenToMove() bool {
	if f.job != nil {
		return f.rates.Processing.Value > 0
	}
	return f.group.lastMove.Known && f.now.since(f.group.lastMove.Value) < f.cadence.overdueAfter()
}

// lagWithoutSawtooth takes each partition as of its last commit, if that is only seconds old.
// Members that commit in turn never all show a low lag at once.
func (f *facts) lagWithoutSawtooth() int64 {
	lag := f.lag.Records.Value
	for _, p := range f.live {
		if p.trueLag.Known && p.commit != nil && f.now.since(p.commit.since) <= min(p.cadence.every, shortWindow) {
			atCommit := p.trueLag.Value
			if f.drain.State == DrainCaughtUp {
				atCommit -= min(int64(p.Input.Value*p.cadence.poll.Seconds()), atCommit) // It was seen up to a poll late.
			}
			lag -= max(p.Lag.Value-atCommit, 0)
		}
	}
	return lag
}
