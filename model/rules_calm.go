package model

import "slices"

// The rules in this file are about subjects that keep up, catch up, or cannot be judged.

func draining(f *facts) *finding {
	recovering := f.cause != "" && f.cause != CauseHealthy && f.cause != CauseUnknown && f.cause != CauseSourceDrop
	// Whoever comes late to a spike that is being worked off should hear what those who saw it hear.
	afterSpike := (f.spike || f.endedSpike.Known) && !f.cycle.Known && f.behind >= f.settings.SLO/2
	behind := f.overSLO() || afterSpike || (recovering && f.behind >= f.floor())
	// Sources under back-pressure take turns, as do partitions with no known owner. There it is the
	// total that shows whether the subject gains.
	inTurns := f.heldUpDownstream() || len(f.owners) == 0 || !f.owners[0].known
	gaining := f.drain.State == DrainClosing || (f.trend == trendClosing && f.skewedLag() == nil && (inTurns || f.drain.State != DrainNever))
	if !behind || !gaining || f.awaited || f.interrupted {
		return nil
	}
	found := &finding{
		summary: say("The backlog is shrinking by {}.", perSecond(max(-f.lag.Growth.Value, 0))),
		scaling: ScalingNotNeeded, advice: say("Some readers are not gaining yet, so there is no ETA."),
		actions: []Text{say("Leave it running: a restart or a rebalance would pause the drain.")},
	}
	if spike, ok := f.endedSpike.Get(); ok {
		found.summary = say("A spike to {} from {} to {} has ended, and its backlog is shrinking.",
			perSecond(spike.Rate), clock(f.now.wallAt(spike.From)), clock(f.now.wallAt(spike.To)))
	}
	if eta, ok := f.drain.ETA.Get(); ok {
		found.advice = say("At this pace it is gone in about {}, at {}.", lasting(eta), clock(f.now.wall.Add(eta)))
	}
	if f.settings.Target.Within > 0 && f.onCourse() == Some(false) {
		scaling, _ := f.scalingByBottleneck()
		found.scaling, found.advice = scaling, say("{} That misses the target of {}.", found.advice, clock(f.now.wallAt(f.deadline)))
		found.actions = []Text{say("See the drain plan for what the target takes.")}
	}
	return found
}

func staticLatency(f *facts) *finding {
	if !f.overSLO() {
		return nil
	}
	if f.parkedOnly() && f.lag.HeldBack.Value > 0 && openTransaction(f) == nil {
		return &finding{
			summary: say("Records become readable only when the producer commits its transaction."),
			scaling: ScalingWasted, advice: say("The readers have read all that they may."),
			actions: []Text{say("Have the producer commit more often, or raise the SLO.")},
		}
	}
	if f.trend != trendLevel || !f.roomy() || f.rates.Processing.Value == 0 {
		return nil
	}
	return &finding{
		summary: say("Lag is level at {} behind, while the busiest task is only {} busy.", lasting(f.behind), percent(f.busiest())),
		scaling: ScalingWasted, advice: say("The job has room, and the delay is built in."),
		actions: []Text{say("Look for a deliberate delay, a rate limit or watermark alignment in the source.")},
	}
}

func sourceDrop(f *facts) *finding {
	if !f.dropped || f.overSLO() || !f.judged {
		return nil
	}
	found := &finding{
		summary: say("Input is {}, where {} is normal.", perSecond(f.rates.Input.Value), perSecond(f.rates.Normal.Value)),
		scaling: ScalingNotNeeded, advice: say("Do not scale down: a flood may follow when the producer is back."),
		actions: []Text{say("Look at the producer.")},
	}
	if onset, ok := f.rates.Onset.Get(); ok {
		found.summary = say("Input fell from {} to {} at {}.", perSecond(f.rates.Normal.Value), perSecond(f.rates.Input.Value), clock(onset))
	}
	return found
}

