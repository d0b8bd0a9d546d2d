package view

import (
	"slices"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

type question struct {
	model.Question
	long, short string
}

// questions is the checklist. Rows to spare go to the evidence of red answers, then of unknown ones.
func (s scene) questions(width, height int) content {
	questions := []question{
		{s.Questions.Source, "Source above normal?", "Source?"},
		{s.Questions.Sink, "Sink slow?", "Sink?"},
		{s.Questions.Skew, "Skew or hot key?", "Skew?"},
		{s.Questions.Resources, "Resource limit?", "Limit?"},
	}
	drawn := make([][]ink.Line, len(questions))
	spare := max(height-len(questions), 0)
	for _, answer := range []model.Answer{model.AnswerRed, model.AnswerUnknown, model.AnswerGreen} {
		for i, q := range questions {
			if q.Answer == answer {
				drawn[i] = s.question(q, width, 1+spare)
				spare -= len(drawn[i]) - 1
			}
		}
	}
	return content{lines: slices.Concat(drawn...)}
}

func (s scene) question(q question, width, rows int) []ink.Line {
	mark, asked, evidence := ink.Dim.Say("? n/a"), ink.Plain, ink.Dim
	switch q.Answer {
	case model.AnswerRed:
		mark, asked, evidence = ink.StrongBad.Say("✗ YES"), ink.StrongBad, ink.Plain
	case model.AnswerGreen:
		mark = ink.Good.Say("✓ no")
	case model.AnswerUnknown:
	}
	label := asked.Say(q.long).Left(22)
	if width < 64 {
		label = asked.Say(q.short).Left(8)
	}
	return ink.Hang(ink.Concat(mark.Left(6), label), evidence.Say(s.style.Text(q.Evidence)), width, rows)
}
