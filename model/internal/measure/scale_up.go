package measure

import (
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/opt"
)

// ScaleUp is a rise in the number of readers or subtasks.
type ScaleUp struct{ From, To int }

// scalingTrack finds out what the last scale-up did to throughput.
type scalingTrack struct {
	width int
	// limit is the last rate seen while the subject could not keep up at this width.
	limit opt.Opt[float64]

	// last is the step to this width, from the last one whose limit was measured: members join one by one.
	last        opt.Opt[ScaleUp]
	lastAt      time.Duration
	widthBefore int
	limitBefore float64

	// futile is a step that added nothing to futileLimit. It stands until that is exceeded, whatever
	// members come and go.
	futile      opt.Opt[ScaleUp]
	futileLimit float64

	// measuredFrom is when the rates can be trusted again after a restart of whylag.
	measuredFrom time.Duration
}

// scalingSettles is the time after a change from which rates are wholly the new size's.
const scalingSettles = DownLimit + clock.RateWindow

// unproven says that there was a scale-up, and that it is too early to say what it did.
func (s *scalingTrack) unproven(f *Facts) bool {
	return s.last.Known && (!s.limit.Known || f.Now.Since(s.lastAt) <= scalingSettles)
}

func (s *scalingTrack) observe(f *Facts) {
	const leastStep = 0.2 // A smaller one is lost in the noise of the rates.
	if width := f.Width(); width > 0 && width != s.width {
		if s.limit.Known && !s.unproven(f) {
			s.widthBefore, s.limitBefore = s.width, s.limit.Value
		}
		s.last = opt.Maybe(ScaleUp{s.widthBefore, width}, s.widthBefore > 0 && width > s.widthBefore)
		s.width = width
		s.lastAt = f.Now.Elapsed
		s.limit = opt.Opt[float64]{}
	}
	if f.Now.Elapsed < s.measuredFrom {
		f.FutileScaling = s.futile
		return
	}
	switch {
	case f.BehindKnown && f.Behind < f.Tolerance():
		*s = scalingTrack{width: s.width}
	case f.LagMatters() && f.Trend != TrendUnknown && !f.MetricsAwaited:
		s.limit = f.Rates.Processing
	}
	step := float64(s.last.Value.To)/float64(max(s.last.Value.From, 1)) - 1
	switch gained := (1 + min(step/3, 0.1)) * s.limitBefore; {
	case s.futile.Known && s.limit.Value > 1.2*s.futileLimit:
		s.futile = opt.Opt[ScaleUp]{}
	case !s.futile.Known && s.last.Known && !s.unproven(f) && step >= leastStep && s.limit.Value < gained:
		s.futile, s.futileLimit = s.last, s.limitBefore
	}
	f.FutileScaling = s.futile
}
