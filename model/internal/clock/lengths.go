package clock

import "time"

// The windows over which rates are measured. A trend must show in the first two, and the third
// finds one that is too slow for them.
const (
	ShortWindow = 10 * time.Second
	RateWindow  = 20 * time.Second
	SlowWindow  = 2 * time.Minute
)

// SourceGrace is how long a source is waited for before a diagnosis goes on without it.
const SourceGrace = 30 * time.Second

// Lengths of time that package time lacks.
const (
	Day     = 24 * time.Hour
	Century = 100 * 365 * Day
)

// This time of day is looked up on EarlierDays days before, in slots of DaySlot.
const (
	EarlierDays = 7
	DaySlot     = 10 * time.Minute
)

// SlotEdges bounds the slot of this time of day, the one before and the one after, some days ago.
func SlotEdges(now Moment, daysAgo int) [4]int64 {
	var edges [4]int64
	for i := range edges {
		edges[i] = now.Wall.Truncate(DaySlot).Add(time.Duration(i-1)*DaySlot - time.Duration(daysAgo)*Day).UnixMilli()
	}
	return edges
}
