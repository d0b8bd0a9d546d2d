// Package replay plays a recording at a pace that can be changed, held and skipped.
package replay

import (
	"context"
	"sync"
	"time"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/model/sample"
)

// Samples reads a recording from its start.
type Samples func(visit func(sample.Sample) error) (recording.Summary, error)

// Player feeds a recording to a Monitor at the pace that the screen asks for. It is the screen's Source.
type Player struct {
	*monitor.Monitor
	woken chan struct{}

	mu          sync.Mutex
	speed       float64
	held, ended bool
	// The recording's clock read position at the time since. Samples have been fed up to fed.
	position, fed time.Duration
	since         time.Time
	// owed counts Reports that are due whatever the clock says.
	owed int
}

// NewPlayer plays up to a time on the recording's clock at once, and from there at a speed.
func NewPlayer(from time.Duration, speed float64) *Player {
	return &Player{Monitor: monitor.New(), woken: make(chan struct{}, 1), speed: speed, position: from, since: time.Now()}
}

// Focus does nothing: the recording has its own.
func (*Player) Focus(sample.Focus) {}

// Speed is how many times faster than life the recording plays.
func (p *Player) Speed() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.speed
}

// Ended says whether the last Sample has been fed.
func (p *Player) Ended() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

// SetSpeed takes effect from the last Sample that was fed.
func (p *Player) SetSpeed(speed float64) {
	p.change(func() {
		p.position = p.fed
		p.speed = speed
	})
}

// Hold stops the recording where it is, or lets it play on.
func (p *Player) Hold(held bool) {
	p.change(func() {
		if held != p.held {
			p.position = p.fed // The clock may have run ahead of the model.
			p.held = held
		}
	})
}

// Skip plays some more at once, held or not, and at least up to the next Report.
func (p *Player) Skip(by time.Duration) {
	p.change(func() {
		p.position = max(p.position, p.fed) + by
		p.owed++
	})
}

// change brings the clock up to date first, so that what has passed counts at the old pace.
func (p *Player) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.advance()
	apply()
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (p *Player) advance() {
	now := time.Now()
	if !p.held {
		p.position += time.Duration(min(float64(now.Sub(p.since))*p.speed, float64(longestJump)))
	}
	p.since = now
}

// longestJump keeps an absurd speed from overflowing the clock.
const longestJump = time.Hour

// untilDue is how long a Sample has to wait as things stand. If that is 0 it counts as fed.
func (p *Player) untilDue(s sample.Sample) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.advance()
	switch ahead := s.Elapsed - p.position; {
	case ahead <= 0:
		p.position = min(p.position, s.Elapsed+24*longestJump)
	case p.owed > 0:
		p.position = s.Elapsed
		if s.Tick {
			p.owed--
		}
	case p.held:
		return longestJump
	default:
		return max(time.Duration(float64(min(ahead, longestJump))/p.speed), 1)
	}
	p.fed = s.Elapsed
	return 0
}

// Paced reads a recording so that each Sample comes when it is due.
func (p *Player) Paced(ctx context.Context, read Samples) Samples {
	return func(visit func(sample.Sample) error) (recording.Summary, error) {
		return read(func(s sample.Sample) error {
			for wait := p.untilDue(s); wait > 0; wait = p.untilDue(s) {
				select {
				case <-time.After(wait):
				case <-p.woken:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return visit(s)
		})
	}
}

// Feed applies each Sample when it is due. It returns when the recording or ctx ends.
func (p *Player) Feed(ctx context.Context, read Samples) error {
	_, err := p.Paced(ctx, read)(func(s sample.Sample) error {
		p.Apply(s)
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil
	}
	p.change(func() { p.ended = true })
	return err
}
