package model

import (
	"slices"
	"strings"

	"github.com/whylag/whylag/model/internal/stats"
	"github.com/whylag/whylag/model/internal/threads"
)

const (
	// saturated is the busy share at which a subtask is the limit whatever its neighbours do.
	saturated = 0.85
	// A subtask that holds up its inputs by heldUp is the limit from halfBusy on.
	heldUp   = 0.3
	halfBusy = 0.5

	// cpuFull is the share of its cores at which a TaskManager is out of CPU.
	cpuFull = 0.85
	// gcHeavy is the share of time in garbage collection at which a JVM is in trouble.
	gcHeavy = 0.25
	// With a heap that stays full, less is enough.
	gcRaised, heapFull = 0.1, 0.9

	// With less CPU than waitingCores per busy subtask it waits, and with fullCore it computes freely.
	// Between them it takes a thread dump to tell; without one, starvedCores divides the two.
	waitingCores = 0.08
	starvedCores = 0.2
	fullCore     = 0.7
)

// bottleneck is the operator that limits the job, and what it spends its time on.
type bottleneck struct {
	op     Operator
	vertex Vertex
	// hottest is its busiest subtask. The others' medians are unknown at parallelism 1.
	hottest                   Subtask
	othersBusy, othersRecords Opt[float64]
	// upstream is the highest back-pressure among the subtasks that feed it.
	upstream float64

	// worker is the TaskManager of the hottest subtask.
	worker Worker
	// coresEach is that TaskManager's CPU for each of the operator's busy subtasks on it.
	coresEach Opt[float64]
	activity  threads.Activity
	place     threads.Place
	// frame is where the thread dumps most often found it, and work what it was doing there.
	frame, work string
	// dumpOn is the TaskManager whose threads would say more, and dumping that they are awaited.
	dumpOn  string
	dumping bool
	// noDumps says why there are none, although they would say more.
	noDumps Text
}

func (b *bottleneck) isSource() bool { return len(b.vertex.Inputs) == 0 }

// uneven says that the hottest subtask is saturated while its siblings have room.
func (b *bottleneck) uneven() bool {
	return b.othersBusy.Known && b.othersBusy.Value < 0.6*b.hottest.Busy.Value
}

// findBottleneck takes the last operator that is busy and holds up what feeds it. One upstream of
// it can read busy for seconds at a time while it is only blocked. If nothing is held up, it takes
// the last that is saturated.
func (f *facts) findBottleneck(cluster *flinkCluster) {
	chosen := -1
	for i, v := range slices.Backward(f.flink.vertices) {
		op := f.job.Operators[i]
		b := &bottleneck{op: op, vertex: v, hottest: op.hottest(), upstream: f.upstreamPressure(v)}
		busy, holdsUp := b.hottest.Busy.Value, b.upstream >= heldUp
		limits := busy >= saturated || (busy >= halfBusy && holdsUp && op.Backpressured.Value <= b.upstream/2)
		if limits && (chosen < 0 || holdsUp || (b.isSource() && busy > f.bottleneck.hottest.Busy.Value)) {
			if chosen, f.bottleneck = i, b; holdsUp {
				break
			}
		}
	}
	if chosen >= 0 {
		f.job.Operators[chosen].Bottleneck = true
		f.bottleneck.compareSiblings()
		f.findActivity(cluster)
	}
}

// upstreamPressure is the highest back-pressure on any subtask that feeds a vertex.
func (f *facts) upstreamPressure(v Vertex) float64 {
	var highest float64
	for i, feeder := range f.flink.vertices {
		if v.fedBy(feeder) {
			for _, s := range f.job.Operators[i].Subtasks {
				highest = max(highest, s.Backpressured.Value)
			}
		}
	}
	return highest
}

func (b *bottleneck) compareSiblings() {
	var busy, records []float64
	for _, s := range b.op.Subtasks {
		// A source subtask with no partition has no work to compare.
		if s.Index != b.hottest.Index && s.Busy.Known && s.Records.Known && (s.Records.Value > 0 || !b.isSource()) {
			busy, records = append(busy, s.Busy.Value), append(records, s.Records.Value)
		}
	}
	b.othersBusy = Opt[float64]{stats.Median(busy), len(busy) > 0}
	b.othersRecords = Opt[float64]{stats.Median(records), len(records) > 0}
}

