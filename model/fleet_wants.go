package model

import "slices"

// addWants asks for the listed jobs, and for just enough look-ups to tell how far behind each subject is.
func (fl *fleet) addWants(m *Model, wants *Wants, lookups *sharedRounds) {
	wants.Kafka.AllGroups, wants.Fleet = true, true
	fl.addResting(m, wants)
	if !m.settings.NoBackfill {
		lookups.add(fl.planLookups(m).rounds)
		lookups.add(fl.planLevels(m).rounds)
	}
	unconfigured := func(name string) bool {
		t := m.kafka.topics[name]
		return t != nil && t.config == nil && t.failure == nil
	}
	for _, l := range fl.lines {
		if l.subject.Job != "" {
			l.addLinkWants(m, wants)
		}
		if l.diagnosed {
			l.addDiagnosisWants(m, wants, lookups)
		}
		// A topic that is named is read at every poll.
		g := m.kafka.groups[l.group]
		if l.diagnosed || l.fellBehind && (g == nil || !g.rests) {
			wants.Kafka.Topics = append(wants.Kafka.Topics, l.topics...)
		} else if (l.fellBehind || !m.settings.NoBackfill) && len(wants.Kafka.Topics) < maxNamedTopics && slices.ContainsFunc(l.topics, unconfigured) {
			wants.Kafka.Topics = append(wants.Kafka.Topics, l.topics...)
		}
	}
}

const (
	// maxNamedTopics bounds the topics of resting groups whose configs are asked for at once.
	maxNamedTopics = 2000
	// maxPlanned bounds the records that one plan places. The worst subjects come first.
	maxPlanned = 900
)

func (fl *fleet) planLookups(m *Model) lookupPlan {
	plan := lookupPlan{now: m.now, rough: true}
	planned := map[*topic]bool{}
	var unplaced []unreadRecord
	for _, l := range fl.lines {
		// Among many, a diagnosed line may wait long for its own plan.
		if l.diagnosed && !l.rough || len(unplaced) >= maxPlanned {
			continue
		}
		for _, r := range l.unplaced {
			if t := r.topic; t.surveyed() && t.past.doubt == nil && plan.usable(r.log) && !plan.placed(r) {
				if unplaced = append(unplaced, r); !planned[t] {
					planned[t], plan.topics = true, append(plan.topics, planTopic(t, m.now))
				}
			}
		}
	}
	plan.probeClocks()
	plan.ask(0)
	for _, millis := range fl.grid {
		plan.ask(millis)
	}
	plan.narrow(unplaced)
	return plan
}

// planLevels asks for the highest input of the topics that lack it.
func (fl *fleet) planLevels(m *Model) lookupPlan {
	plan := lookupPlan{now: m.now}
	var topics []*topic
	for _, l := range fl.lines {
		for _, name := range l.topics {
			t := m.kafka.topics[name]
			if t != nil && t.past.sampled != nil && !t.past.highest.Known && len(topics) < maxPlanned && !slices.Contains(topics, t) {
				topics = append(topics, t)
			}
		}
	}
	plan.askForHighest(topics, fl.levelTimes)
	return plan
}
