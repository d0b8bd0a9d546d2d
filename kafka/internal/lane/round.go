package lane

import (
	"context"
	"errors"
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// Send makes the call to the address with this index. It may still be running after its round
// has returned, so it must change nothing, and read nothing that changes.
type Send[T any] func(ctx context.Context, conn *wire.Conn, index int) (T, *wire.Fault)

// Result is a call's value, or the Failure in its place.
type Result[T any] struct {
	Value   T
	Failure *sample.Failure
}

// All calls the addresses side by side, and returns a Result for each, in the same order.
func All[T any](ctx context.Context, l *Lane, kind Kind, addresses []string, send Send[T]) []Result[T] {
	round := begin(ctx, l, kind, addresses, send)
	for len(round.waiting) > 0 {
		round.wait(ctx)
	}
	return round.results
}

// First calls one or more addresses side by side, and returns the first answer. If none comes it
// returns the Failure of the first address.
func First[T any](ctx context.Context, l *Lane, kind Kind, addresses []string, send Send[T]) Result[T] {
	round := begin(ctx, l, kind, addresses, send)
	for len(round.waiting) > 0 && !round.winner.Known {
		round.wait(ctx)
	}
	return round.results[round.winner.Or(0)]
}

// round is a set of calls made side by side.
type round[T any] struct {
	lane    *Lane
	waiting map[*pendingCall]int // To the index of the address.
	done    chan *pendingCall
	values  []T // Each is written by its call, and read only once that has ended.
	results []Result[T]

	winner     opt.Opt[int] // The first to answer.
	winnerTook time.Duration
}

func begin[T any](ctx context.Context, l *Lane, kind Kind, addresses []string, send Send[T]) *round[T] {
	r := &round[T]{
		lane:    l,
		waiting: make(map[*pendingCall]int, len(addresses)),
		done:    make(chan *pendingCall, len(addresses)),
		values:  make([]T, len(addresses)),
		results: make([]Result[T], len(addresses)),
	}
	for i, address := range addresses {
		if ctx.Err() != nil {
			r.results[i].Failure = &sample.Failure{Kind: sample.FailureTimeout, Detail: "no time was left to ask"}
			continue
		}
		call, failure := l.tryStart(address, kind, func(ctx context.Context, conn *wire.Conn) (fault *wire.Fault) {
			r.values[i], fault = send(ctx, conn, i)
			return fault
		}, r.done)
		if call != nil {
			r.waiting[call] = i
		}
		r.results[i].Failure = failure
	}
	return r
}

// wait returns once a call has ended, a soft deadline has come or the context has ended.
func (r *round[T]) wait(ctx context.Context) {
	var overdue <-chan time.Time
	next, deadline := r.nextDue()
	if next != nil {
		overdue = time.After(time.Until(deadline))
	}
	select {
	case call := <-r.done:
		r.collect(call)
	case <-overdue:
		deadline, _ = r.softDeadline(next)
		if !deadline.After(time.Now()) {
			r.abandon(next)
		}
	case <-ctx.Done():
		r.interrupt(ctx.Err())
	}
}

// interrupt takes the caller's deadline as one more soft deadline. A cancellation says nothing
// about the brokers, and ends the calls.
func (r *round[T]) interrupt(cause error) {
	for call := range r.waiting {
		if errors.Is(cause, context.DeadlineExceeded) {
			r.abandon(call)
		} else {
			call.cancel()
		}
	}
	for len(r.waiting) > 0 {
		r.collect(<-r.done)
	}
}

func (r *round[T]) nextDue() (next *pendingCall, earliest time.Time) {
	for call := range r.waiting {
		if deadline, ok := r.softDeadline(call); ok && (next == nil || deadline.Before(earliest)) {
			next = call
			earliest = deadline
		}
	}
	return next, earliest
}

func (r *round[T]) softDeadline(call *pendingCall) (time.Time, bool) {
	if r.lane.fast != nil {
		return time.Time{}, false
	}
	return call.softDeadline(r.lane.options.Timeout, r.winnerTook)
}

func (r *round[T]) abandon(call *pendingCall) {
	failure := r.lane.abandon(call)
	if failure == nil {
		r.collect(call)
		return
	}
	r.results[r.waiting[call]].Failure = failure
	delete(r.waiting, call)
}

func (r *round[T]) collect(call *pendingCall) {
	i, awaited := r.waiting[call]
	if !awaited {
		return
	}
	delete(r.waiting, call)
	if call.failure != nil {
		r.results[i].Failure = call.failure
		return
	}
	r.results[i].Value = r.values[i]
	if !r.winner.Known {
		r.winner = opt.Some(i)
		r.winnerTook = time.Since(call.started)
	}
}
