package measure

import (
	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// Remember adds what could not be measured again after a restart of whylag. Steps in size matter only
// to a subject that is autoscaled.
func (m *Measurer) Remember(saved *sample.SubjectMemory, autoscaled bool, now clock.Moment) {
	saved.DroppedFrom = m.droppedFrom
	if noticed, ok := m.backlog.noticed.Get(); ok {
		saved.BacklogBegan = now.WallAt(noticed)
	}
	if autoscaled {
		saved.Step, saved.Size.Futile = m.scaling.remember(now)
	}
}

// Restore takes what an earlier run has remembered.
func (m *Measurer) Restore(saved sample.SubjectMemory, now clock.Moment) {
	m.scaling.restore(saved.Step, saved.Size.Futile, now)
	m.droppedFrom = saved.DroppedFrom
	if !saved.BacklogBegan.IsZero() {
		m.backlog.noticed = opt.Some(now.Past(saved.BacklogBegan).Elapsed)
	}
}

func (s *scalingTrack) remember(now clock.Moment) (sample.StepMemory, sample.FutileStep) {
	step := sample.StepMemory{Width: s.width, Rate: s.limit, WidthBefore: s.widthBefore, RateBefore: s.limitBefore}
	step.Judged = s.last.Known && s.limit.Known && now.Since(s.lastAt) > scalingSettles
	if futile, ok := s.futile.Get(); ok {
		return step, sample.FutileStep{From: futile.From, To: futile.To, Rate: s.futileLimit}
	}
	return step, sample.FutileStep{}
}

// restore has a step that was not judged yet measured afresh.
func (s *scalingTrack) restore(step sample.StepMemory, futile sample.FutileStep, now clock.Moment) {
	*s = scalingTrack{
		width: step.Width, limit: step.Rate, widthBefore: step.WidthBefore, limitBefore: step.RateBefore,
		last:   opt.Maybe(ScaleUp{step.WidthBefore, step.Width}, step.WidthBefore > 0 && step.Width > step.WidthBefore),
		lastAt: now.Elapsed, measuredFrom: now.Elapsed + clock.RateWindow,
		futile: opt.Maybe(ScaleUp{futile.From, futile.To}, futile.To > 0), futileLimit: futile.Rate,
	}
	if step.Judged {
		s.lastAt -= scalingSettles
	}
}
