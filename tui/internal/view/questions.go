package view

import (
	"slices"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

type question struct {
	report.Question
	long, short string
}

func (s scene) checklist() []question {
	return []question{
		{s.Questions.Source, "Source above normal?", "Source?"},
		{s.Questions.Sink, "Sink slow?", "Sink?"},
		{s.Questions.Skew, "Skew or hot key?", "Skew?"},
		{s.Questions.Resources, "Resource limit?", "Limit?"},
	}
}

func markWidth(questions []question) int {
	width := len("x YES ")
	for _, q := range questions {
		width = max(width, mark(q.Answer).Width()+1)
	}
	return width
}

// questions is the checklist. Rows to spare go to the evidence of red answers, then of unknown ones.
func (s scene) questions(width, height int) content {
	questions := s.checklist()
	drawn := make([][]ink.Line, len(questions))
	spare := max(height-len(questions), 0)
	for _, answer := range []report.Answer{report.AnswerRed, report.AnswerUnknown, report.AnswerGreen} {
		for i, q := range questions {
			if q.Answer == answer {
				drawn[i] = s.question(q, markWidth(questions), width, 1+spare)
				spare -= len(drawn[i]) - 1
			}
		}
	}
	return content{lines: slices.Concat(drawn...)}
}

func mark(answer report.Answer) ink.Line {
	switch answer {
	case report.AnswerRed:
		return ink.StrongBad.Say("✗ YES")
	case report.AnswerGreen:
		return ink.Good.Say("✓ no")
	default:
		return ink.Dim.Say("? unknown")
	}
}

func (s scene) question(q question, markWidth, width, rows int) []ink.Line {
	asked, evidence := ink.Plain, ink.Dim
	if q.Answer == report.AnswerRed {
		asked, evidence = ink.StrongBad, ink.Plain
	}
	label := asked.Say(q.long).Left(22)
	if width < 64 {
		label = asked.Say(q.short).Left(8)
	}
	if width >= 110 {
		label = ink.Concat(label, gaugeSpark(q), ink.Gap(2))
	}
	return ink.Hang(ink.Concat(mark(q.Answer).Left(markWidth), label), evidence.Say(s.style.Text(q.Evidence)), width, rows)
}

// gaugeSpark is the trend of a question's figure, in a few cells.
func gaugeSpark(q question) ink.Line {
	tone := ink.Dim
	if q.Answer == report.AnswerRed {
		tone = ink.Bad
	}
	series, _ := chart.Stretch(q.Gauge.Trend, 12)
	return chart.Spark(series, gaugeScale(q.Gauge, series), 1, tone)[0]
}
