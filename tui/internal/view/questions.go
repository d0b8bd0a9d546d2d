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
	markWidth := 0
	for _, q := range questions {
		markWidth = max(markWidth, mark(q.Answer).Width()+1, len("x YES "))
	}
	drawn := make([][]ink.Line, len(questions))
	spare := max(height-len(questions), 0)
	for _, answer := range []model.Answer{model.AnswerRed, model.AnswerUnknown, model.AnswerGreen} {
		for i, q := range questions {
			if q.Answer == answer {
				drawn[i] = s.question(q, markWidth, width, 1+spare)
				spare -= len(drawn[i]) - 1
			}
		}
	}
	return content{lines: slices.Concat(drawn...)}
}

func mark(answer model.Answer) ink.Line {
	switch answer {
	case model.AnswerRed:
		return ink.StrongBad.Say("✗ YES")
	case model.AnswerGreen:
		return ink.Good.Say("✓ no")
	default:
		return ink.Dim.Say("? unknown")
	}
}

func (s scene) question(q question, markWidth, width, rows int) []ink.Line {
	asked, evidence := ink.Plain, ink.Dim
	if q.Answer == model.AnswerRed {
		asked, evidence = ink.StrongBad, ink.Plain
	}
	label := asked.Say(q.long).Left(22)
	if width < 64 {
		label = asked.Say(q.short).Left(8)
	}
	return ink.Hang(ink.Concat(mark(q.Answer).Left(markWidth), label), evidence.Say(s.style.Text(q.Evidence)), width, rows)
}
