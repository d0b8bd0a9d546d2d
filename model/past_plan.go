package model

import (
	"math"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/timeindex"
)

const (
	day = 24 * time.Hour
	// earlierDays is how many days back this time of day is looked up, in slots of daySlot.
	earlierDays = 7
	daySlot     = 10 * time.Minute
	// onsetPrecision is the width to which the moment of a change is bisected.
	onsetPrecision = 30 * time.Second
	// lookupRetry is the rest that a partition gets after a failed look-up.
	lookupRetry = 30 * time.Second
	// maxRounds is how much of a plan is handed out at once. Each answer may change the rest.
	maxRounds = 8
)

// lookupPlan is the rounds of look-ups that a watch wants next.
type lookupPlan struct {
	now    moment
	topics []plannedTopic
	rounds [][]Lookup
	// rebuilt says that the history is as complete as it can be made.
	rebuilt bool
	// rough settles for times behind that are good enough to rank subjects by.
	rough bool
}

// plannedTopic is a topic with the earliest times worth asking, in epoch milliseconds.
type plannedTopic struct {
	*topic
	// horizon keeps out of tiered storage. reach is known once the log's first record has been found.
	horizon int64
	reach   Opt[int64]
}

func planTopic(t *topic, now moment) plannedTopic {
	planned := plannedTopic{topic: t, horizon: t.horizon(now)}
	if _, found := t.past.totals[0]; found {
		if reach, holdsRecords := t.reach(); holdsRecords {
			planned.reach = Some(reach)
		} else {
			planned.reach = Some(int64(math.MaxInt64))
		}
	}
	return planned
}

// planLookups checks the clocks first, then finds how far behind each partition is, then rebuilds
// the history of input, and last bisects its changes.
func (w *watch) planLookups(m *Model) lookupPlan {
	plan := lookupPlan{now: m.now, rebuilt: true, rough: w.rough}
	if m.settings.NoBackfill {
		return plan
	}
	for _, name := range w.topics {
		t := m.kafka.topics[name]
		switch {
		case t == nil || !t.surveyed():
			// Look-ups wait for the log starts and for word of tiered storage, but not for ever.
			plan.rebuilt = plan.rebuilt && (m.now.since(w.started.elapsed) > lookupRetry || (t != nil && t.failure != nil))
		case t.past.doubt == nil:
			planned := planTopic(t, m.now)
			plan.topics = append(plan.topics, planned)
			plan.rebuilt = plan.rebuilt && (t.past.passed || t.lookupsFail() || tooNear(planned.horizon, m.now))
		}
	}
	plan.probeClocks()
	if w.facts != nil {
		plan.narrow(w.facts.unplaced)
	}
	before := len(plan.rounds)
	plan.ask(0)
	for _, t := range plan.topics {
		if t.reach.Known && t.reach.Value < w.started.wall.UnixMilli() {
			plan.ask(t.reach.Value)
		}
	}
	for _, millis := range w.grid {
		plan.ask(millis)
	}
	plan.rebuilt = plan.rebuilt && len(plan.rounds) == before && before < maxRounds
	for _, millis := range earlierDayTimes(m.now) {
		plan.ask(millis)
	}
	if w.facts != nil {
		plan.rebuilt = plan.rebuilt && len(plan.rounds) == before
		for _, millis := range w.facts.bisections {
			plan.ask(millis)
		}
	} else {
		plan.rebuilt = false
	}
	return plan
}

func (t *topic) surveyed() bool {
	for _, l := range t.logs {
		if _, ok := l.starts.Last(); ok {
			return t.config != nil && !t.awaitsInput()
		}
	}
	return false
}

func (t *topic) lookupsFail() bool {
	for _, l := range t.logs {
		if l.lookupFailure != nil {
			return true
		}
	}
	return false
}

// gridTimes goes back a day from the start of watching: finely at first, then more coarsely.
func gridTimes(started moment) []int64 {
	var times []int64
	anchor := started.wall.Truncate(time.Second)
	for age := 15 * time.Second; age <= day; {
		times = append(times, anchor.Add(-age).UnixMilli())
		if age < 6*time.Hour {
			age += min(age/4, 15*time.Minute).Round(time.Second)
		} else {
			age += 2 * time.Hour
		}
	}
	return times
}

// slotEdges bounds the slot of this time of day, the one before and the one after, some days ago.
func slotEdges(now moment, daysAgo int) [4]int64 {
	var edges [4]int64
	for i := range edges {
		edges[i] = now.wall.Truncate(daySlot).Add(time.Duration(i-1)*daySlot - time.Duration(daysAgo)*day).UnixMilli()
	}
	return edges
}

// earlierDayTimes also has the edge that the next slot will need.
func earlierDayTimes(now moment) []int64 {
	var times []int64
	for daysAgo := 1; daysAgo <= earlierDays; daysAgo++ {
		edges := slotEdges(now, daysAgo)
		times = append(append(times, edges[:]...), edges[3]+daySlot.Milliseconds())
	}
	return times
}

func (p *lookupPlan) add(round []Lookup) {
	if len(round) > 0 && len(p.rounds) < maxRounds {
		p.rounds = append(p.rounds, round)
	}
}

func (p *lookupPlan) usable(l *partitionLog) bool {
	return l.readAt.Known && l.failure == nil && (l.lookupFailure == nil || p.now.since(l.lookupFailedAt) > lookupRetry)
}

