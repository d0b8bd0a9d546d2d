package plan

import (
	"math"

	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/internal/threads"
	"github.com/whylag/whylag/model/report"
)

// coreCeiling is the most subtasks of a computing bottleneck that would each get a core. It is 0
// where cores set no limit. A slot is no core: Flink gives a new subtask any free slot, however busy
// its TaskManager is.
func coreCeiling(f *measure.Facts) int {
	b := f.Bottleneck
	if b == nil || b.Activity != threads.Computing {
		return 0
	}
	// onOwn counts the new subtasks that the job's own TaskManagers have both a slot and a core for.
	var onOwn, freeOnOwn int
	var coresRunOut bool
	for _, worker := range f.Processes {
		slots, free := slotsOn(f, worker)
		cores := spareCores(b, worker)
		if slots > 0 && b.Starved() && worker.ID == b.Process.ID {
			return b.Stage.Parallelism
		}
		coresRunOut = coresRunOut || slots > cores
		onOwn += min(slots, cores)
		freeOnOwn += free
	}
	switch {
	case coresRunOut:
		return b.Stage.Parallelism + onOwn
	case b.Starved():
		return b.Stage.Parallelism + onOwn + max(f.FreeSlots.Value-freeOnOwn, 0)
	case len(f.Processes) == 0:
		return b.Stage.Parallelism
	default:
		return 0
	}
}

// slotsOn gives the most new subtasks of the bottleneck that could be placed on a TaskManager, and the most
// slots that can be free there. Both are upper bounds, since other jobs may hold some of its slots.
func slotsOn(f *measure.Facts, worker evidence.Process) (slots, free int) {
	// Subtasks of different operators share a slot.
	held := 0
	for i := range f.Stages {
		held = max(held, subtasksOn(&f.Stages[i], worker))
	}
	free = f.FreeSlots.Or(report.HighestParallelism)
	if worker.Slots > 0 {
		free = min(free, max(worker.Slots-held, 0))
	}
	return free + held - subtasksOn(f.Bottleneck.Stage, worker), free
}

func subtasksOn(op *evidence.Stage, worker evidence.Process) int {
	n := 0
	for _, s := range op.Tasks {
		if s.Process == worker.ID {
			n++
		}
	}
	return n
}

// spareCores counts the further subtasks that a TaskManager is seen to have the CPU for.
func spareCores(b *measure.Bottleneck, worker evidence.Process) int {
	// slack keeps the JVM's own threads from costing a whole subtask.
	const slack = 0.25
	if !worker.CoresUsed.Known || !worker.CoreLimit.Known || measure.OutOfCPU(worker) {
		return 0
	}
	spare := (worker.CoreLimit.Value - worker.CoresUsed.Value) / max(b.CoresEach.Value, 1)
	return int(min(math.Floor(spare+slack), report.HighestParallelism))
}
