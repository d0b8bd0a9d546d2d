package main

import (
	"context"
	"sync"
	"time"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/tui"
)

// player feeds a recording to a Monitor at the pace that the screen asks for. It is the screen's Source.
type player struct {
	*monitor.Monitor
	woken chan struct{}

	mu       sync.Mutex
	playback tui.Playback
	held     bool
	// The recording's clock read position at the time since. Samples have been fed up to fed.
	position, fed time.Duration
	since         time.Time
	// owed counts Reports that are due whatever the clock says.
	owed int
}

func newPlayer(pace pace) *player {
	return &player{
		Monitor: monitor.New(), woken: make(chan struct{}, 1),
		playback: tui.Playback{Speed: pace.speed}, position: pace.skip, since: time.Now(),
	}
}

// Focus does nothing: the recording has its own.
func (*player) Focus(sample.Focus) {}

func (p *player) Playback() tui.Playback {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.playback
}

func (p *player) SetSpeed(speed float64) {
	p.change(func() { p.position, p.playback.Speed = p.fed, speed })
}

func (p *player) Hold(held bool) {
	p.change(func() {
		if held != p.held {
			p.position, p.held = p.fed, held // The clock may have run ahead of the model.
		}
	})
}

func (p *player) Skip(by time.Duration) {
	p.change(func() { p.position, p.owed = max(p.position, p.fed)+by, p.owed+1 })
}

// change brings the clock up to date first, so that what has passed counts at the old pace.
func (p *player) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.advance()
	apply()
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (p *player) advance() {
	now := time.Now()
	if !p.held {
		p.position += time.Duration(min(float64(now.Sub(p.since))*p.playback.Speed, float64(longestJump)))
	}
	p.since = now
}

// longestJump keeps an absurd speed from overflowing the clock.
const longestJump = time.Hour

// untilDue is how long a Sample has to wait as things stand. If that is 0 it counts as fed.
func (p *player) untilDue(sample sample.Sample) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.advance()
	switch ahead := sample.Elapsed - p.position; {
	case ahead <= 0:
		p.position = min(p.position, sample.Elapsed+24*longestJump)
	case p.owed > 0:
		p.position = sample.Elapsed
		if sample.Tick {
			p.owed--
		}
	case p.held:
		return longestJump
	default:
		return max(time.Duration(float64(min(ahead, longestJump))/p.playback.Speed), 1)
	}
	p.fed = sample.Elapsed
	return 0
}

// paced reads a recording so that each Sample comes when it is due.
func (p *player) paced(ctx context.Context, read samples) samples {
	return func(visit func(sample.Sample) error) (recording.Summary, error) {
		return read(func(sample sample.Sample) error {
			for wait := p.untilDue(sample); wait > 0; wait = p.untilDue(sample) {
				select {
				case <-time.After(wait):
				case <-p.woken:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return visit(sample)
		})
	}
}

// feed returns when the recording or ctx ends.
func (p *player) feed(ctx context.Context, read samples) error {
	_, err := p.paced(ctx, read)(func(sample sample.Sample) error {
		p.Apply(sample)
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil
	}
	p.change(func() { p.playback.Ended = true })
	return err
}
