package view

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/ink"
)

// subtasks opens the operator under the cursor: a mark for each subtask, their spread, and a table.
func (s scene) subtasks(width, height int) content {
	if s.Job == nil || len(s.Job.Operators) == 0 {
		return noJob(width)
	}
	chosen := s.chosenOperator()
	operator := s.Job.Operators[chosen]
	var limit ink.Line
	if operator.Bottleneck {
		limit = ink.StrongBad.Say("◀ limit")
	}
	head := slices.Concat(
		ink.Join(1, ink.Strong.Say(s.name(operator.Name)), limit).Wrap(width, max(height/5, 1)),
		first(ink.Pack(width, 3, s.operatorFacts(operator, width)...), height/5),
		subtaskGrid(operator.Subtasks, width, height/4))
	if height-len(head) > 6 {
		head = append(head, nil)
	}
	subtasks, by := s.sortedSubtasks(operator)
	s.at.Row = opt.Some(chosen)
	c := s.paged(len(subtasks), height-len(head), by, func(from, to int) []ink.Line { return s.subtaskTable(subtasks[from:to], by, width) })
	c.lines = first(append(head, c.lines...), height)
	return c
}

func (s scene) operatorFacts(operator report.Operator, width int) []ink.Line {
	spread := func(label string, of func(report.Subtask) opt.Opt[float64], draw func(opt.Opt[float64]) string) ink.Line {
		var values []float64
		for _, subtask := range operator.Subtasks {
			if value := of(subtask); value.Known {
				values = append(values, value.Value)
			}
		}
		slices.Sort(values)
		if len(values) == 0 {
			return fact(label, unknown)
		}
		return ink.Join(1, fact(label+" median", draw(opt.Some(values[(len(values)-1)/2]))), fact("max", draw(opt.Some(values[len(values)-1]))))
	}
	facts := []ink.Line{fact("parallelism", strconv.Itoa(operator.Parallelism))}
	stopped := 0
	for _, subtask := range operator.Subtasks {
		if !subtask.Running {
			stopped++
		}
	}
	if stopped > 0 {
		facts = append(facts, ink.StrongWarn.Say(strconv.Itoa(stopped)+" not running"))
	}
	facts = append(facts,
		spread("busy", func(t report.Subtask) opt.Opt[float64] { return t.Busy }, s.share),
		spread("records", func(t report.Subtask) opt.Opt[float64] { return t.Records }, s.rate),
		fact("watermark delay", s.duration(operator.WatermarkDelay)))
	for _, input := range operator.Inputs {
		if input >= 0 && input < len(s.Job.Operators) {
			facts = append(facts, fact("fed by", shorten(s.name(s.Job.Operators[input].Name), width/3)))
		}
	}
	return facts
}

// subtaskGrid is how busy each subtask is, in rows that start with the number of their first. A few
// subtasks need none, as the table shows them all.
func subtaskGrid(subtasks []report.Subtask, width, height int) []ink.Line {
	const few, labelWidth = 8, 5
	cells := (width - labelWidth) / 10 * 10
	if len(subtasks) <= few || cells <= 0 || height <= 0 {
		return nil
	}
	merged := divideUp(len(subtasks), cells*height)
	var lines []ink.Line
	for row := range slices.Chunk(subtasks, cells*merged) {
		label := ink.Dim.Say(strconv.Itoa(row[0].Index)).Right(labelWidth - 1)
		marks := subtaskMarks(row, merged, min(cells/len(subtasks)/2, 1), ink.Input)
		lines = append(lines, ink.Join(1, label, marks))
	}
	return lines
}

func (s scene) sortedSubtasks(operator report.Operator) ([]*report.Subtask, sorted) {
	subtasks := make([]*report.Subtask, len(operator.Subtasks))
	for i := range subtasks {
		subtasks[i] = &operator.Subtasks[i]
	}
	return subtasks, sortRows(subtasks, []sorting[*report.Subtask]{
		{title: "busy", figure: func(t *report.Subtask) opt.Opt[float64] {
			if !t.Running {
				return opt.Some(2.0) // Ahead of the busiest.
			}
			return t.Busy
		}},
		{title: "bp", figure: func(t *report.Subtask) opt.Opt[float64] { return t.Backpressured }},
		{title: "records", figure: func(t *report.Subtask) opt.Opt[float64] { return t.Records }},
		{title: "watermark", figure: func(t *report.Subtask) opt.Opt[float64] { return seconds(t.WatermarkDelay) }},
		{title: "host", compare: func(a, b *report.Subtask) int { return compareNames(a.Host, b.Host) }},
		{title: "subtask", compare: func(a, b *report.Subtask) int { return cmp.Compare(a.Index, b.Index) }},
	}, s.choices.SubtaskOrder)
}

func (s scene) subtaskTable(subtasks []*report.Subtask, by sorted, width int) []ink.Line {
	t := table{sorted: by, columns: []column{
		{title: "subtask"}, numeric("busy"), numeric("bp"), numeric("records"), numeric("watermark"), {title: "host"}, {title: "TaskManager"},
	}}
	barWidth := min(width/5, 40)
	for _, subtask := range subtasks {
		bar := loadBar(subtask.Load, barWidth, ink.Input)
		if !subtask.Running {
			bar = ink.StrongWarn.Say("✗ not running")
		}
		host := unknown
		if subtask.Host != "" {
			host = shorten(s.style.Host(subtask.Host), max(width/5, 15))
		}
		t.add(ink.Join(1, ink.Plain.Say(strconv.Itoa(subtask.Index)).Right(4), bar), ink.Plain,
			s.share(subtask.Busy), s.share(subtask.Backpressured), s.rate(subtask.Records), s.duration(subtask.WatermarkDelay),
			host, cmp.Or(s.name(subtask.Worker), unknown))
	}
	return t.lines(width)
}