// watermarkLate says that records are there to be read, and that event time is further behind than is allowed.
func (f *facts) watermarkLate() bool {
	return f.job != nil && !f.job.Stale && f.job.WatermarkDelay.Value > f.allowedLateness() && f.rates.Input.Value > 0
}

func watermarkStalled(f *facts) *finding {
	// In a job that is behind by as much, event time may only seem to stand between two refreshes.
	if !f.watermarkLate() || f.watermarkStuck == 0 || f.rates.Processing.Value == 0 || f.behind > f.job.WatermarkDelay.Value/2 {
		return nil
	}
	return &finding{
		summary: say("Records are read, but the watermark stands still, {} behind: windows and timers do not fire.", lasting(f.job.WatermarkDelay.Value)),
		scaling: ScalingWasted, advice: say("More subtasks would not move event time."),
		actions: []Text{say("Look for a partition or a source subtask with no records, and set the source's idleness.")},
	}
}

func healthy(f *facts) *finding {
	waitsForProducer := f.waitsForProducer()
	if !f.judged || !f.rates.Input.Known || f.pastAwaited || (!waitsForProducer && (f.lagMatters() || f.mayBeFallingBehind())) {
		return nil
	}
	if (f.firstCommitAwaited() && !waitsForProducer) || f.jobInDoubt() || f.awaited && (f.job == nil || f.watermarkLate()) {
		return nil
	}
	found := &finding{
		summary: say("Keeping up with {}.", perSecond(f.rates.Input.Value)),
		scaling: ScalingNotNeeded, advice: say("There is no need for more readers."),
	}
	switch {
	case f.unreadSource != nil:
		found.summary = say("Lag is within the SLO, but {}.", f.unreadSource)
	case f.lag.UnknownPartitions > 0:
		found.summary = say("The {} partitions that can be judged keep up; {} cannot be judged.", exact(len(f.live)), exact(f.lag.UnknownPartitions))
	case f.paceAssumed:
		found.summary = say("Within the SLO by its commits; how often it commits is not known yet.")
	case f.behind >= f.floor() && waitsForProducer:
		found.summary = say("{} behind, within the SLO, waiting for the producer to commit its transaction.", lasting(f.behind))
	case f.behind >= f.floor() && f.absorbed > 0:
		found.summary = say("{} behind, within the SLO; lag like this has cleared before.", lasting(f.behind))
	case f.behind >= f.floor()/2 && f.trend == trendGrowing:
		found.summary = say("{} behind, within the SLO.", lasting(f.behind))
	case f.behind >= f.floor():
		found.summary = say("{} behind, within the SLO and not growing.", lasting(f.behind))
	case f.rates.Input.Value == 0 && (f.behind > 0 || f.lag.Behind.Value > 0):
		found.summary = say("No input is arriving, and what is left to read is within the SLO.")
	case f.rates.Input.Value == 0:
		found.summary = say("Caught up, and no input is arriving.")
	case f.spike:
		found.summary = say("Keeping up, although input is {}.", f.aboveNormal())
	}
	if capacity, ok := f.rates.Capacity.Get(); ok && f.rates.Input.Value > 0 {
		found.advice = say("The job has room for about {}, or {} this input.", perSecond(capacity), times(capacity/f.rates.Input.Value))
	}
	return found
}

// waitsForProducer says that the lag is within the SLO, and is that of a producer's transaction: one
// that is open, or a long one that has only just been committed.
func (f *facts) waitsForProducer() bool {
	return !f.overSLO() && f.parkedOnly() && (f.lag.HeldBack.Value > 0 || slices.ContainsFunc(f.live, f.justReleased))
}

// firstCommitAwaited says that records arrive and wait, and that nothing yet shows the consumer to be alive.
func (f *facts) firstCommitAwaited() bool {
	return f.job == nil && f.group != nil && !f.group.lastMove.Known && f.rates.Input.Value > 0 && !f.rates.Processing.Known
}

