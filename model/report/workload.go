package report

import (
	"cmp"
	"sort"

	"github.com/whylag/whylag/model/text"
)

// HighestParallelism is Flink's own upper bound.
const HighestParallelism = 1 << 15

// Scalable says that capacity can be worked out for another parallelism.
func (w Workload) Scalable() bool { return w.Parallelism > 0 && w.Capacity.Value > 0 }

// MayGrow says that a larger parallelism can be shown to add capacity.
func (w Workload) MayGrow() bool {
	return w.Scaling == "" || w.Scaling == ScalingHelps || w.Scaling == ScalingLikely
}

// busiestShare is the share of the work that the busiest of some readers gets, if it is dealt the
// heaviest pieces.
func (w Workload) busiestShare(readers int) float64 {
	if w.Pieces <= 0 {
		return 1 / float64(readers)
	}
	dealt := (w.Pieces + readers - 1) / readers
	var most, all float64
	for i, weight := range w.Weights {
		all += weight
		if i < dealt {
			most += weight
		}
	}
	if len(w.Weights) != w.Pieces || all <= 0 {
		return float64(dealt) / float64(w.Pieces)
	}
	return most / all
}

// CapacityAt is in offsets a second.
func (w Workload) CapacityAt(parallelism int) float64 {
	ceiling, _ := w.Ceiling()
	return w.Capacity.Value * cmp.Or(w.BusiestNow, w.busiestShare(w.Parallelism)) / w.busiestShare(min(parallelism, max(ceiling, w.Parallelism)))
}

// Ceiling is the most that can be put to work, and what sets that.
func (w Workload) Ceiling() (int, text.Text) {
	most, reason := w.fixedCeiling()
	if w.CoreCeiling > 0 && w.CoreCeiling < most {
		return w.CoreCeiling, text.New("the TaskManagers have cores for {} subtasks", text.Exact(w.CoreCeiling))
	}
	return most, reason
}

// OutOfCores says that a new subtask would take its CPU from the present ones.
func (w Workload) OutOfCores() bool { return w.CoreCeiling > 0 && w.CoreCeiling <= w.Parallelism }

// fixedCeiling is the ceiling that no TaskManager would lift.
func (w Workload) fixedCeiling() (int, text.Text) {
	if w.Partitions > 0 && w.Partitions <= cmp.Or(w.MaxParallelism, w.Partitions) {
		return w.Partitions, text.New("there are {} partitions", text.Exact(w.Partitions))
	}
	most := cmp.Or(max(w.MaxParallelism, 0), HighestParallelism)
	return most, text.New("the job's maximum parallelism is {}", text.Exact(most))
}

// LeastFor is the lowest parallelism with a capacity. If none has it, it is the lowest that comes closest.
func (w Workload) LeastFor(capacity float64) (parallelism int, enough bool) {
	ceiling, _ := w.Ceiling()
	best := w.CapacityAt(ceiling)
	const rounding = 1e-9
	return 1 + sort.Search(ceiling-1, func(i int) bool {
		return w.CapacityAt(i+1) >= min(capacity,
			best)*(1-rounding)
	}), best >= capacity*(1-rounding)
}
