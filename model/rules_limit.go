package model

import (
	"maps"
	"slices"

	"github.com/whylag/whylag/model/internal/threads"
)

// The rules in this file are about what limits a job whose readers all fall behind.

// strained says that a saturated operator keeps the job from keeping up. A busy one is no fault
// while the job does keep up, or works its backlog off.
func (f *facts) strained() bool {
	return f.bottleneck != nil && (f.notKeepingUp() || f.pendingFrozen)
}

// explained says that the bottleneck is loaded evenly, and that no thread dump is about to say more.
func (f *facts) explained() bool {
	return f.strained() && !f.bottleneck.dumping && !f.checkpointStall().Known && hotPartition(f) == nil &&
		(!f.bottleneck.uneven() || (f.dealtUnevenly() && slowMember(f) == nil))
}

// dealtUnevenly says that the hottest subtask has more work only because it has more partitions.
func (f *facts) dealtUnevenly() bool {
	counts := map[subtaskID]int{}
	for _, track := range f.flink.positions {
		counts[track.owner]++
	}
	if len(counts) == 0 || f.heldUpDownstream() {
		return false
	}
	dealt := slices.Collect(maps.Values(counts))
	return slices.Max(dealt) > slices.Min(dealt) && f.bottleneck.recordsRatio() <= 1.3*float64(slices.Max(dealt))/float64(slices.Min(dealt))
}

func sourceSpike(f *facts) *finding {
	if !f.spike || !f.notKeepingUp() || f.awaited || (f.bottleneck != nil && f.bottleneck.dumping) {
		return nil
	}
	found := &finding{summary: say("Input is {}.", f.aboveNormal())}
	if onset, ok := f.rates.Onset.Get(); ok {
		found.summary = say("Input has been {} since {}.", f.aboveNormal(), clock(onset))
	}
	found.scaling, found.advice = f.scalingByBottleneck()
	found.actions = []Text{say("Ask the producers whether this is a campaign, a dump or a replay, and when it ends.")}
	if found.scaling == ScalingHelps || found.scaling == ScalingLikely {
		found.actions = append(found.actions, say("Scale up until it ends, or wait if the delay can be borne."))
	} else {
		found.actions = append(found.actions, say("Throttle the producer, or lift the limit that the job has run into."))
	}
	return found
}

func (f *facts) aboveNormal() Text {
	if f.spikeIn != nil {
		return say("{} in {}", f.spikeIn.aboveNormal(), named(f.spikeIn.topics[0].name))
	}
	if normal := f.rates.Normal.Value; normal >= 1/rateWindow.Seconds() {
		return say("{} normal", times(f.rates.Input.Value/normal))
	}
	return say("{} on an idle topic", perSecond(f.rates.Input.Value))
}

func memoryBound(f *facts) *finding {
	if !f.strained() || !f.bottleneck.worker.inGCTrouble() {
		return nil
	}
	w := f.bottleneck.worker
	return &finding{
		summary: say("TaskManager {} spends {} of its time collecting garbage.", host(w.ID), percent(w.GC.Value)),
		scaling: ScalingWasted, advice: say("More subtasks in the same heap only fill it faster."),
		actions: []Text{say("Give the TaskManagers more heap."), say("Keep less on the heap: set a state TTL, or move state to RocksDB.")},
	}
}

func cpuBound(f *facts) *finding {
	b := f.bottleneck
	if !f.explained() || !b.starved() || b.worker.inGCTrouble() {
		return nil
	}
	found := &finding{summary: say("{} computes, and its subtasks get only {} of a core each.", named(b.op.Name), percent(b.coresEach.Value))}
	if b.worker.outOfCPU() {
		found.summary = say("{} computes, and its TaskManager uses {}.", named(b.op.Name), b.worker.coresText())
	}
	found.scaling, found.advice = f.scalingByBottleneck()
	found.actions = []Text{say("Add TaskManagers or raise their CPU limit. More subtasks on the same cores gain nothing."), b.profile()}
	return found
}

func (w Worker) coresText() Text {
	return say("{} of its CPU limit of {}", percent(w.CoresUsed.Value/w.CoreLimit.Value), count(w.CoreLimit.Value))
}

func (b *bottleneck) profile() Text {
	return say("Cut the cost per record in {}{}.", named(b.op.Name), b.timeGoes())
}

// timeGoes ends a sentence with what the thread dumps found, if anything.
func (b *bottleneck) timeGoes() Text {
	switch {
	case b.frame != "" && b.work != "":
		return say("; its time goes to "+b.work+" in {}", named(b.frame))
	case b.frame != "":
		return say("; its time goes to {}", named(b.frame))
	case b.work != "":
		return say("; its time goes to " + b.work)
	default:
		return nil
	}
}

// sinkLimits says that the job waits for its sink. A sink that computes is not waiting for anything.
func (f *facts) sinkLimits() bool {
	b := f.bottleneck
	return f.explained() && b.place == threads.InSink && b.activity != threads.Computing && !b.worker.inGCTrouble()
}

