package model

import (
	"cmp"
	"slices"
	"strings"
)

func (f *Failure) text() Text {
	kind := Style{ASCII: true}.Name(strings.ReplaceAll(string(f.Kind), "_", " "))
	detail := Text{{Kind: SpanDetail, String: cmp.Or(f.Detail, kind), Masked: kind}}
	if f.Address == "" {
		return detail
	}
	return say("{}: {}", host(f.Address), detail)
}

func (m *Model) sources() Sources {
	var sources Sources
	if m.settings.Kafka {
		sources.Kafka = m.source(m.kafka.contact, m.kafka.brokerProblems())
	}
	if m.settings.Flink {
		var failures []Text
		for _, w := range m.watches {
			if j := m.flink.jobs[w.jobID]; j != nil && j.failure != nil {
				failures = append(failures, j.failure.text())
			} else if j != nil && j.metricsFailure != nil {
				failures = append(failures, j.metricsFailure.text())
			}
		}
		sources.Flink = m.source(m.flink.freshness, failures)
	}
	return sources
}

// source takes the failures of the source's parts, besides its own.
func (m *Model) source(contact freshness, failures []Text) Source {
	source := Source{State: SourceOK}
	if contact.readAt.Known {
		source.Age = Some(m.now.since(contact.readAt.Value))
	}
	if contact.failure != nil {
		failures = slices.Insert(failures, 0, contact.failure.text())
	}
	if len(failures) > 0 {
		source.State, source.Problem = SourcePartial, failures[0]
	}
	switch {
	case !contact.readAt.Known && len(failures) == 0:
		source.State = SourceConnecting
	case contact.current(m.now, m.settings.Interval):
	case len(failures) == 0:
		source.State, source.Problem = SourceDown, say("no answer for {}", lasting(source.Age.Value))
	default:
		source.State = SourceDown
	}
	return source
}

func (k *kafkaCluster) brokerProblems() []Text {
	var problems []Text
	for _, id := range sortedKeys(k.brokers) {
		failure := k.brokers[id].failure
		if failure == nil {
			failure = k.brokers[id].listFailure
		}
		if failure != nil {
			problems = append(problems, say("broker {}, {}", exact(id), failure.text()))
		}
	}
	return problems
}

// unreadSource is nil if all that was named answers for this subject. One failed poll is forgiven.
func (m *Model) unreadSource(w *watch, f *facts) Text {
	switch interval := m.settings.Interval; {
	case m.settings.Kafka && !f.current(m.kafka.contact):
		return say("Kafka cannot be read")
	case !m.settings.Flink:
		return nil
	case !m.flink.current(m.now, interval):
		return say("Flink cannot be read")
	case w.jobID == "":
		return nil
	case f.job == nil || f.job.Stale || f.flink.metricsFailure != nil:
		return say("the job's metrics cannot be read")
	case !f.checkpointsCurrent() || (f.flink.checkpointsFailure != nil && m.now.since(f.flink.checkpointsAt) > shortWindow/2):
		return say("the job's checkpoints cannot be read")
	default:
		return nil
	}
}

// problems are those that concern every subject.
func (m *Model) problems() []Text {
	var problems []Text
	sources := m.sources()
	if sources.Kafka.State == SourceDown {
		problems = append(problems, say("Kafka cannot be read: {}", sources.Kafka.Problem))
	} else {
		for _, problem := range m.kafka.brokerProblems() {
			problems = append(problems, say("Kafka {}", problem))
		}
	}
	if at, ok := m.kafka.throttledAt.Get(); ok && m.now.since(at) < max(shortWindow, 3*m.settings.Interval) {
		problems = append(problems, say("Kafka holds whylag's requests back, so figures come late. Raise --interval, or this client's quota."))
	} else if pace := slices.Min(m.kafka.pace[:]); pace >= max(2*m.settings.Interval, minRateSpan) && sources.Kafka.State == SourceOK {
		problems = append(problems, say("Kafka answers slowly, so it is read every {}, not every {}.", lasting(pace), lasting(m.settings.Interval)))
	}
	if sources.Flink.Problem != nil {
		problems = append(problems, say("Flink cannot be read: {}", sources.Flink.Problem))
	}
	if m.recordingFailure != nil {
		problems = append(problems, say("The recording has stopped: {}", m.recordingFailure.text()))
	}
	return problems
}

