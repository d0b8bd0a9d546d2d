package view

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// leastFlinkRows holds the column titles, up to three operators and a row of job figures.
func (s scene) leastFlinkRows() int {
	if s.Job == nil {
		return 1
	}
	return min(len(s.Job.Operators), 3) + 2
}

// flink shows the operators in data-flow order. If they do not all fit, the bottleneck stays in view.
func (s scene) flink(width, height int) content {
	facts := ink.Pack(width, 3, s.jobFacts()...)
	operators := s.Job.Operators
	room := max(height-2, 1)
	var aside ink.Line
	if len(operators) > room {
		bottleneck := slices.IndexFunc(operators, func(o model.Operator) bool { return o.Bottleneck })
		from := min(max(bottleneck-room/2, 0), len(operators)-room)
		aside = ink.Dim.Say(fmt.Sprintf("operators %d-%d of %d", from+1, from+room, len(operators)))
		operators = operators[from : from+room]
	}
	return s.fadeIfStale(content{lines: first(append(s.operatorLines(operators, width), facts...), height), aside: aside})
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
const shareWidth, recordsWidth, limitWidth = 5, 10, 8

func (s scene) operatorColumns(width int) operatorColumns {
	longestName, mostSubtasks := len("operator"), len("subtasks")
	for _, o := range s.Job.Operators {
		longestName = max(longestName, ink.Plain.Say(s.style.Name(o.Name)).Width())
		mostSubtasks = max(mostSubtasks, len(o.Subtasks))
	}
	room := width - 2*shareWidth - recordsWidth - limitWidth
	if room < 40 {
		name := max(room*3/5, 8)
		return operatorColumns{name: name, bar: max(room-name-1, 0)}
	}
	c := operatorColumns{subtasks: min(mostSubtasks, max(room/5, len("subtasks")))}
	room -= c.subtasks + 3
	c.name = min(longestName+1, max(room/2, room-41))
	c.bar = min(room-c.name, 50)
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
	key := func(backpressured string) ink.Line {
		return ink.Join(1, ink.Input.Say("■"), ink.Dim.Say("busy"), ink.Warn.Say("□"), ink.Dim.Say(backpressured))
	}
	say := ink.Dim.Say
	lines := []ink.Line{row(say("operator"), ink.FirstFit(c.bar, key("back-pressured"), key("back-pr."), nil),
		say("busy"), say("bp"), say("subtasks"), say("records/s"))}
	for _, o := range operators {
		text, busy := ink.Plain, ink.Input
		var limit ink.Line
		if o.Bottleneck {
			text, busy, limit = ink.StrongBad, ink.Bad, ink.StrongBad.Say(" ◀ limit")
		}
		lines = append(lines, ink.Concat(row(text.Say(s.style.Name(o.Name)), loadBar(o.Load, c.bar, busy),
			figure(s.share(o.Busy), text), figure(s.share(o.Backpressured), ink.Plain),
			subtaskMarks(o.Subtasks, c.subtasks, busy), figure(number(o.Records, s.style.Count), ink.Plain)), limit))
	}
	return lines
}

// loadBar splits width cells into busy, back-pressured and the rest, which is idle only if both are known.
func loadBar(load model.Load, width int, busyTone ink.Tone) ink.Line {
	cells := func(share float64) int { return int(math.Round(unit(share) * float64(width))) }
	busy := cells(load.Busy.Or(0))
	held := max(cells(load.Busy.Or(0)+load.Backpressured.Or(0))-busy, 0)
	rest := ink.Border.Repeat("·", width-busy-held)
	if !load.Busy.Known || !load.Backpressured.Known {
		rest = ink.Dim.Say(unknown).Left(width - busy - held)
	}
	return ink.Concat(busyTone.Repeat("■", busy), ink.Warn.Repeat("□", held), rest)
}

// subtaskMarks draws how busy each subtask is. Where they share a cell, one that is not running wins,
// and then the busiest.
func subtaskMarks(subtasks []model.Subtask, width int, tone ink.Tone) ink.Line {
	if len(subtasks) == 0 || width <= 0 {
		return nil
	}
	levels := []rune("▁▂▃▄▅▆▇")
	var line ink.Line
	for group := range slices.Chunk(subtasks, divideUp(len(subtasks), width)) {
		busiest, stopped := -1.0, false
		for _, subtask := range group {
			stopped = stopped || !subtask.Running
			if busy, known := subtask.Busy.Get(); known && chart.Finite(busy) {
				busiest = max(busiest, unit(busy))
			}
		}
		switch {
		case stopped:
			line = append(line, ink.StrongWarn.Say("✗")...)
		case busiest < 0:
			line = append(line, ink.Dim.Say(unknown)...)
		default:
			line = append(line, tone.Say(string(levels[int(math.Round(busiest*float64(len(levels)-1)))]))...)
		}
	}
	return line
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
