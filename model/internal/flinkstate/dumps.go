package flinkstate

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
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
	// siblingPause is how long the other TaskManagers are spared after the first slow dump.
	siblingPause = time.Hour

	// A JVM with this many threads, or this many bytes of heap in use, is not dumped even once.
	tooManyThreads = 2000
	tooMuchHeap    = 16 << 30
)

func (w *worker) applyDump(dump sample.ThreadDump) {
	if len(w.dumps) > 0 && dump.At-w.dumps[0].At >= burstSpacing {
		w.dumps = nil
	}
	w.seenAt = dump.At
	w.dumps = append(w.dumps, dump)
}

// inBurst says that a burst has begun and wants more dumps.
func (w *worker) inBurst(now clock.Moment) bool {
	n := len(w.dumps)
	return n > 0 && n < dumpsPerBurst && w.dumps[n-1].Failure == nil && now.Since(w.dumps[0].At) < 10*dumpSpacing
}

func (w *worker) dumpIsDue(now clock.Moment) bool {
	if w.inBurst(now) {
		return now.Since(w.dumps[len(w.dumps)-1].At) >= dumpSpacing
	}
	return len(w.dumps) == 0 || now.Since(w.dumps[0].At) >= burstSpacing
}

// dumpFailure is that of the latest dump, if it failed.
func (w *worker) dumpFailure() *sample.Failure {
	if len(w.dumps) == 0 {
		return nil
	}
	return w.dumps[len(w.dumps)-1].Failure
}

// tooLargeToDump says why, or is nil. It judges only readings that have a count of threads.
func (w *worker) tooLargeToDump() text.Text {
	for _, read := range slices.Backward(w.window) {
		switch {
		case !read.Threads.Known:
		case read.Threads.Value >= tooManyThreads:
			return text.New("{} has {} threads", text.Host(read.ID), text.Count(read.Threads.Value))
		case read.HeapUsed.Value >= tooMuchHeap:
			return text.New("{} uses {} GB of heap", text.Host(read.ID), text.Exact(read.HeapUsed.Value>>30))
		}
	}
	return nil
}

// slowDumps is the dumps that were slow or timed out, without their threads. It lasts for the whole
// run, where a worker is forgotten at a clock jump or after an hour unseen.
type slowDumps []sample.ThreadDump

func (s *slowDumps) apply(dump sample.ThreadDump) {
	if took, timed := dump.Took.Get(); timed && (took >= slowDump || timedOut(dump)) {
		dump.Threads = nil
		*s = append(*s, dump)
	}
}

func timedOut(d sample.ThreadDump) bool {
	return d.Failure != nil && d.Failure.Kind == sample.FailureTimeout
}

// forbid says why a TaskManager must not be dumped, or is nil. The TaskManagers of a cluster are alike,
// and one that fails over comes back under a new id, so a slow dump spares the others too. The first
// may have been the network's fault, so for them it expires. A second does not.
func (s slowDumps) forbid(worker string, now clock.Moment) text.Text {
	if len(s) == 0 {
		return nil
	}
	last := s[len(s)-1]
	if len(s) == 1 && last.Worker != worker && now.Since(last.At) >= siblingPause {
		return nil
	}
	if timedOut(last) {
		return text.New("one of {} timed out", text.Host(last.Worker))
	}
	return text.New("one of {} took {}", text.Host(last.Worker), text.Duration(last.Took.Value))
}

// dumpRisk says why a dump could hurt a TaskManager, or is nil.
func (f *Cluster) dumpRisk(id string, now clock.Moment) text.Text {
	if risk := f.slowDumps.forbid(id, now); risk != nil {
		return risk
	}
	if w := f.workers[id]; w != nil {
		return w.tooLargeToDump()
	}
	return nil
}

// MayDump says that a thread dump of a TaskManager is due, and could not hurt it.
func (f *Cluster) MayDump(id string, now clock.Moment) bool {
	w := f.workers[id]
	return w != nil && w.dumpIsDue(now) && f.dumpRisk(id, now) == nil
}

func (f *Cluster) describeDumps(id string, now clock.Moment) evidence.Dumps {
	w := f.workers[id]
	dumps := evidence.Dumps{InBurst: w.inBurst(now), Due: w.dumpIsDue(now), Risk: f.dumpRisk(id, now)}
	if failure := w.dumpFailure(); failure != nil {
		dumps.Failure = failure.Text()
	}
	for _, dump := range w.dumps {
		dumps.BurstAt = w.dumps[0].At
		if now.Since(dump.At) <= burstSpacing+clock.RateWindow {
			dumps.Recent = append(dumps.Recent, dump)
		}
	}
	return dumps
}
