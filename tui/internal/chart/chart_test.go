package chart

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/incident"
	"github.com/whylag/whylag/tui/internal/ink"
)

func input(p report.Point) opt.Opt[float64] { return p.Input }

func TestSeriesWeighsPointsByTimeAndKeepsGaps(t *testing.T) {
	start := incident.Now()
	point := func(end, span int, value float64) report.Point {
		return report.Point{Time: start.Add(time.Duration(end) * time.Second), Span: time.Duration(span) * time.Second, Input: opt.Some(value)}
	}
	timeline := Timeline{edges: divide(start, start.Add(40*time.Second), 4)}
	got := timeline.Series([]report.Point{point(19, 60, 100), point(20, 1, 1100), point(25, 5, math.NaN()), point(40, 0, 7)}, input)
	assert.Equal(t, Series{opt.Some(100.0), opt.Some(200.0), {}, opt.Some(7.0)}, got)
}

func TestTheWindowShowsTheOnsetAndEnlargesWhatWasWatched(t *testing.T) {
	r := incident.Spike()
	timeline := NewTimeline(r, 0, 30)
	onset, shown := timeline.Column(r.Rates.Onset.Value)
	require.True(t, shown)
	assert.Positive(t, onset)
	assert.Equal(t, 20, timeline.Break)
	for column, lag := range timeline.Series(r.History, func(p report.Point) opt.Opt[float64] { return p.Lag }) {
		assert.Equal(t, column >= timeline.Break, lag.Known, "column %d", column)
	}
}

func TestTheWindowHoldsStillBetweenSteps(t *testing.T) {
	report := incident.Healthy()
	starts := map[time.Time]bool{}
	for range 60 {
		report.Time = report.Time.Add(time.Second)
		starts[NewTimeline(report, 0, 30).Start(0)] = true
	}
	assert.LessOrEqual(t, len(starts), 5)
}

func TestSparkTellsGapZeroAndTrickleApart(t *testing.T) {
	series := Series{{}, opt.Some(0.0), opt.Some(0.001), opt.Some(60.0), opt.Some(100.0), opt.Some(1e9)}
	assert.Equal(t, " _▁▄▇▇", Spark(series, 100, 1, ink.Plain)[0].String())
}

func TestPlotBreaksAtGaps(t *testing.T) {
	plot := NewPlot(3, 2, 10)
	plot.Line(Series{opt.Some(10.0), {}, opt.Some(0.0)}, ink.Plain)
	assert.Equal(t, "⠉  ", plot.Lines()[0].String())
	assert.Equal(t, "  ⣀", plot.Lines()[1].String())
}
