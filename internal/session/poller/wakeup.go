package poller

import (
	"context"
	"time"
)

// wakeup cuts a lane's wait short. Signals that come while the lane is busy count as one.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) signalIf(condition bool) {
	if condition {
		select {
		case w <- struct{}{}:
		default:
		}
	}
}

// clear drops a pending signal, for a lane that is about to read the Wants anyway.
func (w wakeup) clear() {
	select {
	case <-w:
	default:
	}
}

// wait returns true when a signal comes or the timeout fires, and false when ctx ends.
func (w wakeup) wait(ctx context.Context, timeout <-chan time.Time) bool {
	select {
	case <-w:
	case <-timeout:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
