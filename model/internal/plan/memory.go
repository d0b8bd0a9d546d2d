package plan

import (
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// Remember gives what could not be worked out again after a restart of whylag.
func (s *Sizer) Remember() sample.SizeMemory {
	return sample.SizeMemory{
		Meant: s.width.meant, Asked: s.width.asked, Standing: s.wanted > 0,
		Least: s.width.least, Overruled: s.width.overruled, CooldownFrom: s.changedAt.Value.Wall,
	}
}

// Restore takes what an earlier run has remembered.
func (s *Sizer) Restore(saved sample.SizeMemory, now clock.Moment) {
	*s = Sizer{
		width:        widthTrack{meant: max(saved.Meant, 0), asked: max(saved.Asked, 0), least: saved.Least, overruled: saved.Overruled},
		measuredFrom: now.Elapsed + clock.RateWindow,
	}
	if saved.CooldownFrom.IsZero() {
		return
	}
	s.changedAt = opt.Some(now.Past(saved.CooldownFrom))
	if saved.Standing {
		s.wanted, s.confirmedAt = s.width.asked, now.Elapsed
		s.reason = text.New("It was recommended before whylag restarted.")
	}
}

// AfterJump is what outlasts a jump of the clock. A cooldown goes on.
func (s *Sizer) AfterJump() Sizer {
	next := *s
	next.calmSince = opt.Opt[time.Duration]{}
	return next
}