// nothingMoves says that lag matters, and that every position has stood for longer than commits explain.
func (f *facts) nothingMoves() bool {
	measured := f.overSLO() || !f.paceAssumed
	return f.rates.Processing == Some(0.0) && f.job == nil && f.lagMatters() && measured && !f.waitsForProducer()
}

// mayBeFallingBehind says that lag which does not matter yet may be the start of trouble.
func (f *facts) mayBeFallingBehind() bool {
	switch {
	case f.trend == trendGrowing:
		slowed := f.rates.Processing.Value < 0.9*f.keptUpWith().Value
		return (f.behind >= f.floor()/4 && slowed && f.absorbed == 0) || f.standsStill()
	case f.behind < f.floor()/2:
		return false
	case f.trend == trendLevel && f.behind >= f.floor() && (f.trendBrief || f.grewLately()) && f.absorbed == 0:
		return true
	default:
		return f.trend == trendUnknown || f.standsStill()
	}
}

// grewLately says that lag has grown over slowWindow, whatever it does just now.
func (f *facts) grewLately() bool {
	slow := sumFlow(f.live).growth[2]
	return slow.rate.Value > slow.noise
}

// onlyTurning says that lag is too low to matter and has no trend for a moment, as around each burst.
func (f *facts) onlyTurning() bool {
	low := f.judged && f.behind < max(f.floor(), f.absorbed+f.absorbed/2)
	return low && f.trend == trendUnknown && !f.pastAwaited && !f.jobInDoubt() && !f.standsStill()
}

// jobInDoubt says that the job's tasks or its checkpoints have stopped, though not yet for long enough to be a fault.
func (f *facts) jobInDoubt() bool {
	return f.flink != nil && (f.flink.downSince.Known || f.flink.checkpointsFailedInARow() >= failedInARow-1)
}

func (f *facts) standsStill() bool { return slices.ContainsFunc(f.live, (*partitionFacts).stalled) }

