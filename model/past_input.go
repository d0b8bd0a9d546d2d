package model

import (
	"math"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
	"github.com/whylag/whylag/model/internal/stats"
)

const (
	// Input is a spike from this many times normal, and has dropped below this share of it.
	spikeRatio = 1.5
	dropShare  = 0.2
	// A level counts as normal if it lasted this long, or if the subject was seen to keep up with it.
	longLevel = 10 * time.Minute
	seenLevel = 15 * time.Second
)

// normalBasis is where a normal rate comes from.
type normalBasis uint8

const (
	normalUnknown normalBasis = iota
	normalGiven
	normalByDays
	normalByLevel
)

// inputFacts is how input compares with its past.
type inputFacts struct {
	// rebuilt says that the look-ups for the history have ended.
	rebuilt bool
	// past is the history before watching began.
	past  []levels.Segment
	basis normalBasis
	// span is the history that a normal by level rests on.
	span           time.Duration
	spike, dropped bool
	// endedSpike is a spike that is over, while records that it brought may still be unread.
	endedSpike Opt[levels.Spike]
	// bisections are the times, in epoch milliseconds, that would place a change more exactly.
	bisections []int64
}

// weighInput sets the normal rate, and finds when input left it.
func (f *facts) weighInput(w *watch, m *Model) {
	f.rebuilt = w.planLookups(m).rebuilt
	if f.rebuilt && !f.settings.NoBackfill {
		f.past = f.rebuiltSegments(w.history.begins(f.now))
	}
	history := append(slices.Clone(f.past), w.history.segments()...)
	f.steadyFirstInput(history)
	f.findNormal(history, w.keptUp)
	f.creeping = w.creep.observe(f, history)

	input, normal := f.rates.Input.Value, f.rates.Normal.Value
	if !f.rates.Input.Known || !f.rates.Normal.Known {
		return
	}
	// Counts vary by about their square root, so a trickle must change by more than a torrent.
	seconds := rateWindow.Seconds()
	clear := math.Abs(input-normal)*seconds >= 20+4*math.Sqrt(normal*seconds)
	f.spike = clear && input >= spikeRatio*normal
	f.dropped = clear && input < dropShare*normal && f.lag.UnknownPartitions == 0

	if middle := (input + normal) / 2; f.spike || f.dropped {
		start := levels.RunStart(history, func(s levels.Segment) bool { return (s.Rate > middle) == f.spike })
		if start > 0 && start < len(history) {
			f.rates.Onset = Some(f.now.wallAt(history[start].From))
			f.bisect(history[start].From)
		}
	} else if f.behind >= f.floor() {
		spike, ok := levels.LastSpike(history, normal, spikeRatio*normal)
		// It matters while a good part of the backlog could be its doing.
		if ok && spike.Excess >= float64(f.lag.Records.Value)/2 && f.now.since(spike.To) < f.behind+6*time.Hour {
			f.endedSpike = Some(spike)
			f.bisect(spike.From)
			f.bisect(spike.To)
		}
	}
}

// steadyFirstInput tempers the first seconds, in which one batch could pass for a spike, with
// the moments before watching began.
func (f *facts) steadyFirstInput(history []levels.Segment) {
	if len(f.past) > 0 && f.rates.Input.Known && f.now.since(f.past[len(f.past)-1].To) < shortWindow {
		f.rates.Input.Value = stats.Median([]float64{
			f.rates.Input.Value, levels.Recent(history, rateWindow), levels.Recent(history, slowWindow),
		})
	}
}

// bisect asks to halve the rebuilt Segments on either side of a change.
func (f *facts) bisect(change time.Duration) {
	for _, s := range f.past {
		if (s.From == change || s.To == change) && s.Length() > onsetPrecision {
			f.bisections = append(f.bisections, f.now.wallAt(s.From+s.Length()/2).Round(time.Second).UnixMilli())
		}
	}
}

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

// normalOnEarlierDays is the median input at this time of day. A daily peak or lull that comes a
// few minutes early or late is normal too, so the slots on either side may stand in.
func (f *facts) normalOnEarlierDays() (float64, bool) {
	reaches := f.reaches()
	if reaches == nil || f.settings.NoBackfill {
		return 0, false
	}
	var slots [3][]float64
	for daysAgo := 1; daysAgo <= earlierDays; daysAgo++ {
		edges := slotEdges(f.now, daysAgo)
		for i := range slots {
			from, hasFrom := f.totalAt(edges[i], reaches)
			if to, hasTo := f.totalAt(edges[i+1], reaches); hasFrom && hasTo && to >= from {
				slots[i] = append(slots[i], float64(to-from)/daySlot.Seconds())
			}
		}
	}
	if len(slots[1]) == 0 {
		return 0, false
	}
	normal, input := stats.Median(slots[1]), f.rates.Input.Value
	if input >= spikeRatio*normal || input < dropShare*normal {
		for _, slot := range slots {
			if rate := stats.Median(slot); len(slot) > 0 && math.Abs(rate-input) < math.Abs(normal-input)/2 {
				normal = rate
			}
		}
	}
	return normal, true
}

func (f *facts) inputEvents() []Event {
	var events []Event
	if onset, ok := f.rates.Onset.Get(); ok {
		events = append(events, Event{Time: onset, Kind: EventOnset,
			Text: say("input left its normal {}", perSecond(f.rates.Normal.Value))})
	}
	if spike, ok := f.endedSpike.Get(); ok {
		events = append(events,
			Event{Time: f.now.wallAt(spike.From), Kind: EventOnset, Text: say("input rose to {}", perSecond(spike.Rate))},
			Event{Time: f.now.wallAt(spike.To), Kind: EventOnset, Text: say("input fell back to normal")})
	}
	return events
}
