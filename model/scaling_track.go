package model

import "time"

// scaleUp is a rise in the number of readers or subtasks.
type scaleUp struct{ from, to int }

// scalingTrack finds out what the last scale-up did to throughput.
type scalingTrack struct {
	width int
	// limit is the last rate seen while the subject could not keep up at this width.
	limit Opt[float64]

	// last is the step to this width, from the last one whose limit was measured: members join one by one.
	last        Opt[scaleUp]
	lastAt      time.Duration
	widthBefore int
	limitBefore float64

	// futile is a step that added nothing to futileLimit. It stands until that is exceeded, whatever
	// members come and go.
	futile      Opt[scaleUp]
	futileLimit float64

	// measuredFrom is when the rates can be trusted again after a restart of whylag.
	measuredFrom time.Duration
}

// scalingSettles is the time after a change from which rates are wholly the new size's.
const scalingSettles = downLimit + rateWindow

// unproven says that there was a scale-up, and that it is too early to say what it did.
func (s *scalingTrack) unproven(f *facts) bool {
	return s.last.Known && (!s.limit.Known || f.now.since(s.lastAt) <= scalingSettles)
}

func (s *scalingTrack) observe(f *facts) {
	const leastStep = 0.2 // A smaller one is lost in the noise of the rates.
	if width := f.width(); width > 0 && width != s.width {
		if s.limit.Known && !s.unproven(f) {
			s.widthBefore, s.limitBefore = s.width, s.limit.Value
		}
		s.last = Opt[scaleUp]{scaleUp{s.widthBefore, width}, s.widthBefore > 0 && width > s.widthBefore}
		s.width, s.lastAt, s.limit = width, f.now.elapsed, Opt[float64]{}
	}
	if f.now.elapsed < s.measuredFrom {
		f.futileScaling = s.futile
		return
	}
	switch {
	case f.judged && f.behind < f.floor():
		*s = scalingTrack{width: s.width}
	case f.lagMatters() && f.trend != trendUnknown && !f.awaited:
		s.limit = f.rates.Processing
	}
	step := float64(s.last.Value.to)/float64(max(s.last.Value.from, 1)) - 1
	switch gained := (1 + min(step/3, 0.1)) * s.limitBefore; {
	case s.futile.Known && s.limit.Value > 1.2*s.futileLimit:
		s.futile = Opt[scaleUp]{}
	case !s.futile.Known && s.last.Known && !s.unproven(f) && step >= leastStep && s.limit.Value < gained:
		s.futile, s.futileLimit = s.last, s.limitBefore
	}
	f.futileScaling = s.futile
}
