package monitor

import (
	"slices"
	"sort"
	"time"

	"github.com/whylag/whylag/model/report"
)

const ringBytes = 3 << 20

// ring keeps the latest Report, and those before it within ringBytes. When it is full it thins out
// the older half, so it always reaches back to the start.
type ring struct {
	last  *report.Report
	past  []*packed
	bytes int
}

func (r *ring) add(report *report.Report) {
	if r.last != nil {
		p := pack(r.last)
		r.past, r.bytes = append(r.past, p), r.bytes+p.size()
	}
	r.last = report
	for r.bytes > ringBytes && len(r.past) > 1 {
		half := max(len(r.past)/2, 2)
		kept := make([]*packed, 0, len(r.past))
		for i, old := range r.past {
			if i < half && i%2 == 1 {
				r.bytes -= old.size()
			} else {
				kept = append(kept, old)
			}
		}
		r.past = kept
	}
}

func (r *ring) latest() *report.Report { return r.last }

func (r *ring) at(t time.Time) *report.Report {
	if r.last != nil && !r.last.Time.After(t) {
		return r.last
	}
	i := sort.Search(len(r.past), func(i int) bool { return r.past[i].bare.Time.After(t) })
	if i == 0 {
		return nil
	}
	// Each Report's Steps reach back to the start, so only the latest keeps them.
	found, steps := r.past[i-1].unpack(), r.last.Steps
	same := func(a, b report.Partition) bool { return a.Topic == b.Topic && a.Partition == b.Partition }
	if slices.EqualFunc(found.Partitions, r.last.Partitions, same) {
		found.Steps = steps[:sort.Search(len(steps), func(i int) bool { return steps[i].Time.After(found.Time) })]
	}
	return found
}
