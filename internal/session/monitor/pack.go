package monitor

import (
	"slices"
	"time"
	"unsafe"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// packed is a Report whose long lists take a fraction of their room, in bytes that the garbage
// collector need not scan. Nothing is lost but its Steps.
type packed struct {
	bare report.Report
	tape tape
	// partitions counts them, as the Plan keeps a weight for each.
	partitions int
}

func pack(report *report.Report) *packed {
	const bytesPerItem = 64
	p := &packed{bare: *report, partitions: len(report.Partitions)}
	p.bare.Steps = nil
	p.tape.bytes = make([]byte, 0, bytesPerItem*(len(report.Partitions)+len(report.History)))
	p.tape.names.places, p.tape.members.places = map[string]int{}, map[*sample.Member]int{}
	p.tape.report(&p.bare)
	p.tape.bytes = slices.Clone(p.tape.bytes)
	p.tape.names.places = nil
	p.tape.members.places = nil
	return p
}

func (p *packed) unpack() *report.Report {
	report, t := p.bare, p.tape
	t.reading = true
	t.report(&report)
	return &report
}

// size estimates the memory that it keeps alive.
func (p *packed) size() int {
	const sentences = 8 << 10 // With the questions' trends.
	bytes := int(unsafe.Sizeof(*p)) + sentences + cap(p.tape.bytes) + bytesOf(p.tape.names.values) + bytesOf(p.bare.Events)
	bytes += p.partitions * int(unsafe.Sizeof(0.0))
	if job := p.bare.Job; job != nil {
		bytes += bytesOf(job.Operators) + bytesOf(job.Workers)
	}
	return bytes
}

func bytesOf[T report.Event | report.Operator | report.Worker | string](items []T) int {
	var item T
	return len(items) * int(unsafe.Sizeof(item))
}

// report moves the long lists from a copy of a Report to the tape, or back.
func (t *tape) report(r *report.Report) {
	list(t, &r.Partitions, t.partition)
	list(t, &r.History, func(p *report.Point) { t.point(p, r.Time) })
	if r.Job != nil {
		r.Job = new(*r.Job)
		r.Job.Operators = slices.Clone(r.Job.Operators)
		for i := range r.Job.Operators {
			list(t, &r.Job.Operators[i].Subtasks, t.subtask)
		}
	}
}

func list[T report.Partition | report.Point | report.Subtask](t *tape, items *[]T, fields func(*T)) {
	length := len(*items)
	whole(t, &length)
	if t.reading && length > 0 {
		*items = make([]T, length)
		for i := range *items {
			fields(&(*items)[i])
		}
	} else if length > 0 {
		var item T // The items themselves are shared, and must not be written to.
		for _, item = range *items {
			fields(&item)
		}
		*items = nil
	}
}

func (t *tape) partition(p *report.Partition) {
	t.names.refer(t, &p.Topic)
	t.names.refer(t, &p.Owner)
	t.members.refer(t, &p.Member)
	whole(t, &p.Partition)
	whole(t, &p.State)
	optional(t, &p.Leader)
	optional(t, &p.Start, &p.End, &p.Position, &p.Lag, &p.Lost, &p.HeldBack)
	optional(t, &p.Behind, &p.BehindAtLeast)
	t.floats(&p.Input, &p.Processing)
}

func (t *tape) point(p *report.Point, now time.Time) {
	age := now.Sub(p.Time)
	whole(t, &age)
	p.Time = now.Add(-age)
	whole(t, &p.Span)
	t.floats(&p.Input, &p.Processing, &p.Lag)
}

func (t *tape) subtask(s *report.Subtask) {
	index := opt.Opt[int]{Value: s.Index, Known: s.Running} // Running takes the place of the flag.
	optional(t, &index)
	s.Index, s.Running = index.Get()
	t.names.refer(t, &s.Worker)
	t.names.refer(t, &s.Host)
	optional(t, &s.WatermarkDelay)
	t.floats(&s.Busy, &s.Backpressured, &s.Idle, &s.Records)
}
