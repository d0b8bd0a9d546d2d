package model

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// fleet is the little that is kept about every group and job while they are listed.
type fleet struct {
	// diagnose is Focus.Diagnose.
	diagnose int
	// Jobs are keyed by name, or by id where that is shared. lines has them all, the worst first.
	groups, jobs map[string]*listed
	lines        []*listed
	// grid is the times, in epoch milliseconds, between which each time behind is first placed.
	grid []int64
	// levelTimes are those between which each topic's highest input is looked for, from new to old.
	levelTimes []int64
	// claimed has the groups that are listed with a job, and handedOver the ids of the ended jobs whose
	// groups have lines of their own again.
	claimed, handedOver map[string]bool
	// visible is Focus.Visible.
	visible []string
	// room is shared by the lines that keep no facts.
	room []partitionFacts
}

// listed is one line of the list. Unless it is diagnosed, its watch keeps no history.
type listed struct {
	*watch
	trend     trendTrack
	diagnosed bool
	// onTurn says that it is diagnosed only until another line wants a turn, and wantsTurn that it does.
	onTurn, wantsTurn bool
	summary           Summary
	// fellBehind says that it has needed look-ups. Those need the topics' configs, which are read only
	// for topics that are asked for by name.
	fellBehind bool
	// unplaced is from its last facts, which are kept only if it is diagnosed.
	unplaced   []unreadRecord
	partitions int
	// measuredAt is the last tick at which it had facts, and pressedAt the last at which they were not calm.
	measuredAt, pressedAt Opt[time.Duration]
	// liveAt is when its job last ran, and listedAt when a broker last listed its group.
	liveAt, listedAt time.Duration
}

func newFleet(now moment, diagnose int) *fleet {
	f := &fleet{diagnose: diagnose, groups: map[string]*listed{}, handedOver: map[string]bool{}}
	for age := time.Minute; age <= day; age *= 6 {
		f.grid = append(f.grid, now.wall.Truncate(time.Second).Add(-age).UnixMilli())
	}
	f.levelTimes = append(slices.Clone(f.grid[1:]), now.wall.Truncate(time.Second).Add(-earlierDays*day).UnixMilli())
	return f
}

