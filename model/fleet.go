package model

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/kafkastate"
	"github.com/whylag/whylag/model/internal/maputil"
	"github.com/whylag/whylag/model/internal/measure"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// fleet is the little that is kept about every group and job while they are listed.
type fleet struct {
	// diagnose is Focus.Diagnose.
	diagnose int
	// Jobs are keyed by name, or by id where that is shared. lines has them all, the worst first.
	groups, jobs map[string]*line
	lines        []*line
	// grid is the times, in epoch milliseconds, between which each time behind is first looked for.
	grid []int64
	// levelTimes are those between which each topic's highest input is looked for, from new to old.
	levelTimes []int64
	// claimed has the groups that are listed with a job, and handedOver the ids of the ended jobs whose
	// groups have lines of their own again.
	claimed, handedOver map[string]bool
	// visible is Focus.Visible.
	visible []string
	// partitions is the sum over the lines, as of the last tick.
	partitions int
	// buffers are shared by the lines.
	buffers buffers
}

// line is one line of the list. Unless it is diagnosed, its watch keeps no history.
type line struct {
	*watch
	diagnosed bool
	// onTurn says that it is diagnosed only until another line wants a turn, and wantsTurn that it does.
	onTurn, wantsTurn bool
	causeTurn         causeTurn
	summary           report.Summary
	// optedIn says that it is autoscaled. It is then always diagnosed and takes no place, since a person's
	// change of its size must not go unseen.
	optedIn bool
	// fellBehind says that it has needed look-ups. Those need the topics' configs, which are read only
	// for topics that are asked for by name.
	fellBehind bool
	// undated are its oldest unread records that look-ups could date more exactly.
	undated    []kafkastate.UnreadRecord
	partitions int
	// measuredAt is the last tick at which it had facts, and troubledAt the last at which they were not calm.
	measuredAt, troubledAt opt.Opt[time.Duration]
	// topicsRead says that its topics' configs and highest input are known.
	topicsRead bool
	// farBehind says that it is over its SLO by more than two slow polls could hide.
	farBehind bool
	// wantsNothing says that it is at rest, and wanted no look-ups when it was measured.
	wantsNothing bool
	// keepsUpWithin is the age that its uncommitted records may have, for it to rest a second time. It is 0 if it may not.
	keepsUpWithin time.Duration
	// changedAt is the last tick at which its status or cause changed.
	changedAt time.Duration
	// liveAt is when its job last ran, and ListedAt when a broker last listed its group.
	liveAt, listedAt time.Duration
}

func newFleet(now clock.Moment, diagnose int) *fleet {
	f := &fleet{diagnose: diagnose, groups: map[string]*line{}, handedOver: map[string]bool{}}
	for age := time.Minute; age <= clock.Day; age *= 6 {
		f.grid = append(f.grid, now.Wall.Truncate(time.Second).Add(-age).UnixMilli())
	}
	f.levelTimes = append(slices.Clone(f.grid[1:]), now.Wall.Truncate(time.Second).Add(-clock.EarlierDays*clock.Day).UnixMilli())
	return f
}