// problems says what is missing from this subject's figures, and what would mend it.
func (f *facts) problems() []Text {
	var problems []Text
	if g := f.group; g != nil && g.failure != nil {
		switch g.failure.Kind {
		case FailureForbidden:
			problems = append(problems, f.kafka.forbiddenProblem(g))
		case FailureNotFound:
			problems = append(problems, say("Kafka has no group {}.", named(g.name)))
		default:
			problems = append(problems, say("The commits of {} cannot be read: {}", named(g.name), g.failure.text()))
		}
	} else if g != nil && g.memberFailure != nil {
		problems = append(problems, say("The members of {} cannot be read: {}", named(g.name), g.memberFailure.text()))
	} else if g != nil && g.readAt.Known && len(g.commits)+len(g.owners) == 0 && f.job == nil {
		problems = append(problems, say("Group {} shows no commits: it has none, or its topics need the Describe right.", named(g.name)))
	}
	for i, t := range f.topics {
		problems = append(problems, topicProblems(t, f.byTopic[i])...)
	}
	if unchecked := f.retentionUnknown(); unchecked != nil && f.overSLO() {
		problems = append(problems, say("The expiry alert is unchecked: the retention of {} needs the DescribeConfigs right.", named(unchecked[0].Topic)))
	}
	if f.latencyUnmeasured() {
		problems = append(problems, say("The latency SLO cannot be checked: Flink gives no event-time lag."))
	}
	if f.flink != nil && f.flink.checkpointsFailure != nil {
		problems = append(problems, say("The job's checkpoints cannot be read: {}", f.flink.checkpointsFailure.text()))
	}
	if f.unlinked && f.endedJobs == nil {
		problem := say("No Flink job's commits match this group's. Name the job with --job")
		if len(f.otherJobs) > 0 {
			problem = say("{}: {}", problem, joined(jobNames(f.otherJobs), maxSuggestions))
		}
		problems = append(problems, say("{}.", problem))
	}
	if f.flink != nil && f.settings.Kafka && f.kafka.listedAt.Known {
		for _, spelling := range f.flink.topicSpellings() {
			if _, ok := f.kafka.topicSpelt(spelling); !ok {
				problems = append(problems, say("The job reads {}, which is on another cluster or needs the Describe right.", named(spelling)))
			}
		}
	}
	return problems
}

func topicProblems(t *topic, partitions []*partitionFacts) []Text {
	inState := func(state PartitionState) []*partitionFacts {
		return matching(partitions, func(p *partitionFacts) bool { return p.State == state })
	}
	failure := t.failure
	for _, p := range slices.Concat(inState(PartitionUnknown), inState(PartitionStale)) {
		if failure == nil && p.log.failure != nil && p.log.failure.Kind == FailureForbidden {
			failure = p.log.failure
		}
	}
	switch {
	case failure != nil && failure.Kind == FailureForbidden:
		return []Text{say("Topic {} needs the Describe right; its lag is unknown.", named(t.name))}
	case failure != nil && failure.Kind == FailureNotFound:
		return []Text{say("Topic {} does not exist.", named(t.name))}
	}
	var problems []Text
	if stale := inState(PartitionStale); stale != nil {
		problems = append(problems, say("Stale, and left out of the totals: {}.", partitionNames(stale)))
	}
	if unknown := inState(PartitionUnknown); unknown != nil {
		problems = append(problems, say("Unknown, and left out of the totals: {}.", partitionNames(unknown)))
	}
	var readable int64
	unplaced := matching(inState(PartitionNoPosition), func(p *partitionFacts) bool {
		readable += p.End.Value - p.Start.Value
		return p.End.Value > p.Start.Value
	})
	if unplaced != nil {
		problems = append(problems, say("No position in {}: up to {} records are readable, and left out of the totals.", partitionNames(unplaced), count(readable)))
	}
	return problems
}