// summarise measures every subject. A job and the group that it commits for make one line.
func (fl *fleet) summarise(m *Model, overview *Overview) {
	jobs, groups, claimed := map[string]*listed{}, make(map[string]*listed, len(fl.groups)), map[string]bool{}
	fl.lines, fl.claimed = fl.lines[:0], claimed
	measure := func(from, to map[string]*listed, key string, subject Subject) *listed {
		if to[key] = from[key]; to[key] == nil {
			to[key] = &listed{watch: newListedWatch(subject, m.now)}
		}
		fl.measure(m, to[key])
		fl.lines = append(fl.lines, to[key])
		return to[key]
	}
	live := m.flink.live()
	slices.SortFunc(live, func(a, b JobEntry) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	for i, e := range live {
		name := e.Name
		if (i > 0 && live[i-1].Name == name) || (i+1 < len(live) && live[i+1].Name == name) {
			name = e.ID
		}
		l := measure(fl.jobs, jobs, name, Subject{Job: name})
		l.summary.State, claimed[l.group] = e.State, l.group != ""
	}
	// A job that is being deployed again keeps its line, and with it its alerts.
	for _, name := range sortedKeys(fl.jobs) {
		switch l := fl.jobs[name]; {
		case jobs[name] != nil:
		case !claimed[l.group] && m.now.since(l.liveAt) < redeployLimit:
			measure(fl.jobs, jobs, name, l.subject)
			claimed[l.group] = l.group != ""
		case l.group != "" || l.liveAt > l.readSince:
			fl.handedOver[l.jobID] = true
		}
	}
	fl.listEnded(m, jobs, func(name string) { measure(fl.jobs, jobs, name, Subject{Job: name}) })
	for _, name := range fl.groupNames(m) {
		if !claimed[name] {
			fl.inherit(name, m.now)
			measure(fl.groups, groups, name, Subject{Group: name})
		}
	}
	fl.jobs, fl.groups = jobs, groups

	slices.SortStableFunc(fl.lines, func(a, b *listed) int { return worstFirst(a.summary, b.summary) })
	overview.Subjects = slices.Grow(overview.Subjects, len(fl.lines))
	for i, l := range fl.lines {
		// At first no time behind is known, and most will be by the next commit.
		const lookedUpAtOnce = 50
		watched := l.measuredAt.Value - l.started.elapsed
		if !l.summary.Behind.Known && l.summary.Lag.Value > 0 && (i < lookedUpAtOnce || watched >= shortWindow) {
			l.fellBehind = true
		}
		if overview.Subjects = append(overview.Subjects, l.summary); fl.diagnose > 0 {
			overview.Reports = append(overview.Reports, l.report)
		}
	}
	slices.SortStableFunc(overview.Subjects, worstFirst)
	fl.chooseDiagnosed(m.now)
	fl.giveTurns(m.now)
	fl.drawUpRota(m)
}

// listEnded lists the jobs that were found cancelled or failed, for as long as Flink does.
func (fl *fleet) listEnded(m *Model, jobs map[string]*listed, list func(name string)) {
	maps.DeleteFunc(fl.handedOver, func(id string, _ bool) bool {
		return !slices.ContainsFunc(m.flink.entries, func(e JobEntry) bool { return e.ID == id })
	})
	for _, e := range m.flink.ended() {
		if jobs[e.Name] == nil && e.State != "FINISHED" && !fl.handedOver[e.ID] {
			list(e.Name)
		}
	}
}

// groupNames keeps a group that has left the brokers' lists for a while: its coordinator may be moving.
func (fl *fleet) groupNames(m *Model) []string {
	const grace = 45 * time.Second
	names := m.kafka.groupNames()
	partial := len(m.kafka.brokerProblems()) > 0
	listed := len(names)
	for name, l := range fl.groups {
		if _, found := slices.BinarySearch(names[:listed], name); found || partial {
			l.listedAt = m.now.elapsed
		}
		if m.now.since(l.listedAt) < grace {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inherit starts a group's line with the alerts of the job that it was listed with.
func (fl *fleet) inherit(group string, now moment) {
	if fl.groups[group] != nil {
		return
	}
	line := &listed{watch: newListedWatch(Subject{Group: group}, now), listedAt: now.elapsed}
	for _, name := range sortedKeys(fl.jobs) {
		if l := fl.jobs[name]; l.group == group {
			line.alerts, line.sizing, line.scaling, line.backlog = l.alerts, l.sizing, l.scaling, l.backlog
		}
	}
	fl.groups[group] = line
}

// redeployLimit is how long a job may be gone before its group is listed without it.
const redeployLimit = 15 * time.Minute

// measure leaves the line of a group at rest as it is: a newer log end would make its commits seem behind.
func (fl *fleet) measure(m *Model, l *listed) {
	g := m.kafka.groups[l.group]
	if g != nil && !g.takeNews(m.now, m.settings.Interval) && l.measuredAt.Known && l.subject.Job == "" {
		l.summary.State, l.summary.Members, l.summary.Age = g.state(), g.members(), m.now.since(g.readAt.Value)
		return
	}
	l.link(m)
	for _, name := range l.topics {
		if t := m.kafka.topics[name]; t != nil {
			t.findHighest(fl.levelTimes, m.now)
		}
	}
	l.statusOnly = fl.diagnose == 0 || !l.diagnosed
	if l.diagnosed {
		l.evaluate(m)
		l.baseline.remember(l.facts)
		l.sumUp(l.facts, l.report.Status)
		return
	}
	f := l.gather(m, fl.room)
	f.findUnplaced(true)
	fl.room = f.room
	l.baseline.recall(f, l.watch)
	l.wantsTurn = l.baseline.wantsTurn(f)
	verdict, alerts := l.verdictWithoutHistory(f), l.updateAlerts(f)
	l.sumUp(f, f.status(verdict.Cause, alerts))
	if fl.diagnose > 0 {
		l.report = l.figures(m, f, alerts)
		l.report.Status, l.report.Verdict, l.report.Lag.Shape = l.summary.Status, verdict, ShapeUnknown
	}
}

// verdictWithoutHistory names no cause for a line that is critical, since its status needs none and
// the right one may lie in its past.
func (l *listed) verdictWithoutHistory(f *facts) Verdict {
	if !f.critical() {
		verdict, _ := l.holdVerdict(f)
		return verdict
	}
	l.verdict = held[Verdict]{}
	verdict := Verdict{
		Cause: CauseUnknown, Scaling: ScalingUnknown,
		Summary: say("Not diagnosed: other subjects are worse."), Advice: say("Watch it by name, or diagnose more subjects."),
	}
	if loss := f.lossSentence(); loss != nil {
		verdict.Summary = say("{} {}", verdict.Summary, loss)
	}
	return verdict
}

func (l *listed) sumUp(f *facts, status Status) {
	l.measuredAt, l.partitions, l.unplaced = Some(f.now.elapsed), len(f.partitions), f.unplaced
	if f.flink == nil && l.liveAt == 0 || f.flink != nil && !jobEnded(f.flink.state) {
		l.liveAt = f.now.elapsed
	}
	s := f.summary(Subject{Group: l.group, Job: l.subject.Job})
	s.Behind, s.BehindAtLeast, s.Wait, s.Drain = f.lag.Behind, f.lag.BehindAtLeast, f.lag.Wait, f.drain
	l.trend.holds = f.rest + f.rest/2
	s.LagTrend = l.trend.add(Opt[float64]{float64(f.lag.Records.Value), f.lag.Records.Known}, f.now.elapsed)
	s.Status = status
	if f.flink != nil {
		s.State = f.flink.state
	}
	if !f.judged || status == StatusWarn || status == StatusCritical || max(f.behind, s.Behind.Value) >= f.floor() {
		l.pressedAt = Some(f.now.elapsed)
	}
	l.summary = s
}

// worstFirst puts what is known to be in trouble before what may be, and then goes by time and by lag.
// Those that have caught up tie, or they would change places at every commit.
func worstFirst(a, b Summary) int {
	caughtUp := func(s Summary) bool { return s.Status == StatusOK && s.Drain.State == DrainCaughtUp }
	rank := func(s Summary) int {
		if caughtUp(s) {
			return -1
		}
		return [...]int{StatusCritical: 3, StatusWarn: 2, StatusUnknown: 1, StatusOK: 0}[s.Status]
	}
	if caughtUp(a) && caughtUp(b) {
		return 0
	}
	behind := func(s Summary) time.Duration { return s.Behind.Or(max(s.BehindAtLeast.Value, s.Wait.Value)) }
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
