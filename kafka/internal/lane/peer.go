package lane

import (
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

// longestBackoffFactor bounds the doubling of a Kind's Backoff.
const longestBackoffFactor = 8

// forbiddenBackoff is the first backoff from a call that is not optional, and that the login has no right to make.
const forbiddenBackoff = 5 * time.Second

// An address that has turned connections away for backOffAfter is tried only every retryPause. A
// longer pause would keep the figures stale for more than three polls after its return.
const (
	backOffAfter = 3 * time.Second
	retryPause   = 1500 * time.Millisecond
)

// Kind is a kind of call. Reply times and refusals are remembered per broker and Kind.
type Kind struct {
	Name string
	// Backoff, if set, makes the call optional. A broker that refuses it, hangs on it or drops the
	// connection is not thought sick, but is not sent the call for this long, and longer each time.
	Backoff time.Duration
}

type state int

const (
	untried state = iota
	responsive
	failing // Calls fail quickly, so they are waited for.
	silent  // Calls hang.
)

type health struct {
	state            state
	failure          *sample.Failure
	checked, changed time.Time
	retryAt          time.Time // Zero unless calls are paused.
}

func (h *health) set(state state, failure *sample.Failure) {
	h.checked = time.Now()
	if state != h.state {
		h.changed = h.checked
	}
	h.state = state
	h.failure = failure
	h.retryAt = time.Time{}
}

// backoff is a pause in making a call. Its times are by the reader's clock.
type backoff struct {
	length, until time.Duration
	failure       *sample.Failure
}

// peer is one address as one lane sees it. The lane's lock guards it.
type peer struct {
	address  string
	conn     *wire.Conn
	inFlight int
	health   health
	usual    map[Kind]time.Duration // The longest recent reply time.
	backoffs map[Kind]backoff
}

func newPeer(address string, options wire.Options) *peer {
	return &peer{
		address:  address,
		conn:     wire.NewConn(address, options),
		usual:    map[Kind]time.Duration{},
		backoffs: map[Kind]backoff{},
	}
}

// record learns from a call that has ended, and returns its Failure, if any.
func (p *peer) record(kind Kind, fault *wire.Fault, took time.Duration, options wire.Options) *sample.Failure {
	if fault == nil {
		p.health.set(responsive, nil)
		p.usual[kind] = max(took, p.usual[kind]/2)
		delete(p.backoffs, kind)
		return nil
	}
	switch {
	case kind.Backoff > 0 && fault.Stage != wire.Connecting:
		p.backOff(kind, kind.Backoff, fault.Failure, options.Clock())
	case fault.Stage == wire.Refused:
		p.health.set(responsive, nil)
		if fault.Failure.Kind == sample.FailureForbidden {
			p.backOff(kind, forbiddenBackoff, fault.Failure, options.Clock())
		}
	case took < shortestWait(options.Timeout):
		p.health.set(failing, fault.Failure)
		if fault.Stage == wire.Connecting && time.Since(p.health.changed) >= backOffAfter {
			p.health.retryAt = time.Now().Add(retryPause)
		}
	default:
		p.health.set(silent, fault.Failure)
	}
	return fault.Failure
}

// backOff pauses a kind of call for twice as long as the last time, and at least for first.
func (p *peer) backOff(kind Kind, first time.Duration, failure *sample.Failure, now time.Duration) {
	length := min(max(2*p.backoffs[kind].length, first), longestBackoffFactor*first)
	p.backoffs[kind] = backoff{length: length, until: now + length, failure: failure}
}
