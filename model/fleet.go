package model

import (
	"cmp"
	"slices"
	"time"
)

// maxFleetJobs bounds the jobs that are read for the list, since each takes requests of its own.
// The rest are listed by state, and their groups by their commits.
const maxFleetJobs = 30

// fleet is the little that is kept about every group and job while they are listed.
type fleet struct {
	groups map[string]*listed
	// jobs are keyed by id.
	jobs map[string]*listed
	// grid is the times, in epoch milliseconds, between which each time behind is first placed.
	grid []int64
	// behind are the partitions with unread records, those of the subject with the most first.
	behind []*partitionFacts
}

// listed is one line of the list. Its watch gathers facts, and neither diagnoses nor keeps history.
type listed struct {
	*watch
	trend trendTrack
}

func newFleet(now moment) *fleet {
	f := &fleet{}
	for age := time.Minute; age <= day; age *= 6 {
		f.grid = append(f.grid, now.wall.Truncate(time.Second).Add(-age).UnixMilli())
	}
	return f
}

// summarise measures every subject. A job and the group that it commits for make one line.
func (fl *fleet) summarise(m *Model) []Summary {
	var summaries []Summary
	var gathered []*facts
	add := func(l *listed, subject Subject) {
		l.link(m)
		l.facts, subject.Group = l.gather(m), l.group
		summaries, gathered = append(summaries, l.summary(subject)), append(gathered, l.facts)
	}
	keep := func(from, to map[string]*listed, key string, subject Subject) *listed {
		if to[key] = from[key]; to[key] == nil {
			to[key] = &listed{watch: newListedWatch(subject, m.now)}
		}
		return to[key]
	}

	jobs, groups, claimed := map[string]*listed{}, map[string]*listed{}, map[string]bool{}
	live := m.flink.live()
	slices.SortFunc(live, func(a, b JobEntry) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	for i, e := range live {
		subject := Subject{Job: e.Name}
		if (i > 0 && live[i-1].Name == e.Name) || (i+1 < len(live) && live[i+1].Name == e.Name) {
			subject.Job = e.ID
		}
		if i >= maxFleetJobs {
			summaries = append(summaries, Summary{Subject: subject, State: e.State})
			continue
		}
		l := keep(fl.jobs, jobs, e.ID, Subject{Job: e.ID})
		add(l, subject)
		summaries[len(summaries)-1].State, claimed[l.group] = e.State, true
	}
	for _, name := range m.kafka.groupNames() {
		if !claimed[name] {
			add(keep(fl.groups, groups, name, Subject{Group: name}), Subject{})
		}
	}
	fl.jobs, fl.groups, fl.behind = jobs, groups, nil

	slices.SortStableFunc(gathered, func(a, b *facts) int { return cmp.Compare(b.lag.Records.Value, a.lag.Records.Value) })
	for _, f := range gathered {
		fl.behind = append(fl.behind, matching(f.live, func(p *partitionFacts) bool { return p.oldest.Known })...)
	}
	slices.SortStableFunc(summaries, worstFirst)
	return summaries
}

func (l *listed) summary(subject Subject) Summary {
	f := l.facts
	summary := f.summary(subject)
	summary.Behind, summary.BehindAtLeast, summary.Wait, summary.Drain = f.lag.Behind, f.lag.BehindAtLeast, f.lag.Wait, f.drain
	summary.LagTrend = l.trend.add(Opt[float64]{float64(f.lag.Records.Value), f.lag.Records.Known}, f.now.elapsed)
	cause := CauseHealthy
	if f.lagMatters() || slices.ContainsFunc(f.partitions, func(p *partitionFacts) bool { return p.unread }) {
		cause = "" // Some fault, which only a full Report names.
	}
	summary.Status = status(f, cause)
	return summary
}

// worstFirst puts what is known to be in trouble before what may be, and then goes by time and by lag.
func worstFirst(a, b Summary) int {
	rank := func(s Summary) int {
		return [...]int{StatusCritical: 3, StatusWarn: 2, StatusUnknown: 1, StatusOK: 0}[s.Status]
	}
	behind := func(s Summary) time.Duration { return s.Behind.Or(max(s.BehindAtLeast.Value, s.Wait.Value)) }
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(behind(b), behind(a)), cmp.Compare(b.Lag.Or(-1), a.Lag.Or(-1)))
}

// jobWatches are those that need the log ends as they were when Flink sampled.
func (fl *fleet) jobWatches() []*watch {
	var watches []*watch
	for _, id := range sortedKeys(fl.jobs) {
		watches = append(watches, fl.jobs[id].watch)
	}
	return watches
}

// addWants asks for the listed jobs, and for just enough look-ups to tell how far behind each subject is.
func (fl *fleet) addWants(m *Model, wants *Wants) {
	wants.Kafka.AllGroups, wants.Fleet = true, true
	for _, w := range fl.jobWatches() {
		w.addLinkWants(m, wants)
	}
	if m.settings.NoBackfill {
		return
	}
	plan := lookupPlan{now: m.now, rough: true}
	planned := map[*topic]bool{}
	unplaced := matching(fl.behind, func(p *partitionFacts) bool {
		b := p.topic.bracket(p.log, p.oldest.Value, m.now)
		if b.Closed() && b.Width() <= plan.precision(b) {
			return false
		}
		if t := p.topic; !planned[t] && t.surveyed() && t.past.doubt == nil {
			planned[t], plan.topics = true, append(plan.topics, planTopic(t, m.now))
		}
		return true
	})
	plan.probeClocks()
	plan.ask(0)
	for _, millis := range fl.grid {
		plan.ask(millis)
	}
	plan.narrow(unplaced)
	wants.Lookups = append(wants.Lookups, plan.rounds...)
}
