package model

import (
	"slices"
	"time"
)

// A thread dump stops a JVM. Unless Flink knows mode=lite, it also walks the heap to find who holds
// each lock, and on a large TaskManager that can outlast the heartbeat timeout and fail the job over.
const (
	// Dumps come in a short burst, at most once a minute.
	dumpsPerBurst = 3
	dumpSpacing   = time.Second
	burstSpacing  = time.Minute

	// slowDump is about twice what a small JVM takes in the middle of heavy garbage collection.
	slowDump = 2 * time.Second
	// siblingRest is how long the other TaskManagers are spared after the first slow dump.
	siblingRest = time.Hour

	// A JVM with this many threads, or this many bytes of heap in use, is not dumped even once.
	tooManyThreads = 2000
	tooMuchHeap    = 16 << 30
)

func (w *worker) applyDump(dump ThreadDump) {
	if len(w.dumps) > 0 && dump.At-w.dumps[0].At >= burstSpacing {
		w.dumps = nil
	}
	w.seenAt = dump.At
	w.dumps = append(w.dumps, dump)
}

// inBurst says that a burst has begun and wants more dumps.
func (w *worker) inBurst(now moment) bool {
	n := len(w.dumps)
	return n > 0 && n < dumpsPerBurst && w.dumps[n-1].Failure == nil && now.since(w.dumps[0].At) < 10*dumpSpacing
}

func (w *worker) dumpIsDue(now moment) bool {
	if w.inBurst(now) {
		return now.since(w.dumps[len(w.dumps)-1].At) >= dumpSpacing
	}
	return len(w.dumps) == 0 || now.since(w.dumps[0].At) >= burstSpacing
}

// dumpFailure is that of the latest dump, if it failed.
func (w *worker) dumpFailure() *Failure {
	if len(w.dumps) == 0 {
		return nil
	}
	return w.dumps[len(w.dumps)-1].Failure
}

// tooLargeToDump says why, or is nil. It judges only readings that have a count of threads.
func (w *worker) tooLargeToDump() Text {
	for _, read := range slices.Backward(w.window) {
		switch {
		case !read.Threads.Known:
		case read.Threads.Value >= tooManyThreads:
			return say("{} has {} threads", host(read.ID), count(read.Threads.Value))
		case read.HeapUsed.Value >= tooMuchHeap:
			return say("{} uses {} GB of heap", host(read.ID), exact(read.HeapUsed.Value>>30))
		}
	}
	return nil
}

// slowDumps is the dumps that were slow or timed out, without their threads. It lasts for the whole
// run, where a worker is forgotten at a clock jump or after an hour unseen.
type slowDumps []ThreadDump

func (s *slowDumps) apply(dump ThreadDump) {
	if took, timed := dump.Took.Get(); timed && (took >= slowDump || dump.timedOut()) {
		dump.Threads = nil
		*s = append(*s, dump)
	}
}

func (d ThreadDump) timedOut() bool { return d.Failure != nil && d.Failure.Kind == FailureTimeout }

// forbid says why a TaskManager must not be dumped, or is nil. The TaskManagers of a cluster are alike,
// and one that fails over comes back under a new id, so a slow dump spares the others too. The first
// may have been the network's fault, so for them it expires. A second does not.
func (s slowDumps) forbid(worker string, now moment) Text {
	if len(s) == 0 {
		return nil
	}
	last := s[len(s)-1]
	if len(s) == 1 && last.Worker != worker && now.since(last.At) >= siblingRest {
		return nil
	}
	if last.timedOut() {
		return say("one of {} timed out", host(last.Worker))
	}
	return say("one of {} took {}", host(last.Worker), lasting(last.Took.Value))
}

// dumpRisk says why a dump could hurt a TaskManager, or is nil.
func (f *flinkCluster) dumpRisk(id string, now moment) Text {
	if risk := f.slowDumps.forbid(id, now); risk != nil {
		return risk
	}
	if w := f.workers[id]; w != nil {
		return w.tooLargeToDump()
	}
	return nil
}

func (f *flinkCluster) mayDump(id string, now moment) bool {
	w := f.workers[id]
	return w != nil && w.dumpIsDue(now) && f.dumpRisk(id, now) == nil
}

// planDumps is for a bottleneck whose threads would say more than its counters. settled says that
// earlier dumps have shown what it does.
func (b *bottleneck) planDumps(cluster *flinkCluster, now moment, settled bool) {
	id := b.hottest.Worker
	if risk := cluster.dumpRisk(id, now); risk != nil {
		b.noDumps = say("No thread dumps are taken, as they could stall the job: {}. The diagnosis goes by CPU time.", risk)
		return
	}
	jvm := cluster.workers[id]
	if failure := jvm.dumpFailure(); failure != nil {
		b.noDumps = say("A thread dump failed, so the diagnosis goes by CPU time: {}", failure.text())
	}
	b.dumpOn = id
	b.dumping = jvm.inBurst(now) || (!settled && jvm.dumpIsDue(now))
}
