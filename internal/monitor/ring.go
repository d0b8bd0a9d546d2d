package monitor

import (
	"slices"
	"sort"
	"time"
	"unsafe"

	"github.com/whylag/whylag/model"
)

const ringBytes = 12 << 20

// ring keeps past Reports within ringBytes. When it is full it thins out the older half, so it
// always reaches back to the start.
type ring struct {
	reports []*model.Report
	bytes   int
}

func (r *ring) add(report *model.Report) {
	// Each Report's Steps reach back to the start, so only the latest keeps them.
	if last := r.latest(); last != nil {
		bare := *last
		bare.Steps, r.reports[len(r.reports)-1] = nil, &bare
	}
	r.reports, r.bytes = append(r.reports, report), r.bytes+size(report)
	for r.bytes > ringBytes && len(r.reports) > 2 {
		half := max(len(r.reports)/2, 2)
		kept := make([]*model.Report, 0, len(r.reports))
		for i, old := range r.reports {
			if i < half && i%2 == 1 {
				r.bytes -= size(old)
			} else {
				kept = append(kept, old)
			}
		}
		r.reports = kept
	}
}

func (r *ring) latest() *model.Report {
	if len(r.reports) == 0 {
		return nil
	}
	return r.reports[len(r.reports)-1]
}

func (r *ring) at(t time.Time) *model.Report {
	i := sort.Search(len(r.reports), func(i int) bool { return r.reports[i].Time.After(t) })
	if i == 0 {
		return nil
	}
	found, latest := *r.reports[i-1], r.latest()
	same := func(a, b model.Partition) bool { return a.Topic == b.Topic && a.Partition == b.Partition }
	if slices.EqualFunc(found.Partitions, latest.Partitions, same) {
		found.Steps = latest.Steps[:sort.Search(len(latest.Steps), func(i int) bool { return latest.Steps[i].Time.After(found.Time) })]
	}
	return &found
}

// size estimates the memory that a Report keeps alive.
func size(report *model.Report) int {
	const sentences = 8 << 10 // With the questions' trends.
	bytes := int(unsafe.Sizeof(*report)) + sentences +
		len(report.Partitions)*int(unsafe.Sizeof(model.Partition{})+unsafe.Sizeof(0.0)) +
		len(report.History)*int(unsafe.Sizeof(model.Point{})) +
		len(report.Events)*int(unsafe.Sizeof(model.Event{}))
	if report.Job != nil {
		for _, op := range report.Job.Operators {
			bytes += int(unsafe.Sizeof(op)) + len(op.Subtasks)*int(unsafe.Sizeof(model.Subtask{}))
		}
	}
	return bytes
}
