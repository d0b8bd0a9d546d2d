package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/stats"
)

// shapeWindow is how far back a knee or a repeating pattern is looked for.
const shapeWindow = 15 * time.Minute

func (h *history) shape(f *facts) Shape {
	recent := h.since(f.now.elapsed - shapeWindow)
	pressed := f.behind >= f.floor()
	switch repeats := repeatingShape(recent); {
	case !f.lag.Records.Known || (!f.judged && !pressed):
		return ShapeUnknown
	case repeats != "" && !f.overSLO():
		return repeats
	case !pressed && f.sawtooth():
		return ShapeSawtooth
	case !pressed && f.lag.Growth.Known:
		return ShapeFlat
	case !pressed || f.trend == trendUnknown:
		return ShapeUnknown
	case f.trend == trendClosing:
		return ShapeFalling
	case len(f.skewedLag()) == 1:
		return ShapeOnePartition
	case f.trend == trendLevel:
		return ShapeStableHigh
	case calmFor(recent) >= f.floor()+2*rateWindow:
		for _, s := range recent {
			if !s.pressed {
				f.kneeAt = Some(s.to)
			}
		}
		return ShapeKnee
	default:
		return ShapeGrowing
	}
}

// sawtooth says that lag comes from commits that are seconds apart.
func (f *facts) sawtooth() bool {
	fromCommits := slices.ContainsFunc(f.live, func(p *partitionFacts) bool { return !p.fromFlink && p.Input.Value > 0 })
	return fromCommits && f.group.lastMove.Known && f.cadence.every > 2*f.settings.Interval
}

func calmFor(spans []span) time.Duration {
	var calm time.Duration
	for _, s := range spans {
		if !s.pressed && s.processing.Known {
			calm += s.to - s.from
		}
	}
	return calm
}

// repeatingShape finds lag that has risen and cleared at least twice. Input was raised as it rose
// if it is bursty; if input was as usual, the reader paused.
func repeatingShape(spans []span) Shape {
	if !slices.ContainsFunc(spans, func(s span) bool { return s.pressed }) {
		return ""
	}
	inputs := make([]float64, len(spans))
	for i, s := range spans {
		inputs[i] = s.input.Value
	}
	usual := stats.Median(inputs)
	var cleared, afterBurst int
	lastBurst := Opt[time.Duration]{}
	burstLed := false
	for i, s := range spans {
		if s.input.Value > spikeRatio*usual {
			lastBurst = Some(s.to)
		}
		switch wasPressed := i > 0 && spans[i-1].pressed; {
		case s.pressed && !wasPressed:
			burstLed = lastBurst.Known && s.to-lastBurst.Value <= 2*rateWindow
		case !s.pressed && wasPressed:
			if cleared++; burstLed {
				afterBurst++
			}
		}
	}
	switch {
	case cleared < 2:
		return ""
	case 2*afterBurst >= cleared:
		return ShapeBursty
	default:
		return ShapePauseSpikes
	}
}

// absorbedPeak is the second highest of the peaks of time behind that stayed within the SLO and
// cleared. Lag that comes back to that height is a pattern, such as a window that fires.
func absorbedPeak(spans []span, slo time.Duration) time.Duration {
	var peak, highest, second time.Duration
	for _, s := range spans {
		if s.pressed {
			peak = max(peak, s.behind)
			continue
		}
		if peak <= slo {
			highest, second = max(highest, peak), max(second, min(highest, peak))
		}
		peak = 0
	}
	return second
}
