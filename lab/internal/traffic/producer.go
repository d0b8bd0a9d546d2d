package traffic

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Producer writes orders in real time, to the partitions that the topic had at its start.
type Producer struct {
	writer *writer
	loop   *loop

	mu     sync.Mutex
	orders *orders
	rate   float64
}

// StartProducer begins writing rate records a second. The context bounds only the start. Extra
// options go to the client.
func StartProducer(ctx context.Context, target Target, rate float64, mix Mix, extra ...kgo.Opt) (*Producer, error) {
	w, err := newWriter(ctx, target, extra...)
	if err != nil {
		return nil, err
	}
	p := &Producer{writer: w, orders: newOrders(target.Topic, w.partitions, mix), rate: rate}
	p.loop = startLoop(p.run)
	return p, nil
}

// SetRate changes the records a second. Zero pauses.
func (p *Producer) SetRate(rate float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rate = rate
}

// SetMix changes the spread over customers and partitions.
func (p *Producer) SetMix(mix Mix) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.orders.mix = mix
	clear(p.orders.credit)
}

// Stop returns once the log ends have stopped moving, with any failure to write. It may be called
// again.
func (p *Producer) Stop() error { return p.loop.stop() }

// run counts by elapsed time, so the rate holds when ticks come late.
func (p *Producer) run(stopping context.Context) error {
	defer p.writer.client.Close()
	// Records in flight get a grace period: cancelling them would leave the log end in doubt.
	sending, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	context.AfterFunc(stopping, func() { time.AfterFunc(stopLimit, giveUp) })

	last, owed := time.Now(), 0.0
	for sleep(stopping, tick) {
		now := time.Now()
		p.mu.Lock()
		owed += p.rate * now.Sub(last).Seconds()
		records := p.orders.spread(last, now, int(owed))
		p.mu.Unlock()
		last, owed = now, owed-float64(len(records))
		for _, record := range records {
			p.writer.send(sending, record)
		}
	}
	if err := p.writer.flush(sending); err != nil {
		return errors.Join(errors.New("the producer lost records"), err)
	}
	return nil
}
