package load

import "time"

// Profile is a rate over time.
type Profile struct {
	// Rate is in records a second, outside bursts.
	Rate float64
	// Length is when writing ends. With 0 it goes on until stopped.
	Length time.Duration
	Burst  Burst
}

// Burst multiplies the rate by Factor from After on, for Length. The zero Burst changes nothing.
type Burst struct {
	Factor        float64
	After, Length time.Duration
	// Every is from the start of one burst to that of the next, and at least Length. 0 means once.
	Every time.Duration
}

// Records is how many are due from the start until elapsed.
func (p Profile) Records(elapsed time.Duration) float64 {
	if p.Length > 0 {
		elapsed = min(elapsed, p.Length)
	}
	return p.Rate * (elapsed.Seconds() + (p.Burst.Factor-1)*p.Burst.spent(elapsed).Seconds())
}

// spent is the part of elapsed that lies in bursts.
func (b Burst) spent(elapsed time.Duration) time.Duration {
	since := max(elapsed-b.After, 0)
	if b.Every == 0 {
		return min(since, b.Length)
	}
	return time.Duration(int64(since/b.Every)*int64(b.Length)) + min(since%b.Every, b.Length)
}