// undecided says what is missing. It is pending if watching will soon supply that.
func undecided(f *facts) (found *finding, pending bool) {
	found = &finding{scaling: ScalingUnknown, advice: say("Whether scaling would help cannot be told yet.")}
	passFlink := f.flinkWouldShow()
	switch b := f.bottleneck; {
	case f.flink.halted():
		found.summary = say("The job's tasks are not running; it may be restarting, or waiting for a TaskManager.")
	case f.awaited && (f.job == nil || f.flink.refreshes < 2 || !f.blind()):
		found.summary, pending = say("Warming up: rates need two of Flink's metric refreshes, about 10s apart."), true
	case f.blind() && f.job != nil && f.flink.failure == nil && f.flink.metricsFailure == nil && !jobEnded(f.flink.state) && !f.kafkaUnread() && f.watched < holdLimit:
		found.summary, pending = say("Warming up: the job has not reported a position in Kafka yet."), true
	case f.blind() && len(f.partitions) > 0 && len(matching(f.partitions, func(p *partitionFacts) bool { return p.State == PartitionNoPosition })) > 0:
		found.summary, found.actions = say("Nothing has been committed, so there is no position to measure from."), []Text{passFlink}
	case f.interrupted && !f.blind():
		found.summary, pending = say("The group has just rebalanced; its rates are being measured again."), true
	case f.blind() && f.settings.Kafka && f.kafka.contact == (freshness{}):
		found.summary, pending = say("Connecting."), true
	case f.blind():
		found.summary, found.advice = say("Lag cannot be read."), say("Nothing can be said about scaling without it.")
	case !f.judged && f.group != nil && f.group.members() == Some(0) && !f.group.lastMove.Known && f.job == nil,
		f.group != nil && f.group.members() == Some(0) && !f.group.lastMove.Known && f.job == nil && !f.rates.Processing.Known:
		found.summary = say("The group has no members, and has not yet been seen to commit.")
		if found.advice = say("A Flink job commits only at checkpoints"); f.settings.Flink {
			found.advice = say("{}, and its metrics cannot be had.", found.advice)
		} else {
			found.advice = say("{}: pass --flink URL to see it at once.", found.advice)
		}
		found.actions, pending = []Text{passFlink}, !f.rates.Processing.Known
	case f.nothingMoves():
		found.summary = say("No position moves, although records wait.")
		found.advice = say("The readers are blocked or have stopped; Kafka cannot show why.")
		found.actions = []Text{say("Take a thread dump of a reader, and look at what it writes to or calls."), passFlink}
	case f.paceAssumed && !f.judged && f.lag.Behind.Value > f.settings.SLO && !f.rates.Processing.Known:
		found.summary, pending = say("The committed record is {} old: the consumer has stopped, is behind, or commits seldom.", lasting(f.lag.Behind.Value)), true
		found.advice = say("Its next commits will tell.")
	case f.firstCommitAwaited() && !f.overSLO():
		found.summary, pending = say("Measuring: the group has not been seen to commit yet."), true
	case f.caughtUp() && f.flink.checkpointsFailedInARow() >= failedInARow-1:
		found.summary, pending = say("The job keeps up, but its last {} checkpoints have failed.", exact(f.flink.checkpointsFailedInARow())), true
	case f.pastAwaited && f.caughtUp():
		found.summary, pending = say("Reading past input, to see whether the present input is normal."), true
	case !f.pendingFrozen && (!f.judged && !f.lagMatters() || f.trend == trendUnknown), !f.rebuilt, b != nil && b.dumping:
		found.summary, pending = say("Measuring: the rates have not shown a trend yet."), true
	case !f.lagMatters() && f.trend == trendGrowing:
		found.summary, pending = say("Throughput has fallen to {}, under an input of {}.", perSecond(f.rates.Processing.Value), perSecond(f.rates.Input.Value)), true
	case !f.lagMatters() && f.mayBeFallingBehind() && !f.standsStill():
		found.summary, pending = say("{} behind, within the SLO; measuring whether that is growing.", lasting(f.behind)), true
	case !f.lagMatters() && !f.pendingFrozen:
		found.summary, pending = say("Measuring: the readers are interrupted."), true
	default:
		found.summary = f.unexplained()
		found.advice = say("Whether scaling would help cannot be told from this.")
	}
	return found, pending
}

// kafkaUnread says that the job has positions, and that it is Kafka's side that is missing.
func (f *facts) kafkaUnread() bool {
	return len(f.flink.positions) > 0 && (f.kafka.contact.failure != nil || len(f.kafka.brokerProblems()) > 0)
}

// unexplained is the summary of lag that matters and fits no rule.
func (f *facts) unexplained() Text {
	switch b := f.bottleneck; {
	case b != nil && !f.rates.Normal.Known && f.waitsMidJob():
		return say("{} is the limit and waits; without a normal rate a spike and a slow service look alike.", named(b.op.Name))
	case b != nil:
		return say("{} is the limit; what it spends its time on cannot be seen.", named(b.op.Name))
	case f.trend == trendClosing:
		return say("The backlog shrinks in all, but some readers are not gaining.")
	case f.skewedLag() != nil:
		return say("Only {} falls behind, and neither input, owner nor broker explains it.", partitionNames(f.skewedLag()))
	case f.trend == trendLevel:
		return say("Lag is level at {} behind: the readers are at their limit, or wait by design.", lasting(f.behind))
	case f.paceAssumed:
		return say("The committed record is {} old: the consumer has stopped, is behind, or commits seldom.", lasting(f.lag.Behind.Or(f.behind)))
	case !f.rates.Normal.Known:
		return say("Lag grows; without a normal rate a spike and a slowdown look alike. Pass --normal-rate.")
	default:
		return say("Lag grows, and no single operator is the limit.")
	}
}
