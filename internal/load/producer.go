package load

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// tick is short enough to look smooth at one poll a second, and spares the broker's CPU.
	tick = 50 * time.Millisecond
	// stopLimit bounds the wait for a broker that may be frozen or gone.
	stopLimit = 5 * time.Second
	// mostAtOnce bounds the records made in one go after a stall. The rest stay owed.
	mostAtOnce = 100_000
)

// Producer writes orders in real time, to the partitions that the topic had at its start.
type Producer struct {
	writer *Writer
	cancel context.CancelFunc
	done   chan struct{}
	err    error

	mu      sync.Mutex
	orders  *Orders
	profile Profile
	owed    float64
}

// Start begins writing, and closes the Writer in the end.
func Start(w *Writer, profile Profile, mix Mix) *Producer {
	stopping, cancel := context.WithCancel(context.Background())
	p := &Producer{writer: w, cancel: cancel, done: make(chan struct{}), orders: w.Orders(mix), profile: profile}
	go func() {
		defer close(p.done)
		defer w.Close()
		p.err = p.run(stopping, profile.Length)
	}()
	return p
}

// SetRate changes the records a second. Zero pauses.
func (p *Producer) SetRate(rate float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.profile.Rate = rate
}

// SetMix changes the spread over customers and partitions.
func (p *Producer) SetMix(mix Mix) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.orders.mix = mix
	clear(p.orders.credit)
}

// Done is closed once the Producer has ended, at most stopLimit after its Profile.
func (p *Producer) Done() <-chan struct{} { return p.done }

// Stop returns once the log ends have stopped moving, with any failure to write. It may be called
// again.
func (p *Producer) Stop() error {
	p.cancel()
	<-p.done
	return p.err
}

// run counts by elapsed time, so the rate holds when ticks come late.
func (p *Producer) run(stopping context.Context, length time.Duration) error {
	began := time.Now()
	if length > 0 {
		defer time.AfterFunc(length, p.cancel).Stop()
	}
	// Records in flight get a grace period: cancelling them would leave the log end in doubt.
	sending, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	context.AfterFunc(stopping, func() { time.AfterFunc(stopLimit, giveUp) })

	// The last round comes after the end, so that all that was due by then is written.
	for last, ended := began, false; !ended; {
		select {
		case <-stopping.Done():
			ended = true
		case <-time.After(tick):
		}
		now := time.Now()
		for _, record := range p.due(began, last, now) {
			p.writer.Send(sending, record)
		}
		last = now
	}
	if err := p.writer.Flush(sending); err != nil {
		return fmt.Errorf("the producer lost records: %w", err)
	}
	return nil
}

func (p *Producer) due(began, last, now time.Time) []*kgo.Record {
	const rounding = 1e-6
	p.mu.Lock()
	defer p.mu.Unlock()
	p.owed += p.profile.Records(now.Sub(began)) - p.profile.Records(last.Sub(began))
	records := p.orders.spread(last, now, int(min(max(p.owed+rounding, 0), mostAtOnce)))
	p.owed -= float64(len(records))
	return records
}
