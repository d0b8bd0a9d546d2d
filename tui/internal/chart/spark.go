package chart

import (
	"math"

	"github.com/NimbleMarkets/ntcharts/canvas"
	"github.com/NimbleMarkets/ntcharts/sparkline"

	"github.com/whylag/whylag/tui/internal/ink"
)

// Spark draws a series as columns, on a scale from 0 to top. A gap is blank, zero is an underscore,
// and anything above zero shows. The highest column stops just short of the row above.
func Spark(series Series, top float64, height int, tone ink.Tone) []ink.Line {
	if len(series) == 0 || height <= 0 {
		return nil
	}
	eighths := float64(8 * height)
	spark := sparkline.New(len(series), height, sparkline.WithMaxValue(eighths), sparkline.WithNoAutoMaxValue())
	for _, value := range series {
		if value.Or(0) > 0 {
			spark.Push(max(math.Round(share(value.Value, top)*(eighths-1)), 1))
		} else {
			spark.Push(0)
		}
	}
	spark.DrawColumnsOnly()

	lines := make([]ink.Line, height)
	row := make([]rune, len(series))
	for y := range lines {
		for x, value := range series {
			row[x] = max(spark.Canvas.Cell(canvas.Point{X: x, Y: y}).Rune, ' ')
			if y == height-1 && value.Known && row[x] == ' ' {
				row[x] = '_'
			}
		}
		lines[y] = tone.Say(string(row))
	}
	return lines
}
