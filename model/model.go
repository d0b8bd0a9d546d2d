package model

import (
	"slices"
	"time"
)

// Model holds what the Samples so far have shown. It is not safe for concurrent use, but the
// Reports and Overviews that it gives out are.
type Model struct {
	settings Settings
	now      moment
	// jumpedAt is when the clocks were last seen to part.
	jumpedAt Opt[time.Duration]

	kafka   *kafkaCluster
	flink   *flinkCluster
	watches []*watch
	fleet   *fleet // Nil unless the Focus asks for it.

	// losses is keyed by group, or by job while its group is not known.
	losses map[Subject]*lossLedger
	// recalled is nil unless a Sample has brought a Memory.
	recalled *recalled

	overview         *Overview
	recordingFailure *Failure
}

// New returns a Model that has seen nothing.
func New() *Model {
	return &Model{settings: Settings{}.withDefaults(), kafka: newKafkaCluster(), flink: newFlinkCluster(), losses: map[Subject]*lossLedger{}}
}

// Apply takes in a Sample. The Model keeps parts of it, so the caller must not change it afterwards.
func (m *Model) Apply(sample Sample) {
	m.advance(moment{wall: sample.Wall, elapsed: sample.Elapsed})
	if sample.Settings != nil {
		m.settings = sample.Settings.withDefaults()
	}
	if sample.Focus != nil {
		m.refocus(*sample.Focus)
	}
	if sample.Memory != nil {
		m.recalled = newRecalled(*sample.Memory, m.now)
	}
	if sample.RecordingFailure != nil {
		m.recordingFailure = sample.RecordingFailure
	}
	sample = m.withoutLate(sample)
	m.kafka.apply(sample, m.now, m.settings.Interval)
	m.flink.apply(sample, m.now)
	for _, w := range m.watches {
		w.link(m)
	}
	if sample.Tick {
		m.tick()
	}
}

func (m *Model) refocus(focus Focus) {
	watches := make([]*watch, len(focus.Watched))
	for i, subject := range focus.Watched {
		if watches[i] = m.watch(subject); watches[i] == nil {
			watches[i] = newWatch(subject, m.now)
		}
	}
	m.watches = watches
	if !focus.Fleet {
		m.fleet = nil
		for _, g := range m.kafka.groups {
			g.setRests(false)
		}
	} else if m.fleet == nil || m.fleet.diagnose != focus.Diagnose {
		m.fleet = newFleet(m.now, focus.Diagnose)
	}
	if m.fleet != nil {
		m.fleet.visible = focus.Visible
	}
}

func (m *Model) watch(subject Subject) *watch {
	if i := slices.IndexFunc(m.watches, func(w *watch) bool { return w.subject == subject }); i >= 0 {
		return m.watches[i]
	}
	return nil
}

func (m *Model) tick() {
	m.overview = &Overview{Time: m.now.wall, SLO: m.settings.SLO, Sources: m.sources(), Problems: m.problems()}
	if m.kafka.forbidden = m.forbiddenGroups(); m.kafka.forbidden != nil && m.fleet != nil {
		m.overview.Problems = append(m.overview.Problems, m.kafka.forbidden)
	}
	for _, w := range m.watches {
		w.evaluate(m)
		m.overview.Reports = append(m.overview.Reports, w.report)
	}
	watches := m.watches
	if m.fleet != nil {
		m.fleet.summarise(m, m.overview)
		watches = append(m.fleet.withHistory(), watches...)
	}
	m.kafka.keepHistoryFor(watches, m.now)
	m.overview.Memory = m.remember()
}

// Report is the Report on a watched subject as of the last tick, or nil if there is none yet.
func (m *Model) Report(subject Subject) *Report {
	if w := m.watch(subject); w != nil {
		return w.report
	}
	return nil
}

// Overview is the Overview as of the last tick, or nil before the first.
func (m *Model) Overview() *Overview { return m.overview }

// Wants says what to read next. It changes nothing, so a Want stays until it is answered.
func (m *Model) Wants() Wants {
	var wants Wants
	var lookups sharedRounds
	for _, w := range m.watches {
		w.addWants(m, &wants, &lookups)
	}
	if m.fleet != nil {
		m.fleet.addWants(m, &wants, &lookups)
	}
	wants.Lookups = lookups.rounds
	for _, names := range []*[]string{&wants.Kafka.Groups, &wants.Kafka.Topics, &wants.Jobs, &wants.Dumps} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return wants
}

// moment is one instant on both clocks, which converts between them.
type moment struct {
	wall    time.Time
	elapsed time.Duration
}

func (n moment) wallAt(at time.Duration) time.Time { return n.wall.Add(at - n.elapsed) }
func (n moment) millisAt(at time.Duration) int64   { return n.wallAt(at).UnixMilli() }
func (n moment) since(at time.Duration) time.Duration {
	return max(n.elapsed-at, 0)
}

func (n moment) elapsedAt(epochMillis int64) time.Duration {
	return n.elapsed + millis(epochMillis-n.wall.UnixMilli())
}

// millis converts a count of milliseconds, capped at a century so that a wild timestamp cannot overflow.
func millis(n int64) time.Duration {
	return time.Duration(min(max(n, -century.Milliseconds()), century.Milliseconds())) * time.Millisecond
}

// freshness is when something that is polled was last read, and what has failed since.
type freshness struct {
	readAt  Opt[time.Duration]
	failure *Failure
}

func (f *freshness) record(at time.Duration, failure *Failure) {
	if f.failure = failure; failure == nil {
		f.readAt = Some(max(at, f.readAt.Value))
	}
}

// current forgives one failed poll, and a longer silence from a cluster that is only slow.
func (f freshness) current(now moment, interval time.Duration) bool {
	limit := max(10*time.Second, 3*interval)
	if f.failure != nil {
		limit = 2*interval + interval/2
	}
	return f.readAt.Known && now.since(f.readAt.Value) <= limit
}
