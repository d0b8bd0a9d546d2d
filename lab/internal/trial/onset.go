package trial

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// clearlyBehind is the backlog, in time at the present input, from which readers that were caught up
// are clearly falling behind. It is twice the longest that a plain group goes between commits, so the
// pace of commits cannot account for it.
const clearlyBehind = 10 * time.Second

// LateFault is a fault that begins while whylag watches.
type LateFault struct {
	// After is how long the readers stay healthy, from when the plan is seen to hold.
	After time.Duration
	// Backlog is the lag, in time at the present input, from which the status may not be ok.
	Backlog time.Duration
	begin   action
}

// Timeline is when things happened in a trial. What does not apply is zero.
type Timeline struct {
	// Onset is when a LateFault began, and FellBehind when the lab's count reached its Backlog.
	Onset, FellBehind time.Time
	// LagBegan is when the readers were last caught up.
	LagBegan time.Time
}

// beginLater leaves the readers healthy for about 25 s of the watch.
func (p *Plan) beginLater(d *dice, begin action) {
	p.Late = &LateFault{After: d.seconds(23, 28), Backlog: clearlyBehind, begin: begin}
	p.Watch = 80 * time.Second
}

// signsAtStart are those that must show before whylag starts.
func (p Plan) signsAtStart() []Sign {
	if p.Late != nil {
		return []Sign{inputNear(1), keepsUp(), caughtUp()}
	}
	return p.Signs
}

// stageLateFault has the measurements to itself until it closes lateFaultHolds.
func (s *Stage) stageLateFault(ctx context.Context) error {
	late := s.Plan.Late
	before, err := s.Measure(ctx, late.After)
	if err != nil {
		return err
	}
	if err := before.Shows([]Sign{caughtUp()}); err != nil {
		return fmt.Errorf("before the onset the lab %w", err)
	}
	s.timeline.Onset = time.Now()
	s.timeline.LagBegan = s.timeline.Onset
	if err := late.begin(s, ctx); err != nil {
		return err
	}
	for sleep(ctx, inputStep) == nil {
		lag, err := s.Lag(ctx)
		if err != nil {
			return err
		}
		if float64(lag) > late.Backlog.Seconds()*s.rateAt(time.Now()) {
			s.timeline.FellBehind = time.Now()
			close(s.lateFaultHolds)
			break
		}
	}
	return nil
}

// Timeline returns an error while a LateFault has yet to put the readers behind. Until then, the
// caller may not take a measurement.
func (s *Stage) Timeline() (Timeline, error) {
	if s.Plan.Late == nil {
		return s.timeline, nil
	}
	select {
	case <-s.lateFaultHolds:
		return s.timeline, nil
	default:
		return Timeline{}, errors.Join(s.Alive(), fmt.Errorf("the readers did not fall %s behind", s.Plan.Late.Backlog))
	}
}
