package model

import (
	"math"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
	"github.com/whylag/whylag/model/internal/stats"
)

// totalAt is the sum of all the subject's offsets at a time, if every topic's is known.
func (f *facts) totalAt(millis int64, reaches []Opt[int64]) (int64, bool) {
	var sum int64
	for i, t := range f.topics {
		total, ok := t.past.totals[millis]
		if reaches[i].Known && (!ok || millis < reaches[i].Value) {
			return 0, false
		}
		if reaches[i].Known {
			sum += total
		}
	}
	return sum, true
}

// reaches has each topic's reach, or nothing for an empty topic. It is nil if the past of any is unknown.
func (f *facts) reaches() []Opt[int64] {
	reaches := make([]Opt[int64], len(f.topics))
	for i, t := range f.topics {
		if len(t.logs) == 0 {
			continue // It cannot be read, and is not in the input either.
		}
		if !t.believed() || len(t.past.totals) == 0 {
			return nil
		}
		reaches[i].Value, reaches[i].Known = t.reach()
	}
	if !slices.ContainsFunc(reaches, func(r Opt[int64]) bool { return r.Known }) {
		return nil
	}
	return reaches
}

// rebuiltSegments is the history of input over the day before a time.
func (f *facts) rebuiltSegments(until time.Duration) []levels.Segment {
	reaches := f.reaches()
	if reaches == nil {
		return nil
	}
	longest := slices.IndexFunc(reaches, func(r Opt[int64]) bool { return r.Known })
	var segments []levels.Segment
	var previous Opt[int64]
	var previousAt time.Duration
	extend := func(at time.Duration, total int64) {
		if previous.Known && at-previousAt < time.Second {
			return
		}
		if previous.Known && total >= previous.Value {
			segments = append(segments, levels.Segment{From: previousAt, To: at, Rate: float64(total-previous.Value) / (at - previousAt).Seconds()})
		}
		previous, previousAt = Some(total), at
	}
	for _, millis := range sortedKeys(f.topics[longest].past.totals) {
		at := f.now.elapsedAt(millis)
		if total, ok := f.totalAt(millis, reaches); ok && at >= until-day && at <= until-5*time.Second {
			extend(at, total)
		}
	}
	// The ends that were first observed close the history.
	var total int64
	for i, t := range f.topics {
		for _, l := range t.logs {
			end, ok := l.endAt(until)
			if !ok {
				return segments
			}
			if reaches[i].Known {
				total += end
			}
		}
	}
	extend(until, total)
	return segments
}

func (f *facts) findNormal(history []levels.Segment, keptUp time.Duration) {
	if f.settings.NormalRate.Known {
		f.rates.Normal, f.basis = f.settings.NormalRate, normalGiven
		return
	}
	if !f.rebuilt || !f.rates.Input.Known {
		return
	}
	if normal, ok := f.normalOnEarlierDays(); ok {
		f.rates.Normal, f.basis = Some(normal), normalByDays
		return
	}
	level, from := levels.Usual(history, f.rates.Input.Value)
	// A level that was only seen while lag grew may itself be the spike.
	if span := levels.Length(from); span >= longLevel || (span >= seenLevel && keptUp >= seenLevel) {
		f.rates.Normal, f.basis, f.span = Some(level), normalByLevel, span
	}
}

// normalOnEarlierDays is the median input at this time on days of the same kind, weekday or weekend.
// A daily peak or lull that comes a few minutes early or late is normal too, so the slots on either
// side may stand in. So may the same weekday a week ago, since the producers' weekend need not be UTC's.
func (f *facts) normalOnEarlierDays() (float64, bool) {
	reaches := f.reaches()
	if reaches == nil || f.settings.NoBackfill {
		return 0, false
	}
	weekend := func(t time.Time) bool { return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday }
	var slots, otherKind [3][]float64
	var weekAgo []float64
	for daysAgo := 1; daysAgo <= earlierDays; daysAgo++ {
		edges, kind := slotEdges(f.now, daysAgo), &slots
		if weekend(f.now.wall.AddDate(0, 0, -daysAgo)) != weekend(f.now.wall) {
			kind = &otherKind
		}
		for i := range slots {
			from, hasFrom := f.totalAt(edges[i], reaches)
			if to, hasTo := f.totalAt(edges[i+1], reaches); hasFrom && hasTo && to >= from {
				rate := float64(to-from) / daySlot.Seconds()
				if kind[i] = append(kind[i], rate); daysAgo == 7 && i == 1 {
					weekAgo = []float64{rate}
				}
			}
		}
	}
	// Weekdays stand in for a weekend only if there is no other, and never to show that it is quiet.
	if len(slots[1]) == 0 && (!weekend(f.now.wall) || f.rates.Input.Value >= dropShare*stats.Median(otherKind[1])) {
		slots = otherKind
	}
	if len(slots[1]) == 0 {
		return 0, false
	}
	normal, input := stats.Median(slots[1]), f.rates.Input.Value
	if input >= spikeRatio*normal || input < dropShare*normal {
		for _, slot := range append(slots[:], weekAgo) {
			if rate := stats.Median(slot); len(slot) > 0 && math.Abs(rate-input) < math.Abs(normal-input)/2 {
				normal = rate
			}
		}
	}
	return normal, true
}
