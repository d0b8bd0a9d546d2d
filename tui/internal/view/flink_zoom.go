package view

import (
	"slices"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/tui/internal/ink"
)

func noJob(width int) content {
	words := "No Flink job is known. With --flink URL, operators, back-pressure and checkpoints show here."
	return content{lines: ink.Dim.Say(words).Wrap(width, unlimited)}
}

// chosenOperator is the index under the cursor, which starts on the bottleneck.
func (s scene) chosenOperator() int {
	return clamp(s.at.Row.Or(s.bottleneck()), len(s.Job.Operators)-1)
}

// wholeJob is the zoomed Flink pane: the operators with a cursor and the job's figures, then the
// TaskManagers and the chosen operator's subtasks as far as they fit.
func (s scene) wholeJob(width, height int) content {
	if s.Job == nil {
		return noJob(width)
	}
	job, chosen := s.Job, s.chosenOperator()
	facts := first(ink.Pack(width, 3, append(s.jobFacts(),
		fact("interval", s.duration(job.Checkpoints.Interval)), fact("pending", s.count(job.Pending)),
		fact("records-lag-max", s.count(job.RecordsLagMax)), fact("sampled", s.duration(job.Age)+" ago"))...), height/4)
	shown := clamp(len(job.Operators), max((height-len(facts))*3/4-1, 1))
	from := follow(s.at.Scroll, chosen, shown, len(job.Operators))
	if !s.at.Row.Known {
		from = clamp(chosen-shown/2, len(job.Operators)-shown)
	}
	c := content{lines: slices.Concat(s.operatorLines(from, from+shown, chosen, width), facts), at: Position{Scroll: from, Row: opt.Some(chosen)}}
	c.move = func(_, down int) Position {
		return Position{Scroll: from, Row: opt.Some(clamp(chosen+down, len(job.Operators)-1))}
	}
	if shown < len(job.Operators) {
		c.aside = ink.Dim.Say("operators " + span(from, shown, len(job.Operators)))
	}
	rowsLeft := func() int { return height - len(c.lines) - 1 }
	if rows := min(max(rowsLeft()/3, 2), rowsLeft()); len(job.Workers) > 0 && rows >= 2 {
		c.lines = slices.Concat(c.lines, []ink.Line{nil}, s.workers(width, rows).lines)
	}
	if len(job.Operators) > 0 && rowsLeft() >= 3 {
		operator := job.Operators[chosen]
		name := ink.Hang(ink.Dim.Say("subtasks of "), ink.Strong.Say(s.name(operator.Name)), width, max(rowsLeft()/4, 1))
		subtasks, by := s.sortedSubtasks(operator)
		c.lines = slices.Concat(c.lines, []ink.Line{nil}, name, s.subtaskTable(first(subtasks, rowsLeft()-len(name)-1), by, width))
	}
	c.lines = first(c.lines, height)
	return c
}
