package diagnose

import (
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// The rules in this file are about subjects that keep up, catch up, or cannot be judged.

func draining(f *Findings) *finding {
	recovering := f.LastCause != "" && f.LastCause != report.CauseHealthy && f.LastCause != report.CauseUnknown && f.LastCause != report.CauseSourceDrop
	// Whoever comes late to a spike that is being worked off should hear what those who saw it hear.
	afterSpike := (f.Spike || f.EndedSpike.Known) && !f.Cycle.Known && f.Behind >= f.Settings.SLO/2
	behind := f.OverSLO() || afterSpike || (recovering && f.Behind >= f.Tolerance())
	// Sources under back-pressure take turns, as do partitions with no known owner. There it is the
	// total that shows whether the subject gains.
	inTurns := f.BackpressuredByShuffle() || len(f.Owners) == 0 || !f.Owners[0].Known
	gaining := f.Drain.State == report.DrainClosing || (f.Trend == measure.TrendShrinking && f.Skewed == nil && (inTurns || f.Drain.State != report.DrainNever))
	if !behind || !gaining || f.MetricsAwaited || f.Rebalancing {
		return nil
	}
	found := &finding{
		summary: text.New("The backlog is shrinking by {}.", text.Rate(max(-f.Lag.Growth.Value, 0))),
		scaling: report.ScalingNotNeeded, advice: text.New("Some readers are not gaining yet, so there is no ETA."),
		actions: []text.Text{text.New("Leave it running: a restart or a rebalance would pause the drain.")},
	}
	if spike, ok := f.EndedSpike.Get(); ok {
		found.summary = text.New("A spike to {} from {} to {} has ended, and its backlog is shrinking.",
			text.Rate(spike.Rate), text.Clock(f.Now.WallAt(spike.From)), text.Clock(f.Now.WallAt(spike.To)))
	}
	if eta, ok := f.Drain.ETA.Get(); ok {
		found.advice = text.New("At this pace it is gone in about {}, at {}.", text.Duration(eta), text.Clock(f.Now.Wall.Add(eta)))
	}
	if f.Settings.Target.Within > 0 && f.OnCourse() == opt.Some(false) {
		scaling, _ := f.ScalingByBottleneck()
		found.scaling, found.advice = scaling, text.New("{} That misses the target of {}.", found.advice, text.Clock(f.Now.WallAt(f.Deadline)))
		found.actions = []text.Text{text.New("See the drain plan for what the target takes.")}
	}
	return found
}

func staticLatency(f *Findings) *finding {
	if !f.OverSLO() {
		return nil
	}
	if f.NoLagOfItsOwn() && f.Lag.HeldBack.Value > 0 && !f.Fits(report.CauseOpenTransaction) {
		return &finding{
			summary: text.New("Records become readable only when the producer commits its transaction."),
			scaling: report.ScalingWasted, advice: text.New("The readers have read all that they may."),
			actions: []text.Text{text.New("Have the producer commit more often, or raise the SLO.")},
		}
	}
	if f.Trend != measure.TrendLevel || !f.tasksHaveSpareTime() || f.Rates.Processing.Value == 0 {
		return nil
	}
	return &finding{
		summary: text.New("Lag is level at {} behind, while the busiest task is only {} busy.", text.Duration(f.Behind), text.Share(f.HighestBusyShare())),
		scaling: report.ScalingWasted, advice: text.New("The job has room, and the delay is built in."),
		actions: []text.Text{text.New("Look for a deliberate delay, a rate limit or watermark alignment in the source.")},
	}
}

func sourceDrop(f *Findings) *finding {
	if !f.Dropped || f.OverSLO() || !f.BehindKnown {
		return nil
	}
	found := &finding{
		summary: text.New("Input is {}, where {} is normal.", text.Rate(f.Rates.Input.Value), text.Rate(f.Rates.Normal.Value)),
		scaling: report.ScalingNotNeeded, advice: text.New("Do not scale down: a flood may follow when the producer is back."),
		actions: []text.Text{text.New("Look at the producer.")},
	}
	if onset, ok := f.Rates.Onset.Get(); ok {
		found.summary = text.New("Input fell from {} to {} at {}.", text.Rate(f.Rates.Normal.Value), text.Rate(f.Rates.Input.Value), text.Clock(onset))
	}
	return found
}

// watermarkLate says that records are there to be read, and that event time is further behind than is allowed.
func (f *Findings) watermarkLate() bool {
	return f.Job != nil && !f.Job.Stale && f.EventTime.WatermarkDelay.Value > f.allowedLateness() && f.Rates.Input.Value > 0
}

func watermarkStalled(f *Findings) *finding {
	// In a job that is behind by as much, event time may only seem to stand between two refreshes.
	if !f.watermarkLate() || f.WatermarkStuck == 0 || f.Rates.Processing.Value == 0 || f.Behind > f.EventTime.WatermarkDelay.Value/2 {
		return nil
	}
	return &finding{
		summary: text.New("Records are read, but the watermark stands still, {} behind: windows and timers do not fire.", text.Duration(f.EventTime.WatermarkDelay.Value)),
		scaling: report.ScalingWasted, advice: text.New("More subtasks would not move event time."),
		actions: []text.Text{text.New("Look for a partition or a source subtask with no records, and set the source's idleness.")},
	}
}

func healthy(f *Findings) *finding {
	waitsForProducer := f.WaitsForProducer()
	if !f.BehindKnown || !f.Rates.Input.Known || f.PastAwaited || (!waitsForProducer && (f.LagMatters() || f.MayBeFallingBehind())) {
		return nil
	}
	if (f.firstCommitAwaited() && !waitsForProducer) || f.jobInDoubt() || f.MetricsAwaited && (f.Job == nil || f.watermarkLate()) {
		return nil
	}
	found := &finding{
		summary: text.New("Keeping up with {}.", text.Rate(f.Rates.Input.Value)),
		scaling: report.ScalingNotNeeded, advice: text.New("There is no need for more readers."),
	}
	switch {
	case f.UnreadSource != nil:
		found.summary = text.New("Lag is within the SLO, but {}.", f.UnreadSource)
	case f.Lag.UnknownPartitions > 0:
		found.summary = text.New("The {} partitions that can be judged keep up; {} cannot be judged.", text.Exact(len(f.Live)), text.Exact(f.Lag.UnknownPartitions))
	case f.PaceAssumed:
		found.summary = text.New("Within the SLO by its commits; how often it commits is not known yet.")
	case f.Behind >= f.Tolerance() && waitsForProducer:
		found.summary = text.New("{} behind, within the SLO, waiting for the producer to commit its transaction.", text.Duration(f.Behind))
	case f.Behind >= f.Tolerance() && f.ClearedPeak > 0:
		found.summary = text.New("{} behind, within the SLO; lag like this has cleared before.", text.Duration(f.Behind))
	case f.Behind >= f.Tolerance()/2 && f.Trend == measure.TrendGrowing:
		found.summary = text.New("{} behind, within the SLO.", text.Duration(f.Behind))
	case f.Behind >= f.Tolerance():
		found.summary = text.New("{} behind, within the SLO and not growing.", text.Duration(f.Behind))
	case f.Rates.Input.Value == 0 && (f.Behind > 0 || f.Lag.Behind.Value > 0):
		found.summary = text.New("No input is arriving, and what is left to read is within the SLO.")
	case f.Rates.Input.Value == 0:
		found.summary = text.New("Caught up, and no input is arriving.")
	case f.Spike:
		found.summary = text.New("Keeping up, although input is {}.", aboveNormal(f.Facts))
	}
	if capacity, ok := f.Rates.Capacity.Get(); ok && f.Rates.Input.Value > 0 {
		found.advice = text.New("The job has room for about {}, or {} this input.", text.Rate(capacity), text.Ratio(capacity/f.Rates.Input.Value))
	}
	return found
}

// firstCommitAwaited says that records arrive and wait, and that nothing yet shows the consumer to be alive.
func (f *Findings) firstCommitAwaited() bool {
	return f.Job == nil && f.Group != nil && !f.Group.LastCommit.Known && f.Rates.Input.Value > 0 && !f.Rates.Processing.Known
}

// nothingMoves says that lag matters, and that every position has stood for longer than commits explain.
func (f *Findings) nothingMoves() bool {
	measured := f.OverSLO() || !f.PaceAssumed
	return f.Rates.Processing == opt.Some(0.0) && f.Job == nil && f.LagMatters() && measured && !f.WaitsForProducer()
}

// onlyTurning says that lag is too low to matter and has no trend for a moment, as around each burst.
func (f *Findings) onlyTurning() bool {
	low := f.BehindKnown && f.Behind < max(f.Tolerance(), f.ClearedPeak+f.ClearedPeak/2)
	return low && f.Trend == measure.TrendUnknown && !f.PastAwaited && !f.jobInDoubt() && !f.AnyNotMoving()
}

// jobInDoubt says that the job's tasks or its checkpoints have stopped, though not yet for long enough to be a fault.
func (f *Findings) jobInDoubt() bool {
	return f.Job != nil && (f.Job.DownSince.Known || f.Checkpoints.FailedInARow >= failedInARow-1)
}

// undecided says what is missing. It is pending if watching will soon supply that.
func undecided(f *Findings) (found *finding, pending bool) {
	found = &finding{scaling: report.ScalingUnknown, advice: text.New("Whether scaling would help cannot be told yet.")}
	passFlink := f.flinkWouldShow()
	switch b := f.Bottleneck; {
	case f.AllTasksDown():
		found.summary = text.New("The job's tasks are not running; it may be restarting, or waiting for a TaskManager.")
	case f.MetricsAwaited && (f.Job == nil || f.Job.Refreshes < 2 || !f.LagUnreadable()):
		found.summary = text.New("Warming up: rates need two of Flink's metric refreshes, about 10s apart.")
		pending = true
	case f.LagUnreadable() && f.Job != nil && !f.Job.ReadFailed && !f.Job.Ended && !f.kafkaUnread() && f.Watched < holdLimit:
		found.summary = text.New("Warming up: the job has not reported a position in Kafka yet.")
		pending = true
	case f.LagUnreadable() && len(f.All) > 0 && len(measure.Matching(f.All, func(p *measure.Partition) bool { return p.State == report.PartitionNoPosition })) > 0:
		found.summary = text.New("Nothing has been committed, so there is no position to measure from.")
		found.actions = []text.Text{passFlink}
	case f.Rebalancing && !f.LagUnreadable():
		found.summary = text.New("The group has just rebalanced; its rates are being measured again.")
		pending = true
	case f.LagUnreadable() && f.Settings.Kafka && f.Kafka == evidence.KafkaConnecting:
		found.summary, pending = text.New("Connecting."), true
	case f.LagUnreadable():
		found.summary = text.New("Lag cannot be read.")
		found.advice = text.New("Nothing can be said about scaling without it.")
	case !f.BehindKnown && f.Group != nil && f.Group.Members == opt.Some(0) && !f.Group.LastCommit.Known && f.Job == nil,
		f.Group != nil && f.Group.Members == opt.Some(0) && !f.Group.LastCommit.Known && f.Job == nil && !f.Rates.Processing.Known:
		found.summary = text.New("The group has no members, and has not yet been seen to commit.")
		found.advice = text.New("A Flink job commits only at checkpoints")
		if f.Settings.Flink {
			found.advice = text.New("{}, and its metrics cannot be had.", found.advice)
		} else {
			found.advice = text.New("{}: pass --flink URL to see it at once.", found.advice)
		}
		found.actions, pending = []text.Text{passFlink}, !f.Rates.Processing.Known
	case f.nothingMoves():
		found.summary = text.New("No position moves, although records wait.")
		found.advice = text.New("The readers are blocked or have stopped; Kafka cannot show why.")
		found.actions = []text.Text{text.New("Take a thread dump of a reader, and look at what it writes to or calls."), passFlink}
	case f.PaceAssumed && !f.BehindKnown && f.Lag.Behind.Value > f.Settings.SLO && !f.Rates.Processing.Known:
		found.summary = text.New("The committed record is {} old: the consumer has stopped, is behind, or commits seldom.", text.Duration(f.Lag.Behind.Value))
		pending = true
		found.advice = text.New("Its next commits will tell.")
	case f.firstCommitAwaited() && !f.OverSLO():
		found.summary = text.New("Measuring: the group has not been seen to commit yet.")
		pending = true
	case f.CaughtUp() && f.Checkpoints.FailedInARow >= failedInARow-1:
		found.summary = text.New("The job keeps up, but its last {} checkpoints have failed.", text.Exact(f.Checkpoints.FailedInARow))
		pending = true
	case f.PastAwaited && f.CaughtUp():
		found.summary = text.New("Reading past input, to see whether the present input is normal.")
		pending = true
	case f.limitUnseen() && f.throughputTooRough():
		found.summary = text.New("Input has risen; measuring whether the consumers are as fast as they were.")
		pending = true
	case !f.PendingFrozen && (!f.BehindKnown && !f.LagMatters() || f.Trend == measure.TrendUnknown), !f.Rebuilt, b != nil && b.Dumping:
		found.summary = text.New("Measuring: the rates have not shown a trend yet.")
		pending = true
	case !f.LagMatters() && f.Trend == measure.TrendGrowing:
		found.summary = text.New("Throughput has fallen to {}, under an input of {}.", text.Rate(f.Rates.Processing.Value), text.Rate(f.Rates.Input.Value))
		pending = true
	case !f.LagMatters() && f.MayBeFallingBehind() && !f.AnyNotMoving():
		found.summary = text.New("{} behind, within the SLO; measuring whether that is growing.", text.Duration(f.Behind))
		pending = true
	case !f.LagMatters() && !f.PendingFrozen:
		found.summary, pending = text.New("Measuring: the readers are interrupted."), true
	default:
		found.summary = f.unexplained()
		found.advice = text.New("Whether scaling would help cannot be told from this.")
	}
	return found, pending
}

// kafkaUnread says that the job has positions, and that it is Kafka's side that is missing.
func (f *Findings) kafkaUnread() bool {
	return len(f.Positions) > 0 && f.Kafka == evidence.KafkaFailing
}

// unexplained is the summary of lag that matters and fits no rule.
func (f *Findings) unexplained() text.Text {
	switch b := f.Bottleneck; {
	case b != nil && !f.Rates.Normal.Known && f.waitsMidJob():
		return text.New("{} is the limit and waits; without a normal rate a spike and a slow service look alike.", text.Name(b.Stage.Name))
	case b != nil:
		return text.New("{} is the limit; what it spends its time on cannot be seen.", text.Name(b.Stage.Name))
	case f.Trend == measure.TrendShrinking:
		return text.New("The backlog shrinks in all, but some readers are not gaining.")
	case f.Skewed != nil:
		return text.New("Only {} falls behind, and neither input, owner nor broker explains it.", measure.PartitionNames(f.Skewed))
	case f.Trend == measure.TrendLevel:
		return text.New("Lag is level at {} behind: the readers are at their limit, or wait by design.", text.Duration(f.Behind))
	case f.PaceAssumed:
		return text.New("The committed record is {} old: the consumer has stopped, is behind, or commits seldom.", text.Duration(f.Lag.Behind.Or(f.Behind)))
	case !f.Rates.Normal.Known:
		return text.New("Lag grows; without a normal rate a spike and a slowdown look alike. Pass --normal-rate.")
	default:
		return text.New("Lag grows, and no single operator is the limit.")
	}
}