// summarise measures every subject. A job and the group that it commits for make one line.
func (fl *fleet) summarise(m *Model, overview *report.Overview) {
	jobs, groups, claimed := map[string]*line{}, make(map[string]*line, len(fl.groups)), map[string]bool{}
	fl.lines, fl.claimed = fl.lines[:0], claimed
	measure := func(from, to map[string]*line, key string, subject sample.Subject) *line {
		to[key] = from[key]
		if to[key] == nil {
			to[key] = &line{watch: newListedWatch(subject, m.now)}
		}
		fl.measure(m, to[key])
		fl.lines = append(fl.lines, to[key])
		return to[key]
	}
	live := m.flink.Live()
	slices.SortFunc(live, func(a, b sample.JobEntry) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	for i, e := range live {
		name := e.Name
		if (i > 0 && live[i-1].Name == name) || (i+1 < len(live) && live[i+1].Name == name) {
			name = e.ID
		}
		l := measure(fl.jobs, jobs, name, sample.Subject{Job: name})
		l.summary.State, claimed[l.group] = e.State, l.group != ""
	}
	// A job that is being deployed again keeps its line, and with it its alerts.
	for _, name := range maputil.SortedKeys(fl.jobs) {
		switch l := fl.jobs[name]; {
		case jobs[name] != nil:
		case !claimed[l.group] && m.now.Since(l.liveAt) < redeployLimit:
			measure(fl.jobs, jobs, name, l.subject)
			claimed[l.group] = l.group != ""
		case l.group != "" || l.liveAt > l.readSince:
			fl.handedOver[l.jobID] = true
		}
	}
	fl.listEnded(m, jobs, func(name string) { measure(fl.jobs, jobs, name, sample.Subject{Job: name}) })
	for _, name := range fl.groupNames(m) {
		if !claimed[name] {
			fl.inherit(name, m.now)
			measure(fl.groups, groups, name, sample.Subject{Group: name})
		}
	}
	fl.jobs, fl.groups, fl.partitions = jobs, groups, 0
	for _, l := range fl.lines {
		fl.partitions += l.partitions
	}

	slices.SortStableFunc(fl.lines, func(a, b *line) int { return worstFirst(a.summary, b.summary) })
	overview.Subjects = slices.Grow(overview.Subjects, len(fl.lines))
	for i, l := range fl.lines {
		// At first no time behind is known, and most will be by the next commit.
		const lookedUpAtOnce = 50
		watched := l.measuredAt.Value - l.started.Elapsed
		if !l.summary.Behind.Known && l.summary.Lag.Value > 0 && (i < lookedUpAtOnce || watched >= clock.ShortWindow) {
			l.fellBehind = true
		}
		overview.Subjects = append(overview.Subjects, l.summary)
		if fl.diagnose > 0 {
			overview.Reports = append(overview.Reports, l.report)
		} else if l.report != nil && l.diagnosed && l.report.Verdict.Cause == l.summary.Cause {
			overview.Diagnosed = append(overview.Diagnosed, l.report)
		}
	}
	slices.SortStableFunc(overview.Subjects, worstFirst)
	if fl.diagnose > 0 {
		fl.chooseDiagnosed(m.now)
	} else {
		fl.chooseForCause(m)
	}
	fl.giveTurns(m.now)
	fl.schedulePolls(m)
}

// listEnded lists the jobs that were found cancelled or failed, for as long as Flink does.
func (fl *fleet) listEnded(m *Model, jobs map[string]*line, list func(name string)) {
	maps.DeleteFunc(fl.handedOver, func(id string, _ bool) bool {
		return !slices.ContainsFunc(m.flink.Entries, func(e sample.JobEntry) bool { return e.ID == id })
	})
	for _, e := range m.flink.Ended() {
		if jobs[e.Name] == nil && e.State != "FINISHED" && !fl.handedOver[e.ID] {
			list(e.Name)
		}
	}
}

// GroupNames keeps a group that has left the brokers' lists for a while: its coordinator may be moving.
func (fl *fleet) groupNames(m *Model) []string {
	const grace = 45 * time.Second
	names := m.kafka.GroupNames()
	partial := m.kafka.AnyBrokerFails()
	listed := len(names)
	for name, l := range fl.groups {
		if _, found := slices.BinarySearch(names[:listed], name); found || partial {
			l.listedAt = m.now.Elapsed
		}
		if m.now.Since(l.listedAt) < grace {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inherit starts a group's line with the alerts and incidents of the job that it was listed with.
func (fl *fleet) inherit(group string, now clock.Moment) {
	if fl.groups[group] != nil {
		return
	}
	line := &line{watch: newListedWatch(sample.Subject{Group: group}, now), listedAt: now.Elapsed}
	for _, name := range maputil.SortedKeys(fl.jobs) {
		if l := fl.jobs[name]; l.group == group {
			line.measurer, line.judge, line.sizer = l.measurer.Successor(), l.judge.Successor(), l.sizer
			line.timeline = l.timeline
		}
	}
	fl.groups[group] = line
}

// redeployLimit is how long a job may be gone before its group is listed without it.
const redeployLimit = 15 * time.Minute

// measure leaves the line of a slowly polled group as it is between readings: a newer log end would make its commits seem behind.
func (fl *fleet) measure(m *Model, l *line) {
	g := m.kafka.Groups[l.group]
	if g != nil && l.rests(m, g) {
		l.summary.Age = m.now.Since(l.measuredAt.Value)
		return
	}
	if g != nil && !g.NeedsMeasuring(m.now, m.settings.Interval) && l.measuredAt.Known && l.subject.Job == "" {
		l.summary.State, l.summary.Members, l.summary.Age = g.State(), g.Members(), m.now.Since(g.ReadAt.Value)
		return
	}
	l.link(m)
	l.topicsRead = m.kafka.FindHighestInput(l.topics, fl.levelTimes, m.now)
	l.optedIn = fl.diagnose > 0 && l.autoscaled(m.settings.For(l.group, l.jobName))
	if l.optedIn {
		l.startDiagnosing(m.now)
		l.onTurn = false
	}
	l.statusOnly = fl.diagnose == 0 && !l.causeTurn.taken || !l.diagnosed
	var result outcome
	switch {
	case l.diagnosed:
		result = l.tick(m, toDiagnosis, &fl.buffers)
	case fl.diagnose > 0:
		result = l.tick(m, toFigures, &fl.buffers)
		l.timeline.incidents.Follow(result.report, result.facts.Poll(), nil)
	default:
		result = l.tick(m, toStatus, &fl.buffers)
	}
	f := result.facts.Facts
	l.report = result.report
	l.wantsTurn = f.WantsDiagnosis
	l.undated = l.open.Undated
	if !l.diagnosed {
		l.undated = m.kafka.Undated(&f.Evidence, true)
	}
	before := l.summary
	l.sumUp(f, result.status)
	l.nameCause(m, result)
	if l.summary.Status != before.Status || l.summary.Cause != before.Cause {
		l.changedAt = m.now.Elapsed
	}
	fl.planRest(l, f)
	l.wantsNothing = l.rest > 0 && l.diagnosed && len(m.kafka.PlanLookups(l.inKafka(), l.open, m.now).Rounds) == 0
}

func (l *line) sumUp(f *measure.Facts, status report.Status) {
	l.measuredAt, l.partitions = opt.Some(f.Now.Elapsed), len(f.Partitions)
	if f.Job == nil && l.liveAt == 0 || f.Job != nil && !f.Job.Ended {
		l.liveAt = f.Now.Elapsed
	}
	s := l.row(f, status)
	if !f.BehindKnown || status == report.StatusWarn || status == report.StatusCritical || max(f.Behind, s.Behind.Value) >= f.Tolerance() {
		l.troubledAt = opt.Some(f.Now.Elapsed)
	}
	l.farBehind = f.Behind > f.Settings.SLO+2*kafkastate.SlowInterval
	l.summary = s
}

// row is the subject's line of a list, but for its cause.
func (w *watch) row(f *measure.Facts, status report.Status) report.Summary {
	s := summaryOf(f, w.listedAs())
	s.Behind = f.Lag.Behind
	s.BehindAtLeast = f.Lag.BehindAtLeast
	s.Wait = f.Lag.Wait
	s.Drain = f.Drain
	w.trend.Holds = f.SlowInterval + f.SlowInterval/2
	s.LagTrend = w.trend.Add(opt.Maybe(float64(f.Lag.Records.Value), f.Lag.Records.Known), f.Now.Elapsed)
	s.Status = status
	s.Places = w.footprint.Places()
	s.Growth = opt.Maybe(f.Lag.Growth.Value, f.Trend != measure.TrendUnknown)
	if f.Trend == measure.TrendLevel {
		s.Growth.Value = 0
	}
	if f.Job != nil {
		s.State = f.Job.State
	}
	return s
}

// worstFirst puts what is known to be in trouble before what may be, and then goes by time and by lag.
// Those that have caught up tie, or they would change places at every commit.
func worstFirst(a, b report.Summary) int {
	caughtUp := func(s report.Summary) bool {
		return s.Status == report.StatusOK && s.Drain.State == report.DrainCaughtUp
	}
	rank := func(s report.Summary) int {
		if caughtUp(s) {
			return -1
		}
		return [...]int{report.StatusCritical: 3, report.StatusWarn: 2, report.StatusUnknown: 1, report.StatusOK: 0}[s.Status]
	}
	if caughtUp(a) && caughtUp(b) {
		return 0
	}
	behind := func(s report.Summary) time.Duration { return s.Behind.Or(max(s.BehindAtLeast.Value, s.Wait.Value)) }
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(behind(b), behind(a)), cmp.Compare(b.Lag.Or(-1), a.Lag.Or(-1)))
}

// withHistory are the watches that need past log ends: for a diagnosis, or as they were when Flink sampled.
func (fl *fleet) withHistory() []*watch {
	var watches []*watch
	for _, l := range fl.lines {
		if l.diagnosed || l.subject.Job != "" {
			watches = append(watches, l.watch)
		}
	}
	return watches
}
