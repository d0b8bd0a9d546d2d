package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
)

// The windows over which rates are measured. A trend must show in the first two, and the third
// finds one that is too slow for them.
const (
	shortWindow = 10 * time.Second
	rateWindow  = 20 * time.Second
	slowWindow  = 2 * time.Minute
)

// facts is everything measured about one subject at one tick. The rules read nothing else.
type facts struct {
	now      moment
	settings Settings
	// watched is for how long the subject has been diagnosed, and listedFor how long it has been read.
	watched, listedFor time.Duration

	kafka   *kafkaCluster
	topics  []*topic
	group   *group // Nil if there is none.
	cadence cadence
	// rest is the time that a fleet leaves between readings of this subject, and 0 if it leaves none.
	rest time.Duration
	// partitions has them all, and live those that count towards totals.
	partitions, live []*partitionFacts
	owners           []*ownerFacts
	// byTopic is the partitions of each of topics.
	byTopic [][]*partitionFacts
	// room is where the partitions are stored. The next facts of the subject take it over.
	room []partitionFacts
	// unplaced are the oldest unread records that look-ups could place more exactly.
	unplaced []unreadRecord

	flink *job // Nil if there is none.
	job   *Job
	// loaded says that every operator's load is known, and awaited that it should be soon.
	loaded, awaited bool
	bottleneck      *bottleneck // Nil while no operator is saturated.
	// flinkAlone says that lag is the source's own count, since Kafka gives none.
	flinkAlone bool
	// pendingFrozen says that the source is too blocked to keep that count.
	pendingFrozen bool
	// unlinked says that Flink was given, and none of otherJobs, which it runs, is this group's.
	unlinked  bool
	otherJobs []JobEntry
	// endedJobs is the subject's job if that has ended, or else those that may have been, the latest first.
	endedJobs      []JobEntry
	watermarkStuck time.Duration

	lag   Lag
	rates Rates
	drain Drain
	trend trend
	// trendBrief says that a level trend may yet turn out to be a slow rise.
	trendBrief bool
	// deadline is when the drain target falls due.
	deadline   time.Duration
	lastMinute meanRates
	// behind is how far behind the subject is for certain: Lag.Behind, or what stands in for it.
	behind time.Duration
	// judged says that it is no further behind than that.
	judged bool
	// paceAssumed says that this holds only if the group commits as seldom as is assumed. If judged,
	// it is on the same side of the SLO either way.
	paceAssumed bool
	// interrupted says that the group is rebalancing, or has only just done so.
	interrupted bool
	// losing says that unread records are being deleted.
	losing bool
	losses *lossLedger // Nil in a snapshot.
	// wasBehind says that the subject had a backlog at the last tick.
	wasBehind bool
	// unreadSource says which of the sources that were named cannot be read.
	unreadSource Text

	inputFacts
	// cycle is set while some partition's input is given as its mean over batches.
	cycle Opt[levels.Cycle]
	// creeping says what has been rising steadily.
	creeping []Text
	// kneeAt is when lag that had been steady began to matter.
	kneeAt Opt[time.Duration]
	// futileScaling is a scale-up that was seen to add no throughput.
	futileScaling Opt[scaleUp]
	// cause is that of the verdict so far.
	cause Cause
	// absorbed is the furthest that the subject has lately fallen behind, more than once, and recovered.
	absorbed time.Duration
}

// trend is which way lag is going.
type trend uint8

const (
	trendUnknown trend = iota // Too early to say, or turning.
	trendLevel
	trendGrowing
	trendClosing
)

// floor is the time behind below which lag does not matter, whichever way it goes.
func (f *facts) floor() time.Duration {
	return min(max(f.settings.SLO/10, 2*time.Second), 30*time.Second, f.settings.SLO)
}

// poll is the time between two readings.
func (f *facts) poll() time.Duration { return max(f.settings.Interval, f.rest) }

// current allows for a rest, but not for a reading that failed at its end.
func (f *facts) current(reading freshness) bool {
	if reading.failure != nil {
		return reading.current(f.now, f.settings.Interval)
	}
	return reading.current(moment{elapsed: f.now.elapsed - f.rest}, f.settings.Interval)
}

func (f *facts) overSLO() bool { return f.behind > f.settings.SLO }

// caughtUp says that the subject is shown to be too little behind to matter.
func (f *facts) caughtUp() bool { return f.judged && !f.paceAssumed && f.behind < f.floor() }

