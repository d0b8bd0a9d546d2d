package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
)

// watch is the state kept for one watched subject.
type watch struct {
	subject Subject
	started moment
	// listed marks a line of the list. There it is the jobs that look for their groups, never the reverse.
	listed bool
	// statusOnly marks a line that nobody reads the cause of. It takes no thread dumps.
	statusOnly bool
	// readSince is when it was first read. A line's started is when it was last given a diagnosis.
	readSince time.Duration
	// rough settles for times behind that take fewer look-ups, as one line among many must.
	rough bool
	// grid is the times, in epoch milliseconds, at which past input is looked up.
	grid []int64

	// What the subject has turned out to be. See link.
	group      string
	jobName    string
	jobID      string
	jobMatched bool
	// matches is keyed by job id.
	matches map[string]matchScore
	topics  []string
	// unresolved are the job's topics, as Flink spells them, that Kafka does not show.
	unresolved []string
	missing    Text
	// searchFrom is when the search for the job's group began.
	searchFrom Opt[time.Duration]

	// passed holds, for a partition whose last few offsets may be transaction markers, their end.
	passed  map[partitionID]int64
	history history
	steps   stepHistory
	// cycle is that of input, if it comes in batches.
	cycle    Opt[levels.Cycle]
	baseline baseline
	// droppedFrom is the normal rate for as long as input stays far under it.
	droppedFrom Opt[float64]
	// keptUp is for how long the subject has been seen to keep up.
	keptUp     time.Duration
	latencies  []timedLatency
	scaling    scalingTrack
	creep      creepTrack
	backlog    backlogTrack
	sizing     sizingTrack
	lastMinute minuteTrack
	alerts     []alertTrack
	changes    changeLog

	verdict   held[Verdict]
	questions [4]held[Question]
	gauges    [4]trendTrack

	// facts and report are those of the last tick.
	facts  *facts
	report *Report
}

func newWatch(subject Subject, now moment) *watch {
	w := newListedWatch(subject, now)
	w.grid, w.listed = gridTimes(now), false
	return w
}

func newListedWatch(subject Subject, now moment) *watch {
	return &watch{subject: subject, started: now, readSince: now.elapsed, listed: true, group: subject.Group, passed: map[partitionID]int64{}}
}

func (w *watch) addWants(m *Model, wants *Wants, lookups *sharedRounds) {
	if w.group != "" {
		wants.Kafka.Groups = append(wants.Kafka.Groups, w.group)
	}
	w.addLinkWants(m, wants)
	w.addSinkWants(m, wants)
	w.addDiagnosisWants(m, wants, lookups)
}

func (w *watch) addDiagnosisWants(m *Model, wants *Wants, lookups *sharedRounds) {
	if f := w.facts; f != nil && f.bottleneck != nil && f.bottleneck.dumpOn != "" && m.flink.mayDump(f.bottleneck.dumpOn, m.now) {
		wants.Dumps = append(wants.Dumps, f.bottleneck.dumpOn)
	}
	if !w.listed || !lookups.full() {
		lookups.add(w.planLookups(m).rounds)
	}
}

// evaluate draws up the Report for this tick.
func (w *watch) evaluate(m *Model) {
	var room []partitionFacts
	if w.facts != nil {
		room = w.facts.room
	}
	f := w.gather(m, room)
	w.rough = w.listed && m.kafka.history.wide
	f.findUnplaced(w.rough)
	w.history.add(f)
	f.weighInput(w, m)
	f.warnOfDailyPeak()
	w.scaling.observe(f)

	report := w.figures(m, f, w.updateAlerts(f))
	w.judge(f, report)
	report.Plan = f.plan(report.Verdict)
	report.Sizing = w.size(f, report)
	report.Lag.Shape = w.history.shape(f)
	report.Notes = append(f.notes(), m.sinkReaders()...)
	report.Events = w.events(m, f)
	if !w.listed {
		report.History, report.Steps = w.history.points(f), w.steps.add(f)
	}
	w.facts, w.report = f, report
}

// figures is the part of a Report that needs no history.
func (w *watch) figures(m *Model, f *facts, alerts []Alert) *Report {
	report := &Report{
		Time: m.now.wall, Started: w.started.wall, Subject: w.subject, Group: w.group, SLO: f.settings.SLO,
		Missing: w.missing, Lag: f.lag, Rates: f.rates, Drain: f.drain, Job: f.job, Sources: m.sources(),
		Partitions: make([]Partition, len(f.partitions)), Alerts: alerts,
		Problems: append(m.problems(), f.problems()...),
	}
	for i, p := range f.partitions {
		report.Partitions[i] = p.Partition
	}
	if f.group != nil {
		report.GroupState = f.group.state()
	}
	return report
}

func (w *watch) events(m *Model, f *facts) []Event {
	changes := slices.Concat(w.changes, f.losses.changes)
	if f.group != nil {
		changes = append(changes, f.group.changes...)
	}
	if f.flink != nil {
		changes = append(changes, f.flink.changes...)
	}
	for _, t := range f.topics {
		changes = append(changes, t.changes...)
	}
	events := make([]Event, 0, len(changes)+2)
	for _, c := range changes {
		events = append(events, Event{Time: m.now.wallAt(c.at), Kind: c.kind, Text: c.text})
	}
	events = append(events, f.inputEvents()...)
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events
}
