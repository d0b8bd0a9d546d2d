package lane

import (
	"context"
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

const (
	// usualFactor is how many times its usual reply time a broker is given.
	usualFactor = 4
	// siblingFactor is how many times another broker's reply time is given to one whose own is
	// not known. It allows for the round trips of connecting and logging in.
	siblingFactor = 8
)

type sendFunc func(context.Context, *wire.Conn) *wire.Fault

// pendingCall is one call under way.
type pendingCall struct {
	peer      *peer
	started   time.Time
	cancel    context.CancelFunc
	usual     time.Duration // 0 if the broker has never answered this kind of call.
	connected bool

	ended   bool            // Guarded by the lane's lock.
	failure *sample.Failure // Set before the call is sent on its done channel.
}

// shortestWait is given to even the fastest broker, to ride out its garbage collections.
func shortestWait(timeout time.Duration) time.Duration { return timeout / 5 }

// softDeadline is when the fast lane stops waiting. The sibling is the time of the first answer
// in the same round, or 0. With nothing to compare to there is no soft deadline, only the timeout.
func (f *pendingCall) softDeadline(timeout, sibling time.Duration) (time.Time, bool) {
	var limit time.Duration
	switch {
	case f.usual > 0 && f.connected:
		limit = max(shortestWait(timeout), usualFactor*f.usual)
	case f.usual > 0:
		limit = max(timeout/2, usualFactor*f.usual)
	case sibling > 0:
		limit = max(timeout/2, siblingFactor*sibling)
	default:
		return time.Time{}, false
	}
	// A call can be many requests, and a broker that is working through them is not silent.
	if replied := f.peer.conn.LastReply(); replied.After(f.started) {
		return replied.Add(limit), true
	}
	return f.started.Add(limit), true
}
