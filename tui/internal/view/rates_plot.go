package view

import (
	"slices"
	"strings"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// The columns of a plot's scale on the left, and of the latest values on the right.
const scaleWidth, latestWidth = 6, 14

// plot is the large form of the rates pane. Each line is named where it ends, so that it can be
// told from the others without colour.
func (s scene) plot(width, height int) content {
	future := latestWidth
	if s.projectsDrain() {
		future = max(width/5, 20)
	}
	h := s.history(width - scaleWidth - 1 - future)
	lagRows := max((height-3)/3, 3)
	rateRows := height - lagRows - 3

	normal := s.Rates.Normal
	normal.Known = normal.Known && chart.Finite(normal.Value)
	top := chart.Ceiling(max(h.input.Peak(), h.output.Peak(), normal.Or(0)))
	plot := chart.NewPlot(h.Columns(), rateRows, top)
	plot.Between(h.input, h.output, ink.Backlog) // What is being added to the lag.
	if normal.Known {
		plot.Level(normal.Value)
	}
	if h.Break > 0 {
		plot.Moment(h.Break - 1)
	}
	for _, event := range s.Events {
		if column, shown := h.Column(event.Time); shown && event.Kind != report.EventVerdict {
			plot.Moment(column)
		}
	}
	plot.Line(h.input, ink.Input)
	plot.Line(h.output, ink.Output)

	latest := make([]ink.Line, rateRows)
	name := func(label string, rate opt.Opt[float64], tone ink.Tone) {
		latest[nearestFree(latest, plot.Row(rate.Or(0)))] = ink.Join(1, tone.Say(label), figure(s.rate(rate), ink.Plain))
	}
	name("in", s.Rates.Input, ink.Input)
	name("out", s.Rates.Processing, ink.Output)
	if normal.Known {
		name("norm", normal, ink.Dim)
	}
	scale := make([]string, rateRows)
	for _, value := range []float64{top / 2, 0, top} {
		scale[plot.Row(value)] = s.style.Count(value)
	}
	lines := withAxis(scale, plot.Lines(), latest)

	lagTop := chart.Ceiling(s.lagTop(h))
	scale = make([]string, lagRows)
	latest = make([]ink.Line, lagRows)
	scale[0], scale[lagRows-1] = s.style.Count(lagTop), "0"
	level := clamp(int((1-unit(float64(s.Lag.Records.Value)/lagTop))*float64(lagRows)), lagRows-2)
	latest[level] = ink.Join(1, ink.Backlog.Say("lag"), figure(s.count(s.Lag.Records), ink.Plain))
	if shape := s.shape(); shape != unknown {
		latest[level+1] = ink.Dim.Say(shape)
	}
	marks, axis := s.marks(h.Timeline, width-scaleWidth-1), ink.Border.Repeat("─", h.Columns())
	if s.projectsDrain() {
		latest = s.projection(future-1, lagRows, lagTop)
		axis = ink.Concat(axis, ink.Border.Repeat("┈", future))
		marks.point(marks.width-1, ink.Strong, "ETA "+s.style.In(s.Time.Add(s.Drain.ETA.Value)).Format("15:04"))
	}
	lines = append(lines, ink.Concat(ink.Gap(scaleWidth), ink.Border.Say("├"), ink.Border.Repeat("─", h.Columns())))
	lines = append(lines, withAxis(scale, chart.Spark(h.lag, lagTop, lagRows, ink.Backlog), latest)...)
	lines = append(lines,
		ink.Concat(ink.Gap(scaleWidth), ink.Border.Say("└"), axis),
		ink.Concat(ink.Gap(scaleWidth+1), marks.line()))
	return content{lines: lines, aside: s.window(h.Timeline)}
}

// projectsDrain is false under a warning that input will rise first, when the way down is no straight line.
func (s scene) projectsDrain() bool {
	drain := s.Drain
	return drain.State == report.DrainClosing && drain.ETA.Or(0) > 0 && len(drain.Warning) == 0 && s.Lag.Records.Or(0) > 0 && !s.allSourcesDown()
}

// projection is the lag from now until the ETA, as a thin line so that it cannot pass for a reading.
func (s scene) projection(width, height int, top float64) []ink.Line {
	series := make(chart.Series, width)
	for x := range series {
		series[x] = opt.Some(float64(s.Lag.Records.Value) * (1 - float64(x)/float64(width-1)))
	}
	plot := chart.NewPlot(width, height, top)
	plot.Line(series, ink.Backlog)
	lines := plot.Lines()
	// The line falls to the right, so the corner above it is free.
	for y, label := range []ink.Line{ink.Join(1, ink.Backlog.Say("lag"), ink.Plain.Say(s.count(s.Lag.Records))), ink.Dim.Say("projected")} {
		if drawn := strings.TrimRight(lines[y].String(), " "); ink.Plain.Say(drawn).Width()+label.Width() < width {
			lines[y] = ink.Concat(ink.Backlog.Say(drawn).Left(width-label.Width()), label)
		}
	}
	return lines
}

// nearestFree finds the empty row closest to row, looking below it first. There must be one.
func nearestFree(rows []ink.Line, row int) int {
	for distance := range rows {
		for _, y := range []int{row + distance, row - distance} {
			if y >= 0 && y < len(rows) && rows[y] == nil {
				return y
			}
		}
	}
	return row
}

func withAxis(scale []string, rows, latest []ink.Line) []ink.Line {
	lines := slices.Clone(rows)
	for y, row := range rows {
		axis := "│"
		if scale[y] != "" {
			axis = "┤"
		}
		lines[y] = ink.Concat(ink.Dim.Say(scale[y]).Right(scaleWidth-1), ink.Border.Say(" "+axis), row, ink.Gap(1), latest[y])
	}
	return lines
}
