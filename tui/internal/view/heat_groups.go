package view

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/whylag/whylag/model/report"
)

// Grouping is what gathers the partitions of a heatmap into rows.
type Grouping uint8

// The groupings.
const (
	ByTopic Grouping = iota
	ByOwner
	ByBroker
	groupingCount
)

// Next goes round the groupings.
func (g Grouping) Next() Grouping { return (g + 1) % groupingCount }

func (g Grouping) String() string { return [...]string{"topic", "owner", "broker"}[g] }

// PartitionID keeps a cursor on its partition while others come and go.
type PartitionID struct {
	Topic     string
	Partition int32
}

func idOf(p *report.Partition) PartitionID { return PartitionID{p.Topic, p.Partition} }

// heatmap is the partitions in the order in which they are drawn. A place is an index into that order.
type heatmap struct {
	scene
	scale heatScale
	// indexes are into Report.Partitions.
	indexes []int
	heats   []heat
	// sizes count the partitions of each group.
	sizes []int
}

func (s scene) heatmap() heatmap {
	m := heatmap{scene: s, scale: s.heatScale(), indexes: make([]int, len(s.Partitions)), heats: make([]heat, len(s.Partitions))}
	for i := range m.indexes {
		m.indexes[i] = i
	}
	compare := func(i, j int) int { return s.choices.Grouping.compare(&s.Partitions[i], &s.Partitions[j]) }
	if s.choices.Grouping != ByTopic {
		slices.SortFunc(m.indexes, func(i, j int) int { return cmp.Or(compare(i, j), i-j) })
	}
	for place, i := range m.indexes {
		if place == 0 || compare(i, m.indexes[place-1]) != 0 {
			m.sizes = append(m.sizes, 0)
		}
		m.sizes[len(m.sizes)-1]++
		m.heats[place] = m.scale.of(&s.Partitions[i])
	}
	return m
}

func (g Grouping) compare(a, b *report.Partition) int {
	switch {
	case g == ByOwner:
		return compareNames(a.Owner, b.Owner)
	case g == ByBroker:
		return cmp.Compare(uint32(a.Leader.Or(-1)), uint32(b.Leader.Or(-1))) // No leader comes last.
	case a.Topic == b.Topic:
		return 0
	default:
		return cmp.Compare(a.Topic, b.Topic)
	}
}

func (m heatmap) partition(place int) *report.Partition { return &m.Partitions[m.indexes[place]] }

func (m heatmap) groupName(place int) string {
	switch p := m.partition(place); {
	case m.choices.Grouping == ByOwner:
		return cmp.Or(m.name(p.Owner), "owner "+unknown)
	case m.choices.Grouping == ByBroker && p.Leader.Known:
		return "broker " + strconv.Itoa(int(p.Leader.Value))
	case m.choices.Grouping == ByBroker:
		return "broker " + unknown
	default:
		return m.name(p.Topic)
	}
}

// compare puts the worse of two places first.
func (m *heatmap) compare(i, j int) int {
	if m.heats[i] != m.heats[j] {
		return cmp.Compare(m.heats[j], m.heats[i])
	}
	a, b := &m.Partitions[m.indexes[i]], &m.Partitions[m.indexes[j]]
	byMeasure := cmp.Compare(m.scale.measure(b).Or(0), m.scale.measure(a).Or(0))
	if m.heats[i] == heatSlowest {
		byMeasure = -byMeasure
	}
	return cmp.Or(byMeasure, cmp.Compare(b.Lag.Or(0), a.Lag.Or(0)), i-j)
}

// worst picks at most n places from one up to another, the worst first, without sorting them all.
func (m heatmap) worst(from, to, n int) []int {
	worst := make([]int, 0, n+1)
	for place := from; place < to && n > 0; place++ {
		if len(worst) < n || m.compare(place, worst[n-1]) < 0 {
			at, _ := slices.BinarySearchFunc(worst, place, m.compare)
			worst = first(slices.Insert(worst, at, place), n)
		}
	}
	return worst
}

// cursor is the place of the chosen partition, or of the worst.
func (m heatmap) cursor() int {
	if chosen, known := m.at.Partition.Get(); known {
		if place := slices.IndexFunc(m.indexes, func(i int) bool { return idOf(&m.Partitions[i]) == chosen }); place >= 0 {
			return place
		}
	}
	return m.worst(0, len(m.heats), 1)[0]
}
