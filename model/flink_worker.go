package model

import (
	"slices"
	"time"
)

// worker is the recent JVM counters and thread dumps of a TaskManager. Jobs share it.
type worker struct {
	seenAt time.Duration
	window []workerCounters
	// dumps is the latest burst, failed ones included.
	dumps []ThreadDump
}

type workerCounters struct {
	at time.Duration
	WorkerReading
}

func (w *worker) apply(read WorkerReading, at time.Duration) {
	w.seenAt = at
	if read.Failure != nil {
		return
	}
	if n := len(w.window); n > 0 {
		// A JVM always uses some CPU, so an equal count is the old value, served again.
		if last := w.window[n-1]; at < last.at+time.Second || (read.CPUNanos.Known && read.CPUNanos == last.CPUNanos) {
			return
		}
	}
	w.window = append(w.window, workerCounters{at, read})
	for len(w.window) > maxLoadReadings || (len(w.window) > 2 && at-w.window[1].at >= loadWindow) {
		w.window = slices.Delete(w.window, 0, 1)
	}
}

// usage is measured from CPU time. The JVM's load figure divides by the host's cores on some JDKs.
func (w *worker) usage(id string, cpuLimit Opt[float64]) Worker {
	usage := Worker{ID: id, CoreLimit: cpuLimit}
	if len(w.window) == 0 {
		return usage
	}
	from, to := w.window[0], w.window[len(w.window)-1]
	usage.slots = to.Slots
	if !cpuLimit.Known && to.Cores.Value > 0 {
		usage.CoreLimit = Some(float64(to.Cores.Value))
	}
	if to.HeapUsed.Known && to.HeapMax.Value > 0 {
		usage.Heap = Some(float64(to.HeapUsed.Value) / float64(to.HeapMax.Value))
	}
	share := func(first, last Opt[int64], unit time.Duration) Opt[float64] {
		if !first.Known || !last.Known || last.Value < first.Value || to.at <= from.at {
			return Opt[float64]{}
		}
		return Some(float64(last.Value-first.Value) * float64(unit) / float64(to.at-from.at))
	}
	usage.CoresUsed = share(from.CPUNanos, to.CPUNanos, time.Nanosecond)
	usage.GC = share(from.GCMillis, to.GCMillis, time.Millisecond)
	usage.GC.Value = min(usage.GC.Value, 1)
	return usage
}
