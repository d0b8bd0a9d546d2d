package model

import "time"

// A Trend covers the last five minutes.
const (
	trendEvery  = 5 * time.Second
	trendLength = 60
)

// trendTrack keeps a figure's last value in each stretch of trendEvery.
type trendTrack struct {
	past []Opt[float64]
	// latest is the value in the present stretch, whose number is slot.
	latest Opt[float64]
	slot   Opt[int64]
}

func (t *trendTrack) add(value Opt[float64], now time.Duration) Trend {
	slot := int64(now / trendEvery)
	if missed := min(slot-t.slot.Value, trendLength); t.slot.Known && missed > 0 {
		t.past = append(append(t.past, t.latest), make([]Opt[float64], missed-1)...)
		t.past = t.past[max(len(t.past)-trendLength+1, 0):]
	}
	t.latest, t.slot = value, Some(slot)
	return Trend{Every: trendEvery, Values: append(t.past[:len(t.past):len(t.past)], value)}
}

// meanRates are input and processing over some time.
type meanRates struct{ input, processing Opt[float64] }

// minuteTrack averages the rates over the last alertWindow, or as much of it as they were known for.
type minuteTrack struct{ input, processing trendTrack }

func (t *minuteTrack) observe(f *facts) meanRates {
	over := func(track *trendTrack, rate Opt[float64]) Opt[float64] {
		values := track.add(rate, f.now.elapsed).Values
		var known []float64
		for _, value := range values[max(len(values)-int(alertWindow/trendEvery), 0):] {
			if value.Known && rate.Known {
				known = append(known, value.Value)
			}
		}
		return mean(known)
	}
	return meanRates{over(&t.input, f.rates.Input), over(&t.processing, f.rates.Processing)}
}
