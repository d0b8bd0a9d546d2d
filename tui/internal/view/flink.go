package view

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/whylag/whylag/model"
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

// flink shows the operators in data-flow order. If they do not all fit, the bottleneck stays in view.
// When rows are short the column titles go first, and then the job's figures.
func (s scene) flink(width, height int) content {
	operators := s.Job.Operators
	room := max(height-2, min(height, leastOperators))
	var aside ink.Line
	if len(operators) > room {
		bottleneck := slices.IndexFunc(operators, func(o model.Operator) bool { return o.Bottleneck })
		from := min(max(bottleneck-room/2, 0), len(operators)-room)
		aside = ink.Dim.Say(fmt.Sprintf("operators %d-%d of %d", from+1, from+room, len(operators)))
		operators = operators[from : from+room]
	}
	lines := s.operatorLines(operators, width)
	if len(operators) > 0 && height < len(operators)+2 {
		lines = lines[1:]
		if !s.Job.Stale {
			aside = ink.FirstFit(width-len("4 Flink")-asideMargins, ink.Join(2, barKey("back-pressured"), aside), aside)
		}
	}
	lines = append(lines, ink.Pack(width, 3, s.jobFacts()...)...)
	return s.fadeIfStale(content{lines: first(lines, height), aside: aside})
}

func (s scene) fadeIfStale(c content) content {
	if !s.Job.Stale {
		return c
	}
	for i, line := range c.lines {
		c.lines[i] = line.Tint(ink.Dim)
	}
	c.aside = ink.Join(2, c.aside, ink.StrongWarn.Say("STALE: "+s.duration(s.Job.Age)+" old"))
	return c
}

// operatorColumns are the widths of the parts of an operator's row that give way; 0 drops one.
type operatorColumns struct{ name, bar, subtasks int }

// The widths of the parts that do not.
const shareWidth, recordsWidth, limitWidth = 5, 9, 8

func (s scene) operatorColumns(width int) operatorColumns {
	longestName, marksWidth := len("operator"), len("subtasks")
	for _, o := range s.Job.Operators {
		longestName = max(longestName, ink.Plain.Say(s.style.Name(o.Name)).Width())
		marksWidth = max(marksWidth, 2*len(o.Subtasks))
	}
	room := width - 2*shareWidth - recordsWidth - limitWidth
	if room < 40 {
		name := max(room*3/5, 8)
		return operatorColumns{name: name, bar: max(room-name-1, 0)}
	}
	c := operatorColumns{subtasks: min(marksWidth, max(room/4, len("subtasks")))}
	room -= c.subtasks + 3
	c.name = min(longestName+1, max(room/2, room-41))
	c.bar = min(room-c.name, 60)
	return c
}

func (s scene) operatorLines(operators []model.Operator, width int) []ink.Line {
	if len(operators) == 0 {
		return []ink.Line{ink.Dim.Say("No operator has been read yet.")}
	}
	c := s.operatorColumns(width)
	row := func(name, bar, busy, backpressured, subtasks, records ink.Line) ink.Line {
		line := ink.Concat(name.Left(c.name), ink.Gap(1), bar.Left(c.bar), busy.Right(shareWidth), backpressured.Right(shareWidth))
		if c.subtasks > 0 {
			line = ink.Concat(line, ink.Gap(2), subtasks.Left(c.subtasks))
		}
		return ink.Concat(line, records.Right(recordsWidth))
	}
	say := ink.Dim.Say
	lines := []ink.Line{row(say("operator"), ink.FirstFit(c.bar, barKey("back-pressured"), barKey("back-pr."), nil),
		say("busy"), say("bp"), say("subtasks"), say("records"))}
	for _, o := range operators {
		text, busy := ink.Plain, ink.Input
		var limit ink.Line
		if o.Bottleneck {
			text, busy, limit = ink.StrongBad, ink.Bad, ink.StrongBad.Say(" ◀ limit")
		}
		lines = append(lines, ink.Concat(row(text.Say(s.style.Name(o.Name)), loadBar(o.Load, c.bar, busy),
			figure(s.share(o.Busy), text), figure(s.share(o.Backpressured), ink.Plain),
			subtaskMarks(o.Subtasks, c.subtasks, busy), figure(s.rate(o.Records), ink.Plain)), limit))
	}
	return lines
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
