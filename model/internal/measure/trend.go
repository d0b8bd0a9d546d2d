package measure

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

// A Trend covers the last five minutes.
const (
	trendEvery  = 5 * time.Second
	trendLength = 60
)

// TrendTrack keeps a figure's last value in each stretch of trendEvery.
type TrendTrack struct {
	past []opt.Opt[float64]
	// latest is the value in the present stretch, whose number is slot.
	latest opt.Opt[float64]
	slot   opt.Opt[int64]
	// latest stands for the stretches after latestAt too, if the next value comes within holds.
	latestAt, Holds time.Duration
}

// Add takes in the present value, and gives the Trend that ends with it.
func (t *TrendTrack) Add(value opt.Opt[float64], now time.Duration) report.Trend {
	t.keep(trendLength, value, now)
	return report.Trend{Every: trendEvery, Values: slices.Concat(t.past, []opt.Opt[float64]{value})}
}

// keep takes a value in, and holds length of them with it.
func (t *TrendTrack) keep(length int, value opt.Opt[float64], now time.Duration) {
	slot := int64(now / trendEvery)
	for i := int64(0); t.slot.Known && i < min(slot-t.slot.Value, int64(length)); i++ {
		t.past = append(slices.Delete(t.past, 0, max(len(t.past)-length+2, 0)), t.latest)
		if now-t.latestAt > t.Holds {
			t.latest = opt.Opt[float64]{}
		}
	}
	t.latest = value
	t.latestAt = now
	t.slot = opt.Some(slot)
}

// meanRates are input and processing over some time.
type meanRates struct{ Input, Processing opt.Opt[float64] }

// minuteTrack averages the rates over the last minute, or as much of it as they were known for.
type minuteTrack struct{ input, processing TrendTrack }

func (t *minuteTrack) observe(f *Facts) meanRates {
	over := func(track *TrendTrack, rate opt.Opt[float64]) opt.Opt[float64] {
		track.keep(int(time.Minute/trendEvery), rate, f.Now.Elapsed)
		if !rate.Known {
			return rate
		}
		sum, known := rate.Value, 1.0
		for _, value := range track.past {
			if value.Known {
				sum, known = sum+value.Value, known+1
			}
		}
		return opt.Some(sum / known)
	}
	return meanRates{over(&t.input, f.Rates.Input), over(&t.processing, f.Rates.Processing)}
}
