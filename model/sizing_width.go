package model

import "time"

// surgeLimit is how long members beyond the usual number are put down to a rolling deploy.
const surgeLimit = time.Minute

// widthTrack follows the size that a subject is meant to have, and who set it. Neither Kafka nor
// Flink says why a size changed, so a change that was not recommended is taken to be a person's.
type widthTrack struct {
	// meant is the size that has lasted. Readers that come or go for a while do not change it.
	meant int
	// asked is the last change that was recommended, by which it is known when it arrives, or 0.
	asked int
	// least is a size that a person raised it to, or 0.
	least int
	// overruled says that a person has changed the size, and that it has not kept up for a cooldown since.
	overruled bool

	// seen is the last size above 0, since seenAt.
	seen   int
	seenAt moment
	// surplusSince is since when seen has been above meant.
	surplusSince Opt[time.Duration]
	// keepsUpSince is since when it has kept up at the size seen.
	keepsUpSince Opt[time.Duration]
}

// follow takes in this tick's size, which is 0 while nothing runs. It says whether meant has changed.
func (t *widthTrack) follow(f *facts, width int, cooldown time.Duration) (changed bool) {
	now := f.now.elapsed
	if width > 0 && width != t.seen {
		t.seen, t.seenAt = width, f.now
		t.keepsUpSince = Opt[time.Duration]{}
	}
	t.keepsUpSince = sinceWhen(width > 0 && f.whole() && !f.lagMatters() && !f.dropped, t.keepsUpSince, now)
	t.surplusSince = sinceWhen(t.meant > 0 && t.seen > t.meant, t.surplusSince, now)
	keptUp := t.keepsUpSince.Known && f.now.since(t.keepsUpSince.Value) >= cooldown
	if keptUp {
		t.overruled = false
	}
	switch {
	case width == 0 || width == t.meant:
		return false
	case t.meant == 0:
		t.meant = width
		return false
	case width == t.asked:
	case f.flink != nil && f.flink.downSince.Known:
		return false // A job that waits for slots shows a parallelism that it may never get.
	case width < t.meant:
		if !keptUp {
			return false
		}
		t.least = 0
	default:
		if t.arriving(f) || t.surging(f) {
			return false
		}
		t.overruled = true
		if f.flink == nil && t.steadyFor(f) < cooldown {
			return false
		}
		t.least = width
	}
	t.meant, t.asked = width, 0
	t.surplusSince = Opt[time.Duration]{}
	return true
}

// arriving says that the readers of a recommended rise are still joining.
func (t *widthTrack) arriving(f *facts) bool {
	return t.meant < t.seen && t.seen < t.asked && f.now.since(t.seenAt.elapsed) < surgeLimit
}

// surging says that new members may have joined before the old ones have left, as in a rolling deploy.
func (t *widthTrack) surging(f *facts) bool {
	return f.flink == nil && t.surplusSince.Known && t.seen <= 2*t.meant && f.now.since(t.surplusSince.Value) < surgeLimit
}

// steadyFor is the time since a member last joined or left. A slow deploy keeps their number level.
func (t *widthTrack) steadyFor(f *facts) time.Duration {
	since := t.seenAt.elapsed
	if f.group != nil && f.group.rebalancedAt.Known {
		since = max(since, f.group.rebalancedAt.Value)
	}
	return f.now.since(since)
}

// sinceWhen is the time from which a condition has held without a break.
func sinceWhen(holds bool, since Opt[time.Duration], now time.Duration) Opt[time.Duration] {
	if !holds {
		return Opt[time.Duration]{}
	}
	return Some(since.Or(now))
}
