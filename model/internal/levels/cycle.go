package levels

import "time"

// Cycle is input that comes in batches.
type Cycle struct {
	Period time.Duration
	// Mean is the rate over whole periods.
	Mean float64
}

// FindCycle looks, in the newest Segments that cover a window, for input that has lately swung from
// under half its mean to half as much again, at least twice.
func FindCycle(history []Segment, window time.Duration) (Cycle, bool) {
	if len(history) == 0 {
		return Cycle{}, false
	}
	end, mean := history[len(history)-1].To, Recent(history, window)
	var rises []int
	low := false
	for i, s := range history {
		switch {
		case end-s.To > window:
		case s.Rate < mean/2:
			low = true
		case s.Rate > mean*3/2 && low:
			low, rises = false, append(rises, i)
		}
	}
	if len(rises) < 2 {
		return Cycle{}, false
	}
	// Older Segments may be too coarse to show each batch, so the period is the latest one.
	last := rises[len(rises)-1]
	period := history[last].From - history[rises[len(rises)-2]].From
	if end-history[last].From > 2*period {
		return Cycle{}, false
	}
	return Cycle{Period: period, Mean: Recent(history[:last], window-(end-history[last].From))}, true
}
