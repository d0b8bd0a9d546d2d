package model

import (
	"slices"
	"time"
)

// clockJump is how far the two clocks may part between Samples. Beyond it the machine slept or its
// clock was set. The two look alike, so no rate may be measured across either.
const clockJump = 5 * time.Second

// advance drops what was measured before a jump. It keeps what is not read again soon, and what was
// concluded: alerts go on, unchecked, until they can be judged again.
func (m *Model) advance(now moment) {
	jump := now.wall.Sub(m.now.wallAt(now.elapsed))
	if !m.now.wall.IsZero() && jump.Abs() > clockJump {
		m.jumpedAt = Some(now.elapsed)
		m.kafka.resume(jump)
		m.flink.resume()
		for _, ledger := range m.losses {
			ledger.changes.shift(jump)
		}
		for _, w := range m.watches {
			w.resume(now, jump)
		}
		if m.fleet != nil {
			afresh := newFleet(now, m.fleet.diagnose)
			m.fleet.grid, m.fleet.levelTimes = afresh.grid, afresh.levelTimes
			for _, l := range m.fleet.lines {
				l.trend, l.measuredAt = trendTrack{}, Opt[time.Duration]{}
				l.resume(now, jump)
			}
		}
	}
	m.now = now
}

// withoutLate leaves out the positions of a poll that was under way at a jump. They may be hours
// old, although the elapsed clock says that they are new.
func (m *Model) withoutLate(sample Sample) Sample {
	if at, jumped := m.jumpedAt.Get(); jumped {
		sample.Commits = without(sample.Commits, func(read Commits) bool { return read.At <= at })
		sample.Offsets = without(sample.Offsets, func(read LogOffsets) bool { return read.At <= at })
		sample.Jobs = without(sample.Jobs, func(read JobReading) bool { return read.At <= at })
	}
	return sample
}

// without does not change its argument, which a recorder may be reading.
func without[T Commits | LogOffsets | JobReading](readings []T, late func(T) bool) []T {
	if !slices.ContainsFunc(readings, late) {
		return readings
	}
	return slices.DeleteFunc(slices.Clone(readings), late)
}

func (k *kafkaCluster) resume(jump time.Duration) {
	k.contact, k.listedAt = freshness{}, Opt[time.Duration]{}
	for _, t := range k.topics {
		t.logs, t.past = nil, topicPast{}
		t.changes.shift(jump)
	}
	for _, g := range k.groups {
		g.freshness, g.jumped, g.rota = freshness{}, true, rota{}
		g.changes.shift(jump)
	}
}

func (f *flinkCluster) resume() {
	f.freshness, f.workers = freshness{}, map[string]*worker{}
	for id, was := range f.jobs {
		f.jobs[id] = newJob(id)
		f.jobs[id].exceptions = was.exceptions
	}
}

func (w *watch) resume(now moment, jump time.Duration) {
	was := *w
	if *w = *newListedWatch(was.subject, now); was.grid != nil {
		w.grid = gridTimes(now)
	}
	w.listed, w.group, w.jobName, w.jobID, w.jobMatched = was.listed, was.group, was.jobName, was.jobID, was.jobMatched
	w.alerts, w.backlog, w.changes = was.alerts, was.backlog, was.changes
	w.sizing, w.scaling = was.sizing, was.scaling // A cooldown goes on, and a futile step stays futile.
	w.scaling.measuredFrom = now.elapsed + rateWindow
	w.sizing.calmSince = Opt[time.Duration]{}
	w.backlog.noticed.Value -= jump
	w.backlog.began.Value -= jump
	w.backlog.peakAt -= jump
	for i := range w.alerts {
		track := &w.alerts[i]
		track.peakAt, track.gone, track.checkedAt = track.peakAt-jump, 0, Opt[time.Duration]{}
	}
	w.changes.shift(jump)
	w.changes.add(now.elapsed, EventClock, say("the clock jumped by {}, or the machine slept; rates are measured afresh", lasting(jump.Abs())))
}

// shift keeps each change at its time of day.
func (c changeLog) shift(jump time.Duration) {
	for i := range c {
		c[i].at -= jump
	}
}
