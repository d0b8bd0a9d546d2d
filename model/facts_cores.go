package model

import (
	"math"

	"github.com/whylag/whylag/model/internal/threads"
)

// coreCeiling is the most subtasks of a computing bottleneck that would each get a core. It is 0
// where cores set no limit. A slot is no core: Flink gives a new subtask any free slot, however busy
// its TaskManager is.
func (f *facts) coreCeiling() int {
	b := f.bottleneck
	if b == nil || b.activity != threads.Computing {
		return 0
	}
	// onOwn counts the new subtasks that the job's own TaskManagers have both a slot and a core for.
	var onOwn, freeOnOwn int
	var coresRunOut bool
	for _, worker := range f.job.Workers {
		room, free := f.slotsOn(worker)
		cores := b.spareCores(worker)
		if room > 0 && b.starved() && worker.ID == b.worker.ID {
			return b.op.Parallelism
		}
		coresRunOut = coresRunOut || room > cores
		onOwn += min(room, cores)
		freeOnOwn += free
	}
	switch {
	case coresRunOut:
		return b.op.Parallelism + onOwn
	case b.starved():
		return b.op.Parallelism + onOwn + max(f.flink.freeSlots.Value-freeOnOwn, 0)
	case len(f.job.Workers) == 0:
		return b.op.Parallelism
	default:
		return 0
	}
}

// slotsOn gives the most new subtasks of the bottleneck that could land on a TaskManager, and the most
// slots that can be free there. Both are upper bounds, since other jobs may hold some of its slots.
func (f *facts) slotsOn(worker Worker) (room, free int) {
	// Subtasks of different operators share a slot.
	held := 0
	for _, op := range f.job.Operators {
		held = max(held, op.subtasksOn(worker))
	}
	free = f.flink.freeSlots.Or(highestParallelism)
	if worker.slots > 0 {
		free = min(free, max(worker.slots-held, 0))
	}
	return free + held - f.bottleneck.op.subtasksOn(worker), free
}

func (op Operator) subtasksOn(worker Worker) int {
	n := 0
	for _, s := range op.Subtasks {
		if s.Worker == worker.ID {
			n++
		}
	}
	return n
}

// spareCores counts the further subtasks that a TaskManager is seen to have the CPU for.
func (b *bottleneck) spareCores(worker Worker) int {
	// slack keeps the JVM's own threads from costing a whole subtask.
	const slack = 0.25
	if !worker.CoresUsed.Known || !worker.CoreLimit.Known || worker.outOfCPU() {
		return 0
	}
	spare := (worker.CoreLimit.Value - worker.CoresUsed.Value) / max(b.coresEach.Value, 1)
	return int(min(math.Floor(spare+slack), highestParallelism))
}