func slowSink(f *facts) *finding {
	if !f.sinkLimits() {
		return nil
	}
	b := f.bottleneck
	found := &finding{
		summary: say("{} is {} busy writing, and holds the job to {}.", b.sinkName(), percent(b.hottest.Busy.Value), perSecond(b.op.Records.Value)),
		actions: []Text{
			say("Look at the system that {} writes to, and scale that{}.", b.sinkName(), b.timeGoes()),
			say("Write in larger batches, or asynchronously."),
		},
	}
	found.scaling, found.advice = f.scalingIntoSink()
	return found
}

// waitsMidJob says that an operator other than the sink spends its busy time waiting.
func (f *facts) waitsMidJob() bool {
	b := f.bottleneck
	return f.explained() && b.place == threads.MidJob && b.activity == threads.Waiting && !b.worker.inGCTrouble()
}

// slowed says that the job no longer manages the input that is normal for it.
func (f *facts) slowed() bool {
	if !f.rates.Normal.Known || !f.rates.Processing.Known {
		return false
	}
	if f.spike {
		return f.rates.Processing.Value < 0.9*f.rates.Normal.Value
	}
	return f.rates.Processing.Value < 1.05*f.rates.Normal.Value
}

func slowDependency(f *facts) *finding {
	if !f.waitsMidJob() || !f.slowed() {
		return nil
	}
	b := f.bottleneck
	return &finding{
		summary: say("{} waits on something outside, and holds the job to {}.", named(b.op.Name), perSecond(b.op.Records.Value)),
		scaling: ScalingUnknown, advice: say("Look at that service first: more subtasks would send it more load."),
		actions: []Text{
			say("Check the latency and errors of what {} calls{}.", named(b.op.Name), b.timeGoes()),
			say("If that service has room, scale up or use async I/O."),
		},
	}
}

// roomy says that Flink's tasks were all seen to have time to spare.
func (f *facts) roomy() bool {
	if !f.loaded || f.bottleneck != nil {
		return false
	}
	for _, op := range f.job.Operators {
		if op.Backpressured.Value > heldUp || !op.Busy.Known {
			return false
		}
	}
	const room = 0.25
	return f.busiest() <= 1-room
}

func networkBound(f *facts) *finding {
	if !f.notKeepingUp() || f.trend != trendGrowing || !f.roomy() || f.checkpointStall().Known || f.skewedLag() != nil || f.parkedOnly() {
		return nil
	}
	if 2*f.lag.HeldBack.Value > f.lag.Records.Value {
		return nil // The tasks are idle for want of committed records.
	}
	return &finding{
		summary: say("Lag grows while the busiest task is only {} busy: records reach the job too slowly.", percent(f.busiest())),
		scaling: ScalingUnknown, advice: say("Scaling helps only if the limit is per connection."),
		actions: []Text{
			say("Check for a broker quota on this client, and for a rate limit or watermark alignment in the source."),
			say("Check message size, compression, fetch sizes and the link to the brokers."),
		},
	}
}

// parkedOnly says that no lag that matters is the readers' own.
func (f *facts) parkedOnly() bool {
	return len(f.live) > 0 && matching(f.live, func(p *partitionFacts) bool { return p.lagging && !p.unread }) == nil
}

func undersized(f *facts) *finding {
	computing := f.explained() && f.bottleneck.activity == threads.Computing
	unseen := f.limitUnseen() && f.outgrown()
	outgrown := f.waitsMidJob() && !f.slowed()
	if (!computing && !unseen && !outgrown) || f.spike || !f.rates.Normal.Known {
		return nil
	}
	if behind := f.skewedLag(); behind != nil && !f.overloadedOwners(behind) {
		return nil
	}
	found := &finding{
		summary: say("Input has risen from {} to {}, past the {} that the consumers manage.",
			perSecond(f.keptUpWith().Value), perSecond(f.rates.Input.Value), perSecond(f.rates.Processing.Value)),
		actions: []Text{say("Add consumers, and check that throughput rises in step.")},
	}
	if b := f.bottleneck; computing {
		found.summary = say("Input is normal at {}, and {} can compute only {}.", perSecond(f.rates.Input.Value), named(b.op.Name), perSecond(f.rates.Processing.Value))
		found.actions = []Text{say("Raise the parallelism of {}.", named(b.op.Name)), b.profile()}
	}
	if b := f.bottleneck; outgrown {
		found.summary = say("Input has crept up to {}, past the {} that {} manages.", perSecond(f.rates.Input.Value), perSecond(f.rates.Processing.Value), named(b.op.Name))
		found.actions = []Text{say("Raise the parallelism of {}, or use async I/O.", named(b.op.Name))}
	}
	found.scaling, found.advice = f.scalingByBottleneck()
	return found
}

// overloadedOwners says that the partitions that fall behind belong to readers that were dealt
// more than the rest, as with 6 partitions on 4 readers.
func (f *facts) overloadedOwners(behind []*partitionFacts) bool {
	fewest := len(f.live)
	for _, o := range f.owners {
		fewest = min(fewest, len(o.partitions))
	}
	for _, o := range f.ownersOf(behind) {
		if len(o.partitions) <= fewest {
			return false
		}
	}
	return true
}
