package view

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

// wholeJob is the zoomed Flink pane: every operator, the workers, and the bottleneck's subtasks.
func (s scene) wholeJob(width, _ int) content {
	if s.Job == nil {
		words := "No Flink job is known. With --flink URL, operators, back-pressure and checkpoints show here."
		return content{lines: ink.Dim.Say(words).Wrap(width, unlimited)}
	}
	job := s.Job
	facts := append(s.jobFacts(), fact("checkpoint interval", s.duration(job.Checkpoints.Interval)),
		fact("pending", s.count(job.Pending)), fact("records-lag-max", s.count(job.RecordsLagMax)),
		fact("sampled", s.duration(job.Age)+" ago"), fact("job id", s.style.Name(job.ID)))
	lines := slices.Concat(s.operatorLines(job.Operators, width), []ink.Line{nil}, ink.Pack(width, 3, facts...))
	if len(job.Workers) > 0 {
		lines = append(append(lines, nil), s.workers(width, mostListed).lines...)
	}
	for _, operator := range job.Operators {
		if operator.Bottleneck {
			lines = append(append(lines, nil), s.subtaskTable(operator, width)...)
		}
	}
	return s.fadeIfStale(content{lines: lines})
}

// subtaskTable lists an operator's subtasks, the busiest first.
func (s scene) subtaskTable(operator model.Operator, width int) []ink.Line {
	subtasks := slices.Clone(operator.Subtasks)
	slices.SortStableFunc(subtasks, func(a, b model.Subtask) int { return cmp.Compare(b.Busy.Or(0), a.Busy.Or(0)) })
	name := ink.Plain.Say(s.style.Name(operator.Name)).Cut(width / 4).String()
	t := table{columns: []column{{title: name + " subtask"}, numeric("busy"), numeric("bp"), numeric("records/s"), {title: "host"}}}
	for _, subtask := range first(subtasks, mostListed) {
		bar := loadBar(subtask.Load, min(width/4, 30), ink.Input)
		if !subtask.Running {
			bar = ink.StrongWarn.Say("✗ not running")
		}
		host := unknown
		if subtask.Host != "" {
			host = s.style.Host(subtask.Host)
		}
		t.add(ink.Join(1, ink.Plain.Say(strconv.Itoa(subtask.Index)).Right(4), bar), ink.Plain,
			s.share(subtask.Busy), s.share(subtask.Backpressured), number(subtask.Records, s.style.Count), host)
	}
	return t.lines(width)
}