// findActivity tells computing from waiting. Both read as busy.
func (f *facts) findActivity(cluster *flinkCluster) {
	b := f.bottleneck
	if i := slices.IndexFunc(f.job.Workers, func(w Worker) bool { return w.ID == b.hottest.Worker }); i >= 0 {
		b.worker = f.job.Workers[i]
	}
	var busyHere float64
	for _, s := range b.op.Subtasks {
		if s.Worker == b.hottest.Worker {
			busyHere += s.Busy.Value
		}
	}
	if b.worker.CoresUsed.Known {
		b.coresEach = Some(b.worker.CoresUsed.Value / busyHere)
	}
	b.place = f.placeByName(b.vertex)

	var seen threads.Finding
	jvm := cluster.workers[b.hottest.Worker]
	if jvm != nil {
		seen = threads.Read(f.dumpedThreads(jvm))
	}
	if b.place == threads.Anywhere {
		b.place = seen.Place
	}
	b.frame, b.work = seen.Frame, seen.Work
	// The TaskManager's CPU may be that of any task on it that is busy.
	var busyElsewhere float64
	for _, op := range f.job.Operators {
		for _, s := range op.Subtasks {
			if s.Worker == b.hottest.Worker && !op.Bottleneck {
				busyElsewhere += s.Busy.Value
			}
		}
	}
	ownCores := b.worker.CoresUsed.Value - busyElsewhere
	plain := b.coresEach.Known && b.coresEach.Value < waitingCores
	switch {
	case plain:
		b.activity = threads.Waiting
	case seen.Activity == threads.Computing, seen.Activity == threads.Waiting && (!b.worker.outOfCPU() || f.now.since(jvm.dumps[0].At) < rateWindow):
		b.activity = seen.Activity
	case b.place != threads.InSink && (ownCores >= fullCore*busyHere || (b.worker.outOfCPU() && busyElsewhere < b.worker.CoresUsed.Value/2)):
		b.activity = threads.Computing
	case b.coresEach.Known && b.coresEach.Value < starvedCores:
		b.activity = threads.Waiting
	}

	if (plain && b.place != threads.Anywhere) || jvm == nil || f.settings.NoThreadDumps || !b.worker.GC.Known || b.worker.inGCTrouble() {
		return
	}
	b.planDumps(cluster, f.now, seen.Activity != threads.Unknown)
}

// dumpedThreads are those of the bottleneck's busy subtasks, in dumps taken while it was the bottleneck.
func (f *facts) dumpedThreads(jvm *worker) []threads.Thread {
	b := f.bottleneck
	var found []threads.Thread
	for _, dump := range jvm.dumps {
		if f.now.since(dump.At) > burstSpacing+rateWindow {
			continue
		}
		for _, t := range dump.Threads {
			if t.Task == b.vertex.Name && t.Subtask >= 0 && t.Subtask < len(b.op.Subtasks) && b.op.Subtasks[t.Subtask].Busy.Value >= halfBusy {
				found = append(found, threads.Thread{State: t.State, Native: t.Native, Frames: t.Frames})
			}
		}
	}
	return found
}

// placeByName tells a sink from the rest, unless the vertex chains a sink to something else.
func (f *facts) placeByName(v Vertex) threads.Place {
	parts := strings.Split(v.Name, " -> ")
	sinks := 0
	for _, part := range parts {
		if namesASink(part) {
			sinks++
		}
	}
	last := f.flink.isLast(v)
	switch {
	case len(v.Inputs) > 0 && (sinks == len(parts) || (last && len(parts) == 1)):
		return threads.InSink
	case sinks == 0 && !last:
		return threads.MidJob
	default:
		return threads.Anywhere
	}
}

func namesASink(operator string) bool {
	return strings.Contains(operator, "Sink") || strings.Contains(operator, ": Writer") || strings.Contains(operator, "Committer")
}

// sinkName is the one sink in a chain, whose whole name can fill a screen, or else the chain.
func (b *bottleneck) sinkName() Text {
	sinks := slices.DeleteFunc(strings.Split(b.op.Name, " -> "), func(part string) bool { return !namesASink(part) })
	if len(sinks) == 1 && !strings.ContainsAny(sinks[0], "(,") {
		return named(sinks[0])
	}
	return named(b.op.Name)
}

func (w Worker) outOfCPU() bool {
	return w.CoresUsed.Known && w.CoreLimit.Known && w.CoresUsed.Value >= cpuFull*w.CoreLimit.Value
}

func (w Worker) inGCTrouble() bool {
	return w.GC.Value >= gcHeavy || (w.GC.Value >= gcRaised && w.Heap.Value >= heapFull)
}

// starved says that the bottleneck computes and cannot get the CPU that it could use.
func (b *bottleneck) starved() bool {
	return b.activity == threads.Computing && (b.worker.outOfCPU() || (b.coresEach.Known && b.coresEach.Value < fullCore))
}
