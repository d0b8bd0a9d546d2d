package exporter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whylag/whylag/model/report"
)

// The metrics in this file have kafka-lag-exporter's names and labels.

// groups writes totals for every group, and series per partition for as many as fit under the cap.
// A group has all of those or none, so that a sum over them is never short. It counts the rest.
func (s *scrape) groups(reports []*report.Report, limit int) (omitted int) {
	logs := map[partitionID]bool{}
	var figures []figure
	for _, r := range byGroup(troubledFirst(reports)) {
		if r.group != "" {
			s.series().with("group", r.group).totals(r.partitions)
		}
		figures = appendFigures(figures[:0], r, logs)
		if len(figures) > limit {
			omitted += len(figures)
			continue
		}
		limit -= len(figures)
		s.partitions(r.group, figures, logs)
	}
	return omitted
}

// reading is the partitions of a group, or of a job that has none.
type reading struct {
	group      string
	partitions []report.Partition
}

// byGroup joins the Reports of jobs that commit for one group, since each covers its own topics only.
func byGroup(reports []*report.Report) []reading {
	var readings []reading
	places := map[string]int{}
	for _, r := range reports {
		if i, seen := places[r.Group]; seen && r.Group != "" {
			readings[i].partitions = union(readings[i].partitions, r.Partitions)
			continue
		}
		places[r.Group] = len(readings)
		readings = append(readings, reading{r.Group, r.Partitions})
	}
	return readings
}

// union has each partition once: as the first has it, unless only the second has it live.
func union(first, second []report.Partition) []report.Partition {
	var all []report.Partition
	places := map[partitionID]int{}
	for _, p := range slices.Concat(first, second) {
		id := partitionID{p.Topic, p.Partition}
		if i, seen := places[id]; !seen {
			places[id], all = len(all), append(all, p)
		} else if all[i].State != report.PartitionLive && p.State == report.PartitionLive {
			all[i] = p
		}
	}
	return all
}

// troubledFirst is otherwise by name, so that the same groups have series from one scrape to the next.
func troubledFirst(reports []*report.Report) []*report.Report {
	return slices.SortedStableFunc(slices.Values(reports), func(a, b *report.Report) int {
		return cmp.Or(cmp.Compare(max(b.Status, report.StatusOK), max(a.Status, report.StatusOK)),
			cmp.Compare(a.Group, b.Group), cmp.Compare(a.Subject.Job, b.Subject.Job))
	})
}

// total is of partitions' lags. It is spoiled if one of them cannot be read, since these metrics have
// no way to say that they cover only a part.
type total struct {
	sum, most     int64
	behind        float64
	live, spoiled bool
	ageUnknown    bool
}

func (t *total) add(p *report.Partition) {
	switch p.State {
	case report.PartitionLive:
		t.live = true
		t.sum = t.sum + p.Lag.Value
		t.most = max(t.most, p.Lag.Value)
		t.behind = max(t.behind, p.Behind.Value.Seconds())
		t.ageUnknown = t.ageUnknown || !p.Behind.Known
	case report.PartitionStale, report.PartitionUnknown:
		t.spoiled = true
	}
}

func (t *total) known() bool { return t.live && !t.spoiled }

func (s series) totals(partitions []report.Partition) {
	var all total
	topics := map[string]*total{}
	for i := range partitions {
		p := &partitions[i]
		if topics[p.Topic] == nil {
			topics[p.Topic] = &total{}
		}
		all.add(p)
		topics[p.Topic].add(p)
	}
	for _, name := range slices.Sorted(maps.Keys(topics)) {
		if topic := topics[name]; topic.known() {
			s.with("topic", name).gauge("kafka_consumergroup_group_topic_sum_lag", "A group's lag in a topic.", float64(topic.sum))
		}
	}
	if !all.known() {
		return
	}
	s.gauge("kafka_consumergroup_group_sum_lag", "A group's lag.", float64(all.sum))
	s.gauge("kafka_consumergroup_group_max_lag", "A group's highest lag in one partition.", float64(all.most))
	if !all.ageUnknown {
		s.gauge("kafka_consumergroup_group_max_lag_seconds", "Age of a group's oldest unread record.", all.behind)
	}
}
