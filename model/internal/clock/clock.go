// Package clock converts between the elapsed clock and the wall clock, and has the lengths of time
// that several parts of the model share. It never reads a clock.
package clock

import (
	"time"

	"github.com/whylag/whylag/model/opt"
)

// Moment is one instant on both clocks, which converts between them.
type Moment struct {
	Wall    time.Time
	Elapsed time.Duration
}

// WallAt is the time of day of an elapsed time.
func (n Moment) WallAt(at time.Duration) time.Time { return n.Wall.Add(at - n.Elapsed) }

// MillisAt is the same in epoch milliseconds.
func (n Moment) MillisAt(at time.Duration) int64 { return n.WallAt(at).UnixMilli() }

// Since is never negative.
func (n Moment) Since(at time.Duration) time.Duration {
	return max(n.Elapsed-at, 0)
}

// ElapsedAt is the reverse of MillisAt.
func (n Moment) ElapsedAt(epochMillis int64) time.Duration {
	return n.Elapsed + Millis(epochMillis-n.Wall.UnixMilli())
}

// Past places a time of day on both clocks. One that is yet to come, since the clock was set back, is now.
func (n Moment) Past(t time.Time) Moment {
	if t.After(n.Wall) {
		return n
	}
	return Moment{Wall: t, Elapsed: n.Elapsed - min(n.Wall.Sub(t), Century)}
}

// Millis converts a count of milliseconds, capped at a century so that a wild timestamp cannot overflow.
func Millis(n int64) time.Duration {
	return time.Duration(min(max(n, -Century.Milliseconds()), Century.Milliseconds())) * time.Millisecond
}

// Seconds converts a number of seconds, with the same cap as millis.
func Seconds(s float64) time.Duration { return Millis(int64(min(s, 1e12) * 1000)) }

// SinceWhen is the time from which a condition has held without a break.
func SinceWhen(holds bool, since opt.Opt[time.Duration], now time.Duration) opt.Opt[time.Duration] {
	if !holds {
		return opt.Opt[time.Duration]{}
	}
	return opt.Some(since.Or(now))
}
