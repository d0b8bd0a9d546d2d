// Package refusal spaces out requests that a broker has refused for want of a right. Each refused
// name in a request is a line in the broker's audit log, which can fill a disk or page someone.
package refusal

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/whylag/whylag/model/sample"
)

const (
	// However many names are refused, one is tried again every retryEvery, and retriesAtOnce together.
	retryEvery    = time.Second
	retriesAtOnce = 5
	// keptFor is how long a name that is no longer wanted takes up memory.
	keptFor = time.Hour
)

// Ledger is the groups or topics for which one kind of request is refused. It is safe for concurrent use.
type Ledger struct {
	clock                    func() time.Duration
	firstPause, longestPause time.Duration

	mu      sync.Mutex
	refused map[string]*entry
	// spentUntil is the time up to which the allowance of retries has been used.
	spentUntil time.Duration
	// grants counts the names that were refused and then allowed.
	grants int
}

type entry struct {
	name                   string
	failure                *sample.Failure
	pause, until, wantedAt time.Duration
	// grants is the Ledger's when this name was last tried.
	grants int
}

// Held is the names that are to be left out of a request, each with the Failure to give in its place.
type Held map[string]*sample.Failure

// NewLedger returns a Ledger whose pause for each name doubles from the first to the longest.
func NewLedger(clock func() time.Duration, firstPause, longestPause time.Duration) *Ledger {
	return &Ledger{clock: clock, firstPause: firstPause, longestPause: longestPause, refused: map[string]*entry{}}
}

// Hold says which of the names to leave out of a request, and counts the others as tried. An urgent
// name waits for its pause, but not for its turn among the others.
func (l *Ledger) Hold(names []string, urgent func(name string) bool) Held {
	now := l.clock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.refused) == 0 {
		return nil
	}
	held := Held{}
	var due []*entry
	for _, name := range names {
		e := l.refused[name]
		if e == nil {
			continue
		}
		e.wantedAt = now
		switch {
		case e.grants < l.grants, now >= e.until && urgent(name):
			l.retry(e, now)
		case now >= e.until:
			due = append(due, e)
		default:
			held[name] = e.failure
		}
	}
	slices.SortStableFunc(due, func(a, b *entry) int { return cmp.Compare(a.until, b.until) })
	l.spentUntil = max(l.spentUntil, now-retriesAtOnce*retryEvery)
	for _, e := range due {
		if l.spentUntil+retryEvery > now {
			held[e.name] = e.failure
			continue
		}
		l.spentUntil += retryEvery
		l.retry(e, now)
	}
	maps.DeleteFunc(l.refused, func(_ string, e *entry) bool { return now-e.wantedAt > keptFor })
	return held
}

func (l *Ledger) retry(e *entry, now time.Duration) {
	e.pause = min(2*e.pause, l.longestPause)
	e.until = now + e.pause
	e.grants = l.grants
}

// Learn takes in the answer about a name that was asked for. Rights are often granted by prefix, so
// once a refused name is allowed, all the others are tried at once.
func (l *Ledger) Learn(name string, failure *sample.Failure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.refused[name]
	switch {
	case failure == nil && e != nil:
		delete(l.refused, name)
		l.grants++
	case failure == nil:
	case failure.Kind == sample.FailureNotFound:
		delete(l.refused, name)
	case failure.Kind == sample.FailureForbidden && e == nil:
		now := l.clock()
		l.refused[name] = &entry{name: name, failure: failure, pause: l.firstPause, until: now + l.firstPause, wantedAt: now, grants: l.grants}
	}
}

// Standing is the Failure with which a name was last refused, or nil. It counts as no try.
func (l *Ledger) Standing(name string) *sample.Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.refused[name]; e != nil {
		return e.failure
	}
	return nil
}

// Without returns the names that are not held. It does not change its argument.
func (h Held) Without(names []string) []string {
	if len(h) == 0 {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return h[name] != nil })
}
