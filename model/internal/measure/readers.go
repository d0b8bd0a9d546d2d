package measure

import (
	"slices"

	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// Readers counts members, or the tasks that report positions, and the partitions that they share.
func (f *Facts) Readers() (readers, partitions int) {
	if len(f.Positions) == 0 {
		if f.Group != nil {
			readers = f.Group.Members.Value
		}
		return readers, f.pieces(Matching(f.All, func(p *Partition) bool { return p.State != report.PartitionAbandoned }))
	}
	sources := map[string]bool{}
	for _, position := range f.Positions {
		sources[position.Stage] = true
	}
	for _, stage := range f.Stages {
		if sources[stage.ID] {
			readers += stage.Parallelism
		}
	}
	return readers, len(f.Positions)
}

// Width counts the tasks of the widest stage.
func (f *Facts) Width() (width int) {
	for _, stage := range f.Stages {
		width = max(width, stage.Parallelism)
	}
	return width
}

// DealtByNumber says that a member gets the same partition numbers of each topic, as under Kafka's
// default assignor. Members beyond the partitions of the largest topic then get nothing.
func (f *Facts) DealtByNumber() bool {
	if f.Job != nil || f.Group == nil || !f.Group.Members.Known || len(f.Topics) < 2 {
		return false
	}
	return (f.Group.Assignor == "range" || f.Group.Assignor == "") && slices.ContainsFunc(f.Owners, func(o *Owner) bool {
		return o.Partitions[0].Topic != o.Partitions[len(o.Partitions)-1].Topic
	})
}

// pieces counts the readers that some partitions can keep busy.
func (f *Facts) pieces(partitions []*Partition) int {
	if !f.DealtByNumber() {
		return len(partitions)
	}
	numbers := map[int32]bool{}
	for _, p := range partitions {
		numbers[p.ID().Partition] = true
	}
	return len(numbers)
}

// ofOtherSource says that one source is the limit, and that a position is that of another.
func (f *Facts) ofOtherSource(position *evidence.Position) bool {
	b := f.Bottleneck
	return b != nil && b.Stage.First && position != nil && position.Stage != b.Stage.ID
}

// PartitionsOfLimit leaves out those of the other sources where one source is the limit.
func (f *Facts) PartitionsOfLimit() []*Partition {
	return Matching(f.Live, func(p *Partition) bool {
		return f.Bottleneck == nil || !f.ofOtherSource(f.Positions[evidence.PartitionID{Topic: sample.MetricSpelling(p.Topic),
			Partition: p.ID().Partition}])
	})
}

// PartitionsInUse counts those of them that have input or lag.
func (f *Facts) PartitionsInUse() int {
	inUse := f.pieces(Matching(f.PartitionsOfLimit(), func(p *Partition) bool { return p.Input.Value > 0 || p.Lagging }))
	if len(f.Live) == 0 {
		for _, track := range f.Positions {
			if !f.ofOtherSource(track) {
				inUse++
			}
		}
	}
	return inUse
}

// IdleReaders counts the readers for which there is no partition.
func (f *Facts) IdleReaders() int {
	if readers, partitions := f.Readers(); partitions > 0 {
		return max(readers-partitions, 0)
	}
	return 0
}
