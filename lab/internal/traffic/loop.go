package traffic

import (
	"context"
	"time"
)

const (
	// tick is short enough to look smooth at one poll a second, and spares the broker's CPU.
	tick = 50 * time.Millisecond
	// stopLimit bounds the wait for a broker that may be frozen or gone.
	stopLimit = 5 * time.Second
)

// loop is a background task that runs until it is stopped.
type loop struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func startLoop(run func(stopping context.Context) error) *loop {
	ctx, cancel := context.WithCancel(context.Background())
	l := &loop{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(l.done)
		l.err = run(ctx)
	}()
	return l
}

func (l *loop) stop() error {
	l.cancel()
	<-l.done
	return l.err
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
