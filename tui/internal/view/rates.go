package view

import (
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// The least space for a line chart with axes, and the height that it asks for. In less, rates are sparklines.
const plotWidth, leastPlotHeight, plotHeight = 56, 10, 12

// history is the three series of the rates pane, on the same columns.
type history struct {
	chart.Timeline
	input, output, lag chart.Series
}

func (s scene) history(columns int) history {
	timeline := chart.NewTimeline(s.Report, s.choices.Window, columns)
	return history{
		Timeline: timeline,
		input:    timeline.Series(s.History, func(p report.Point) opt.Opt[float64] { return p.Input }),
		output:   timeline.Series(s.History, func(p report.Point) opt.Opt[float64] { return p.Processing }),
		lag:      timeline.Series(s.History, func(p report.Point) opt.Opt[float64] { return p.Lag }),
	}
}

// rates shows input and processing on one scale, and lag below them on its own.
func (s scene) rates(width, height int) content {
	if len(s.History) == 0 && !s.Rates.Input.Known && !s.Rates.Processing.Known {
		return content{lines: ink.Dim.Say("No rate is known yet.").Wrap(width, height)}
	}
	if width >= plotWidth && height >= leastPlotHeight {
		return s.plot(width, height)
	}
	const labelWidth, valueWidth = 4, 8
	h := s.history(width - labelWidth - valueWidth)
	rateRows := max((height-1)/3, 1)
	lagRows := max(height-2-2*rateRows, 1)
	top := max(h.input.Peak(), h.output.Peak())

	var lines []ink.Line
	add := func(label, value string, series chart.Series, top float64, rows int, tone ink.Tone) {
		for y, spark := range chart.Spark(series, top, rows, tone) {
			if y < rows-1 {
				lines = append(lines, ink.Concat(ink.Gap(labelWidth), spark))
			} else {
				lines = append(lines, ink.Concat(tone.Say(label).Left(labelWidth), spark, figure(value, ink.Plain).Right(valueWidth)))
			}
		}
	}
	add("in", s.rate(s.Rates.Input), h.input, top, rateRows, ink.Input)
	add("out", s.rate(s.Rates.Processing), h.output, top, rateRows, ink.Output)
	add("lag", s.count(s.Lag.Records), h.lag, s.lagTop(h), lagRows, ink.Backlog)
	lines = append(lines,
		ink.Concat(ink.Gap(labelWidth), s.marks(h.Timeline, width-labelWidth).line()),
		ink.Join(2, fact("normal", s.rate(s.Rates.Normal)), fact("shape", s.shape())))
	return content{lines: first(lines, height), aside: s.window(h.Timeline)}
}

// lagTop is the top of the lag's scale. It is at least what arrives in a quarter of the SLO, so that
// the records in flight in a healthy job do not fill the chart.
func (s scene) lagTop(h history) float64 {
	return max(h.lag.Peak(), h.input.Peak()*s.SLO.Seconds()/4)
}

func (s scene) shape() string {
	if s.Lag.Shape == "" || s.Lag.Shape == report.ShapeUnknown {
		return unknown
	}
	return s.id(string(s.Lag.Shape))
}

// window says how much time the chart covers, and how much of it is on the finer scale.
func (s scene) window(timeline chart.Timeline) ink.Line {
	rounded := func(d time.Duration) string {
		if d >= 2*time.Hour {
			return s.style.Duration(d.Round(30 * time.Minute))
		}
		if d >= 100*time.Second {
			return s.style.Duration(d.Round(time.Minute))
		}
		return s.style.Duration(d.Round(time.Second))
	}
	words := "last " + rounded(timeline.Window())
	if timeline.Break > 0 {
		words += ", " + rounded(s.watched()) + " enlarged"
	}
	return ink.Dim.Say(words)
}