// lagMatters says that the subject is over its SLO, or on its way there.
func (f *facts) lagMatters() bool {
	return f.overSLO() || (f.behind >= max(f.floor(), f.absorbed+f.absorbed/2) && f.trend == trendGrowing)
}

// notKeepingUp says that lag matters and is not being worked off.
func (f *facts) notKeepingUp() bool {
	return f.lagMatters() && (f.trend == trendGrowing || f.trend == trendLevel)
}

// gather overwrites room, which the facts before have no more use for.
func (w *watch) gather(m *Model, room []partitionFacts) *facts {
	m.recall(w)
	f := &facts{
		now: m.now, settings: m.settings.of(w.group, w.jobName), watched: m.now.since(w.started.elapsed),
		kafka: m.kafka, group: m.kafka.groups[w.group], flink: m.flink.jobs[w.jobID], room: room,
	}
	f.cause, f.absorbed = w.verdict.value.Cause, absorbedPeak(w.history.since(m.now.elapsed-shapeWindow), f.settings.SLO)
	f.listedFor = m.now.since(w.readSince)
	f.settings.NoThreadDumps = f.settings.NoThreadDumps || w.statusOnly
	f.losses, f.wasBehind = m.lossesOf(w), w.backlog.noticed.Known
	f.readJob(w, m)
	if f.group != nil {
		f.rest = f.group.rest
		f.cadence = f.group.cadence(f.flink.checkpointInterval(), f.poll())
		if f.flink.halted() || f.endedJobs != nil {
			f.cadence.every, f.cadence.learned = 0, true // No commit is on its way.
		}
	}
	for _, name := range w.topics {
		if t := m.kafka.topics[name]; t != nil {
			f.topics = append(f.topics, t)
		}
	}
	for _, spelling := range w.unresolved {
		f.topics = append(f.topics, newTopic(spelling))
	}
	f.readPartitions(w.passed)
	if cycle, ok := w.cycle.Get(); ok {
		f.evenOutBatches(cycle)
	}
	f.interrupted = f.justRebalanced()
	f.total()
	if len(f.live) == 0 && f.job != nil && !f.job.Stale {
		f.totalFromFlink()
	}
	if f.interrupted || f.mayBeStuck() {
		f.trend = trendUnknown
	}
	if b := f.bottleneck; b != nil && !f.pendingFrozen && (f.behind < f.floor()/2 || f.trend == trendClosing) {
		b.dumpOn, b.dumping, b.noDumps = "", false, nil // A job that keeps up, or catches up, is left alone.
	}
	f.losses.observe(f)
	f.unreadSource = m.unreadSource(w, f)
	f.rates.Capacity = f.capacity()
	w.backlog.observe(f)
	f.drain.Awaits = f.awaits()
	f.drain.Done = f.drain.Awaits == nil
	f.lastMinute = w.lastMinute.observe(f)
	if f.caughtUp() && w.facts != nil {
		w.keptUp += min(f.now.since(w.facts.now.elapsed), 3*f.settings.Interval)
	}
	return f
}

// justRebalanced says that the rates still span a rebalance, and so say nothing about the readers.
func (f *facts) justRebalanced() bool {
	if f.group == nil {
		return false
	}
	return f.group.rebalancingSince.Known || (f.group.rebalancedAt.Known && f.now.since(f.group.rebalancedAt.Value) < rateWindow)
}

// mayBeStuck holds a first verdict back while a partition has stood through a commit, and is about
// to be overdue.
func (f *facts) mayBeStuck() bool {
	if f.watched >= linkGrace || (f.cause != "" && f.cause != CauseUnknown) {
		return false
	}
	noTurns := f.takesNoTurns()
	return slices.ContainsFunc(f.live, func(p *partitionFacts) bool {
		return p.lagging && !p.fromFlink && p.Processing == Some(0.0) && (!p.overdue || (noTurns && !p.longOverdue()))
	})
}

// capacity is the rate while saturated, or else the rate at which the busiest subtask would be.
func (f *facts) capacity() Opt[float64] {
	// Below this share, busy time is mostly overhead and scales to nonsense.
	const measurable = 0.1
	processing, known := f.rates.Processing.Get()
	switch {
	case !known || processing == 0:
	case f.bottleneck != nil, f.job == nil && f.lagMatters() && f.trend != trendUnknown && f.skewedLag() == nil:
		return Some(processing)
	case f.loaded && f.busiest() >= measurable:
		return Some(processing / f.busiest())
	}
	return Opt[float64]{}
}
