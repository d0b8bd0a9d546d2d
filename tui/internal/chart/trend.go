package chart

import (
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

// Stretch fits a Trend to some columns, at least one, and says how much time they cover. Where
// values share a column the highest wins. A young Trend keeps to the right, with a gap before it.
func Stretch(trend report.Trend, columns int) (Series, time.Duration) {
	const fewest = 12
	slots := (max(len(trend.Values), 1) + fewest - 1) / fewest * fewest // So that the scale seldom changes.
	values := append(make(Series, slots-len(trend.Values)), trend.Values...)
	series := make(Series, max(columns, 1))
	for x := range series {
		from := x * slots / len(series)
		for _, value := range values[from:max((x+1)*slots/len(series), from+1)] {
			if value.Known && Finite(value.Value) {
				series[x] = opt.Some(max(series[x].Value, value.Value))
			}
		}
	}
	return series, trend.Every * time.Duration(slots)
}
