package model

import (
	"math"
	"slices"

	"github.com/whylag/whylag/model/internal/threads"
)

// scalingByBottleneck says whether more readers or subtasks would help. The answer follows the
// bottleneck, whatever set the lag off.
func (f *facts) scalingByBottleneck() (Scaling, Text) {
	for _, limit := range []func(*facts) *finding{hotPartition, hotKey, slowMember, memoryBound, slowSink, slowDependency, networkBound, stalledByCheckpoints} {
		if found := limit(f); found != nil {
			return found.scaling, found.advice
		}
	}
	if tried, ok := f.futileScaling.Get(); ok {
		return ScalingWasted, tried.addedNothing()
	}
	b := f.bottleneck
	if f.writesAtItsLimit() {
		return f.scalingIntoSink()
	}
	if b != nil && b.uneven() && !f.dealtUnevenly() {
		return ScalingUnknown, say("One subtask of {} has more work than the rest, and more subtasks may not spread it.", named(b.op.Name))
	}
	readers, _ := f.readers()
	partitions := f.partitionsInUse()
	if b != nil {
		readers = b.op.Parallelism
	}
	if (b == nil || !f.heldUpDownstream()) && readers > 0 && readers >= partitions && partitions > 0 && (b == nil || !b.starved()) {
		if f.limitUnseen() && !f.outgrown() {
			return ScalingCapped, say("More consumers would get no partition. Find out why these are slower before adding partitions.")
		}
		if f.dealtByNumber() {
			return ScalingCapped, say("The range assignor deals each topic out by itself, so only {} members get partitions: use a sticky assignor, or add partitions.", exact(partitions))
		}
		return ScalingCapped, say("All {} partitions have a reader each: add partitions, which changes key order, or spread the work after the source.", exact(partitions))
	}
	switch {
	case b == nil && f.loaded:
		return ScalingUnknown, say("No operator is saturated, so what scaling would do is unknown.")
	case b == nil:
		return f.scalingUnseen(readers)
	case b.starved():
		return ScalingHelps, say("Keeping up takes {} the CPU.", times(f.shortfall()))
	case b.activity == threads.Computing:
		return ScalingHelps, say("{} would stop the growth; {} is computing, and has CPU to spare.", f.enough(b.op.Parallelism, "subtasks"), named(b.op.Name))
	case b.activity == threads.Waiting && b.place == threads.MidJob:
		return ScalingLikely, say("{} would likely stop the growth, if what {} calls has room.", f.enough(b.op.Parallelism, "subtasks"), named(b.op.Name))
	default:
		return ScalingUnknown, say("{} is the limit, and what it spends its time on cannot be seen.", named(b.op.Name))
	}
}

// scalingIntoSink is the advice for a job that waits for its sink. One steady reading cannot tell a
// limit that all connections share from a delay on each.
func (f *facts) scalingIntoSink() (Scaling, Text) {
	switch tried, futile := f.futileScaling.Get(); {
	case futile:
		return ScalingWasted, tried.addedNothing()
	case f.bottleneck.op.Records == Some(0.0):
		return ScalingWasted, say("More subtasks would only wait on the same sink.")
	default:
		return ScalingUnlikely, say("More subtasks add to the sink's load, and help only if its limit is per connection.")
	}
}

func (s scaleUp) addedNothing() Text {
	return say("Going from {} to {} added no throughput.", exact(s.from), exact(s.to))
}

// shortfall is how many times its present rate the job needs to keep up.
func (f *facts) shortfall() float64 {
	return max(f.rates.Input.Value/max(f.rates.Processing.Value, 1/rateWindow.Seconds()), 1)
}

func (f *facts) enough(now int, plural string) Text {
	if now == 0 || !f.rates.Input.Known || f.rates.Processing.Value == 0 {
		return say("More " + plural)
	}
	return say("Going from {} to {} "+plural, exact(now), exact(max(math.Ceil(float64(now)*f.shortfall()), float64(now+1))))
}

// readers counts members, or the subtasks of Kafka sources, and the partitions that they share.
func (f *facts) readers() (readers, partitions int) {
	if f.flink == nil || len(f.flink.positions) == 0 {
		if f.group != nil {
			readers = f.group.members().Value
		}
		return readers, f.pieces(matching(f.partitions, func(p *partitionFacts) bool { return p.State != PartitionAbandoned }))
	}
	sources := map[string]bool{}
	for _, track := range f.flink.positions {
		sources[track.owner.vertex] = true
	}
	for _, v := range f.flink.vertices {
		if sources[v.ID] {
			readers += v.Parallelism
		}
	}
	return readers, len(f.flink.positions)
}

// dealtByNumber says that a member gets the same partition numbers of each topic, as under Kafka's
// default assignor. Members beyond the partitions of the largest topic then get nothing.
func (f *facts) dealtByNumber() bool {
	if f.flink != nil || f.group == nil || f.group.membership == nil || len(f.topics) < 2 {
		return false
	}
	assignor := f.group.membership.Assignor
	return (assignor == "range" || assignor == "") && slices.ContainsFunc(f.owners, func(o *ownerFacts) bool {
		return o.partitions[0].topic != o.partitions[len(o.partitions)-1].topic
	})
}

// pieces counts the readers that some partitions can keep busy.
func (f *facts) pieces(partitions []*partitionFacts) int {
	if !f.dealtByNumber() {
		return len(partitions)
	}
	numbers := map[int32]bool{}
	for _, p := range partitions {
		numbers[p.Partition.Partition] = true
	}
	return len(numbers)
}

// width counts the members, or the subtasks of the widest operator.
func (f *facts) width() int {
	width, _ := f.readers()
	if f.job != nil {
		width = 0
		for _, op := range f.job.Operators {
			width = max(width, op.Parallelism)
		}
	}
	return width
}

// ofOtherSource says that one source is the limit, and that a partition is read by another.
func (f *facts) ofOtherSource(track *sourceTrack) bool {
	b := f.bottleneck
	return b != nil && b.isSource() && track != nil && track.owner.vertex != b.vertex.ID
}

// partitionsOfLimit leaves out those of the other sources where one source is the limit.
func (f *facts) partitionsOfLimit() []*partitionFacts {
	return matching(f.live, func(p *partitionFacts) bool {
		return f.flink == nil || !f.ofOtherSource(f.flink.positions[partitionID{flinkSpelling(p.Topic), p.Partition.Partition}])
	})
}

// partitionsInUse counts those of them that have input or lag.
func (f *facts) partitionsInUse() int {
	inUse := f.pieces(matching(f.partitionsOfLimit(), func(p *partitionFacts) bool { return p.Input.Value > 0 || p.lagging }))
	if len(f.live) == 0 && f.flink != nil {
		for _, track := range f.flink.positions {
			if !f.ofOtherSource(track) {
				inUse++
			}
		}
	}
	return inUse
}

// idleReaders counts the readers for which there is no partition.
func (f *facts) idleReaders() int {
	if readers, partitions := f.readers(); partitions > 0 {
		return max(readers-partitions, 0)
	}
	return 0
}