// askWhere adds a round for one time, in the topics that need it.
func (p *lookupPlan) askWhere(millis int64, needs func(plannedTopic) bool) {
	if len(p.rounds) == maxRounds {
		return
	}
	// A round is sized once: growing it is much of a large fleet's garbage.
	room := 0
	for _, t := range p.topics {
		if needs(t) {
			room += len(t.logs)
		}
	}
	var round []Lookup
	for _, t := range p.topics {
		if !needs(t) {
			continue
		}
		for _, l := range t.logs {
			if _, asked := l.index.At(millis); !asked && p.usable(l) {
				round = append(slices.Grow(round, room), Lookup{Topic: t.name, Partition: l.layout.Partition, Millis: millis})
			}
			room--
		}
	}
	p.add(round)
}

// ask adds a round for one time, in the topics whose logs may reach that far.
func (p *lookupPlan) ask(millis int64) {
	p.askWhere(millis, func(t plannedTopic) bool { return t.lacks(millis) })
}

func (t plannedTopic) lacks(millis int64) bool {
	_, done := t.past.totals[millis]
	return !done && millis >= max(t.horizon, t.reach.Value)
}

// hasWholePast says that no time of a grid is still to be looked up in the subject's topics.
func (f *facts) hasWholePast(grid []int64) bool {
	return !slices.ContainsFunc(f.topics, func(t *topic) bool {
		return len(t.logs) > 0 && slices.ContainsFunc(grid, planTopic(t, f.now).lacks)
	})
}

// recentProbe is the time, in epoch milliseconds, at which records from the last minute are asked for.
func recentProbe(now moment) int64 {
	return now.wall.Truncate(time.Second).Add(-clockTolerance + 5*time.Second).UnixMilli()
}

// probeClocks asks for records from the last minute and from the future.
func (p *lookupPlan) probeClocks() {
	due := func(t plannedTopic) bool {
		every := time.Second
		if t.past.passed {
			every = time.Minute
		}
		return !tooNear(t.horizon, p.now) && (!t.past.probedAt.Known || p.now.since(t.past.probedAt.Value) >= every)
	}
	p.askWhere(recentProbe(p.now), due)
	p.askWhere(p.now.wall.Truncate(time.Second).Add(clockTolerance+5*time.Second).UnixMilli(), due)
}

// unreadRecord is the oldest record that a subject has yet to read in a partition.
type unreadRecord struct {
	topic  *topic
	log    *partitionLog
	offset int64
}

func (r unreadRecord) bracket(now moment) timeindex.Bracket {
	return r.topic.bracket(r.log, r.offset, now)
}

// placed says that look-ups could tell no more that is worth knowing about when it was written.
func (p *lookupPlan) placed(r unreadRecord) bool {
	b := r.bracket(p.now)
	return b.Closed() && b.Width() <= p.precision(b)
}

// findUnplaced lists the oldest unread records that are not placed.
func (f *facts) findUnplaced(rough bool) {
	plan := lookupPlan{now: f.now, rough: rough}
	for _, p := range f.live {
		if f.rest > 0 && p.Behind.Known && p.atLeast == 0 {
			continue // It is no further behind than the rest explains.
		}
		if r := (unreadRecord{p.topic, p.log, p.oldest.Value}); p.oldest.Known && !plan.placed(r) {
			f.unplaced = append(f.unplaced, r)
		}
	}
}

// narrow closes in on the oldest unread record of each partition. Partitions share rounds, except
// where two groups read the same one.
func (p *lookupPlan) narrow(records []unreadRecord) {
	if len(records) == 0 {
		return
	}
	horizons := make(map[*topic]int64, len(p.topics))
	for _, t := range p.topics {
		horizons[t.topic] = t.horizon
	}
	var rounds [maxRounds][]Lookup
	taken := map[*partitionLog]int{}
	for _, part := range records {
		horizon, planned := horizons[part.topic]
		if !planned || !part.topic.believed() || !p.usable(part.log) {
			continue
		}
		for _, millis := range p.narrowingTimes(part.bracket(p.now), horizon) {
			round := taken[part.log]
			if _, asked := part.log.index.At(millis); !asked && round < maxRounds {
				rounds[round] = append(rounds[round], Lookup{Topic: part.topic.name, Partition: part.log.layout.Partition, Millis: millis})
				taken[part.log]++
			}
		}
	}
	for _, round := range rounds {
		p.add(round)
	}
}

// precision is the width, in milliseconds, at which a Bracket needs no more look-ups.
func (p *lookupPlan) precision(b timeindex.Bracket) int64 {
	age := p.now.since(p.now.elapsedAt(b.Before.Millis))
	if p.rough {
		return max(3*tightBracket, age/10).Milliseconds()
	}
	return max(tightBracket, age/50).Milliseconds()
}

// narrowingTimes tries either side of the estimate, which ends the search where input was even,
// and the middle, which ends it in any case.
func (p *lookupPlan) narrowingTimes(b timeindex.Bracket, horizon int64) []int64 {
	tight := p.precision(b)
	if !b.Closed() || b.Width() <= tight {
		return nil
	}
	times := []int64{b.Estimate() - tight/4, b.Estimate() + tight*2/3, b.After.Millis + b.Width()/2}
	return slices.DeleteFunc(times, func(t int64) bool { return t <= max(b.After.Millis, horizon) || t >= b.Before.Millis })
}
