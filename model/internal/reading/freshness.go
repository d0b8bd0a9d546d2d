// Package reading tracks whether something that is polled is still current.
package reading

import (
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// Freshness is when something that is polled was last read, and what has failed since.
type Freshness struct {
	ReadAt  opt.Opt[time.Duration]
	Failure *sample.Failure
}

// Record takes the result of a poll, with a nil failure for one that succeeded.
func (f *Freshness) Record(at time.Duration, failure *sample.Failure) {
	f.Failure = failure
	if failure == nil {
		f.ReadAt = opt.Some(max(at, f.ReadAt.Value))
	}
}

// Current forgives one failed poll, and a longer silence from a cluster that is only slow.
func (f Freshness) Current(now clock.Moment, interval time.Duration) bool {
	limit := max(10*time.Second, 3*interval)
	if f.Failure != nil {
		limit = 2*interval + interval/2
	}
	return f.ReadAt.Known && now.Since(f.ReadAt.Value) <= limit
}
