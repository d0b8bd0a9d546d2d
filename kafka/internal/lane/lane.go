// Package lane sends requests to many brokers side by side, and keeps a sick one from holding up
// the rest.
//
// A Lane has its own connection to each address, so slow work in one lane never delays another.
// A broker that fails to answer in time is marked silent. Calls to it then fail at once, while
// one of them at a time is still sent in the background to see whether it is back. The answer to
// such a call, like any that comes late, is thrown away: it may be older than what was read since.
package lane

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

// Lane is a set of connections and what is known of their health. It is safe for concurrent use.
type Lane struct {
	options wire.Options
	// guide is the fast lane, which is the first to see a broker fall silent or come back. It is
	// nil in the fast lane itself.
	guide *Lane

	ctx     context.Context // Calls outlive those who asked, so they run under this.
	cancel  context.CancelFunc
	flights sync.WaitGroup

	mu    sync.Mutex // Taken before the guide's.
	peers map[string]*peer
}

// NewFast returns a lane that waits for each broker only a few times as long as it usually takes.
func NewFast(options wire.Options) *Lane {
	ctx, cancel := context.WithCancel(context.Background())
	return &Lane{options: options, ctx: ctx, cancel: cancel, peers: map[string]*peer{}}
}

// NewPatient returns a lane that waits for the whole timeout, except for brokers that are known
// to be silent, here or in the fast lane.
func NewPatient(fast *Lane) *Lane {
	lane := NewFast(fast.options)
	lane.guide = fast
	return lane
}

// Close ends the calls in flight and closes the connections. Later calls fail.
func (l *Lane) Close() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.flights.Wait()
	l.Retain(nil)
}

// Closed says whether Close has been called.
func (l *Lane) Closed() bool { return l.ctx.Err() != nil }

// AfterClose calls f once the lane is closed, unless stop is called first.
func (l *Lane) AfterClose(f func()) (stop func() bool) { return context.AfterFunc(l.ctx, f) }

// Retain closes the idle connections to all but these addresses.
func (l *Lane) Retain(addresses []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for address, peer := range l.peers {
		if peer.inFlight == 0 && !slices.Contains(addresses, address) {
			peer.conn.Close()
			delete(l.peers, address)
		}
	}
}

// Connect begins to open connections that will soon be needed, and does not wait for them.
func (l *Lane) Connect(addresses []string) {
	connect := func(ctx context.Context, conn *wire.Conn) *wire.Fault { return conn.Connect(ctx) }
	for _, address := range addresses {
		l.launch(address, Kind{Name: "connect"}, connect, make(chan *flight, 1))
	}
}

// Responsive returns those of the addresses that answered when last called.
func (l *Lane) Responsive(addresses []string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		return l.healthOf(address).state != responsive
	})
}

// healthOf takes the guide's word where it has seen a change since this lane's last call. That
// the guide merely goes on being answered proves nothing about the heavier calls made here.
func (l *Lane) healthOf(address string) health {
	var own health
	if peer := l.peers[address]; peer != nil {
		own = peer.health
	}
	if l.guide == nil {
		return own
	}
	l.guide.mu.Lock()
	defer l.guide.mu.Unlock()
	if guided := l.guide.healthOf(address); guided.changed.After(own.checked) {
		return guided
	}
	return own
}

// launch starts a call and returns its flight, which reports on landed when it ends. For a call
// that is not to be waited for it returns the reason instead.
func (l *Lane) launch(address string, kind Kind, send sendFunc, landed chan<- *flight) (*flight, *sample.Failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Closed() {
		return nil, cancelled()
	}
	target := l.peers[address]
	if target == nil {
		target = newPeer(address, l.options)
		l.peers[address] = target
	}
	if rest := target.rests[kind]; l.options.Clock() < rest.until {
		return nil, rest.failure
	}
	health := l.healthOf(address)
	if health.state == silent && target.inFlight == 0 {
		l.fly(target, kind, send, make(chan *flight, 1))
	}
	if health.state == silent || time.Now().Before(health.retryAt) {
		return nil, health.failure
	}
	return l.fly(target, kind, send, landed), nil
}

func (l *Lane) fly(target *peer, kind Kind, send sendFunc, landed chan<- *flight) *flight {
	ctx, cancel := context.WithCancel(l.ctx)
	call := &flight{peer: target, started: time.Now(), cancel: cancel, usual: target.usual[kind], connected: target.conn.IsOpen()}
	target.inFlight++
	l.flights.Go(func() {
		defer cancel()
		fault := send(ctx, target.conn)

		l.mu.Lock()
		defer l.mu.Unlock()
		target.inFlight--
		call.ended = true
		if ctx.Err() != nil {
			call.failure = cancelled()
		} else {
			call.failure = target.record(kind, fault, time.Since(call.started), l.options)
		}
		landed <- call
	})
	return call
}

// abandon marks a flight's broker silent and returns the Failure. It is nil if the flight has
// landed meanwhile.
func (l *Lane) abandon(call *flight) *sample.Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	if call.ended {
		return nil
	}
	failure := &sample.Failure{Kind: sample.FailureTimeout, Address: call.peer.address, Detail: wire.DetailNoAnswer}
	call.peer.health.set(silent, failure)
	return failure
}

func cancelled() *sample.Failure {
	return &sample.Failure{Kind: sample.FailureOther, Detail: "cancelled"}
}
