package view

import (
	"slices"
	"strconv"
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/ink"
)

// leastOperators is how many operators are shown before a row goes to anything else: the
// bottleneck and its neighbours.
const leastOperators = 3

func (s scene) leastFlinkRows() int {
	if s.Job == nil {
		return 1
	}
	return min(max(len(s.Job.Operators), 1), leastOperators)
}

// bottleneck is the index of the operator that limits the job, or -1.
func (s scene) bottleneck() int {
	return slices.IndexFunc(s.Job.Operators, func(o report.Operator) bool { return o.Bottleneck })
}

// flink shows the operators in data-flow order. If they do not all fit, the bottleneck stays in view.
// When rows are short the column titles go first, and then the job's figures.
func (s scene) flink(width, height int) content {
	total := len(s.Job.Operators)
	shown := min(max(height-2, min(height, leastOperators)), total)
	from := clamp(s.bottleneck()-shown/2, total-shown)
	var aside ink.Line
	if shown < total {
		aside = ink.Dim.Say("operators " + span(from, shown, total))
	}
	lines := s.operatorLines(from, from+shown, noCursor, width)
	if shown > 0 && height < shown+2 {
		lines = lines[1:]
		aside = ink.FirstFit(width-len("4 Flink")-asideMargins, ink.Join(2, barKey("back-pressured"), aside), aside)
	}
	lines = append(lines, ink.Pack(width, 3, s.jobFacts()...)...)
	return content{lines: first(lines, height), aside: aside}
}

// jobFacts are the figures of the job as a whole, the most telling first.
func (s scene) jobFacts() []ink.Line {
	job, checkpoints := s.Job, s.Job.Checkpoints
	checkpoint := fact("checkpoint", unknown)
	switch {
	case checkpoints.Disabled:
		checkpoint = fact("checkpoints", "off")
	case checkpoints.Overdue:
		checkpoint = ink.StrongBad.Say("checkpoint overdue: " + s.duration(checkpoints.Age))
	case checkpoints.Age.Known:
		checkpoint = fact("checkpoint", s.style.Duration(checkpoints.Age.Value.Truncate(time.Second))+" ago")
	}
	var failed ink.Line
	if n := checkpoints.Failed.Or(0); n > 0 {
		failed = ink.Warn.Say(strconv.FormatInt(n, 10) + " failed")
	}
	facts := []ink.Line{
		fact("watermark delay", s.duration(job.WatermarkDelay)),
		ink.Join(1, fact("latency", s.duration(job.Latency)), fact("p95", s.duration(job.LatencyP95))),
		ink.Join(1, checkpoint, failed),
		fact("replay", s.count(s.Lag.Replay)),
	}
	if !checkpoints.Disabled {
		facts = append(facts, fact("last took", s.duration(checkpoints.Duration)), fact("state", s.bytes(checkpoints.StateBytes)))
	}
	return facts
}
