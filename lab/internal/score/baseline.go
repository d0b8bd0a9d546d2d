package score

import "time"

// baselineWindow is the time over which the baseline compares lag.
const baselineWindow = 30 * time.Second

// Baseline is what the rule "lag grows, so scale" says, given the same lag as whylag had.
type Baseline struct {
	// Scales is its answer at the end of the run, and EverScales at any moment.
	Scales, EverScales bool
}

// baseline takes lag to grow when it has risen over the window by more than a second of input, and
// by more than a few records.
func baseline(moments []moment) Baseline {
	const fewRecords = 10
	var known []moment
	var b Baseline
	for _, now := range moments {
		if !now.lag.Known {
			continue
		}
		known = append(known, now)
		for len(known) > 1 && now.at-known[1].at >= baselineWindow {
			known = known[1:]
		}
		if then := known[0]; now.at-then.at >= baselineWindow {
			b.Scales = float64(now.lag.Value-then.lag.Value) > max(now.input.Value, fewRecords)
			b.EverScales = b.EverScales || b.Scales
		}
	}
	return b
}
