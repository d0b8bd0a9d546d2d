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
	// wholePast says that none of them is missing. The last minutes alone would make a long spike seem normal.
	wholePast bool
	// pastAwaited says that they may yet show that input has dropped.
	pastAwaited bool
	// past is the history before watching began.
	past  []levels.Segment
	basis normalBasis
	// span is the history that a normal by level rests on.
	span           time.Duration
	spike, dropped bool
	// spikeIn is the facts of the one topic that has the spike, if the total does not show it.
	spikeIn *facts
	// endedSpike is a spike that is over, while records that it brought may still be unread.
	endedSpike Opt[levels.Spike]
	// inputBeforeLag is the input that the consumers kept up with before the present backlog, and
	// fastest the highest throughput measured during it.
	inputBeforeLag Opt[float64]
	fastest        float64
	// bisections are the times, in epoch milliseconds, that would place a change more exactly.
	bisections []int64
}

// weighInput sets the normal rate, and finds when input left it.
func (f *facts) weighInput(w *watch, m *Model) {
	// Later slots are asked for ahead of need, so only the first pass holds the diagnosis up.
	f.rebuilt = (w.facts != nil && w.facts.rebuilt) || w.planLookups(m).rebuilt
	f.wholePast = f.rebuilt && !f.settings.NoBackfill && ((w.facts != nil && w.facts.wholePast) || f.hasWholePast(w.grid))
	if f.wholePast {
		f.past = f.rebuiltSegments(w.history.begins(f.now))
	}
	f.pastAwaited = !f.rebuilt && f.watched < rateWindow
	if w.listed {
		f.pastAwaited = !f.rebuilt && w.baseline.inDoubt(f)
	}
	if len(f.past) == 0 && w.baseline.seen.Length() > 0 {
		f.past = []levels.Segment{w.baseline.seen}
	}
	history := slices.Concat(f.past, w.history.segments())
	w.cycle.Value, w.cycle.Known = levels.FindCycle(history, batchWindow)
	if !f.cycle.Known && f.listedFor-f.watched < rateWindow {
		f.steadyFirstInput(history)
	}
	f.findNormal(history, w.keptUp)
	// However long an outage of the producer lasts, it does not become the normal level.
	if was, ok := w.droppedFrom.Get(); ok && f.rates.Input.Value >= dropShare*was {
		w.droppedFrom = Opt[float64]{}
	} else if ok && f.basis == normalByLevel {
		f.rates.Normal.Value = max(f.rates.Normal.Value, was)
	}
	f.creeping = w.creep.observe(f, history)
	f.compareWithNormal(w, history)
	w.backlog.date(f, history)
}

func (f *facts) compareWithNormal(w *watch, history []levels.Segment) {

	input, normal := f.rates.Input.Value, f.rates.Normal.Value
	if !f.rates.Input.Known || !f.rates.Normal.Known {
		return
	}
	f.spike = differs(input, normal) && input >= spikeRatio*normal
	f.dropped = differs(input, normal) && input < dropShare*normal && f.lag.UnknownPartitions == 0 && !usualLull(history, normal)
	if f.dropped && !w.droppedFrom.Known {
		w.droppedFrom = Some(normal)
	}
	if !f.spike && len(f.topics) > 1 && f.basis != normalGiven {
		f.spikeIn = f.spikeInOneTopic(w.history.begins(f.now))
		if f.spikeIn != nil {
			f.spike, f.dropped = true, false
			return
		}
	}

	if middle := (input + normal) / 2; f.spike || f.dropped {
		start := levels.RunStart(history, func(s levels.Segment) bool { return (s.Rate > middle) == f.spike })
		if start > 0 && start < len(history) {
			f.rates.Onset = Some(f.now.wallAt(history[start].From))
			f.bisect(history[start].From)
		}
	} else if f.behind >= f.floor() {
		spike, ok := levels.LastSpike(history, normal, spikeRatio*normal)
		// It matters while a good part of the backlog could be its doing.
		// A burst of seconds, as when a producer was held up, is worth naming only if it broke the SLO.
		if ok && (spike.To-spike.From >= onsetPrecision || f.overSLO()) && spike.Excess >= float64(f.lag.Records.Value)/2 && f.now.since(spike.To) < f.behind+6*time.Hour {
			f.endedSpike = Some(spike)
			f.bisect(spike.From)
			f.bisect(spike.To)
		}
	}
}

// differs allows for counts varying by about their square root: a trickle must change by more than a torrent.
func differs(input, normal float64) bool {
	seconds := rateWindow.Seconds()
	return math.Abs(input-normal)*seconds >= 20+4*math.Sqrt(normal*seconds)
}

// usualLull says that input has paused about this long before, lately, as between batches.
func usualLull(history []levels.Segment, normal float64) bool {
	var lulls []time.Duration
	var lull time.Duration
	for _, s := range history {
		if s.Rate < dropShare*normal {
			lull += s.Length()
		} else if lull > 0 {
			if history[len(history)-1].To-s.From < time.Hour {
				lulls = append(lulls, lull)
			}
			lull = 0
		}
	}
	return len(lulls) >= 2 && lull < 3*slices.Max(lulls)
}

// spikeInOneTopic weighs each topic that lags by itself: a small one's spike is lost in the total.
func (f *facts) spikeInOneTopic(watchedFrom time.Duration) *facts {
	for i, t := range f.topics {
		partitions := matching(f.byTopic[i], func(p *partitionFacts) bool { return p.State == PartitionLive })
		if !slices.ContainsFunc(partitions, func(p *partitionFacts) bool { return p.lagging }) {
			continue
		}
		alone := &facts{now: f.now, settings: f.settings, topics: []*topic{t}, inputFacts: inputFacts{rebuilt: f.rebuilt}}
		alone.rates.Input = sumFlow(partitions).input
		if f.wholePast {
			alone.findNormal(alone.rebuiltSegments(watchedFrom), 0)
		}
		if input, normal := alone.rates.Input.Value, alone.rates.Normal; normal.Known && differs(input, normal.Value) && input >= spikeRatio*normal.Value {
			return alone
		}
	}
	return nil
}

// steadyFirstInput tempers the first seconds, in which one batch could pass for a spike, with
// the moments before watching began.
func (f *facts) steadyFirstInput(history []levels.Segment) {
	if levels.Length(f.past) >= slowWindow && f.rates.Input.Known && f.now.since(f.past[len(f.past)-1].To) < shortWindow {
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
