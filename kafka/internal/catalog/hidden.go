package catalog

import (
	"slices"

	"github.com/whylag/whylag/model/sample"
)

// VisibleTopics is for a group that seems to have commits in topics that may not be described: its
// members are assigned one, or it has no members and shows no commit, without which Kafka would not
// keep it. It returns every partition of the group's other topics. For any other group, or where
// those partitions are not known, it returns false.
func (c *Catalog) VisibleTopics(name string) ([]sample.Assignment, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.groups[name]
	if known == nil {
		return nil, false
	}
	if known.empty && known.showsNoCommit {
		return nil, true
	}
	if slices.Equal(known.assigned, known.committed) || !slices.ContainsFunc(known.assigned, c.forbidden) {
		return nil, false
	}
	var visible []sample.Assignment
	for _, topic := range sortedSet(slices.Concat(known.committed, known.assigned)) {
		if c.forbidden(topic) {
			continue
		}
		layout := c.topics[topic]
		if layout == nil || layout.failure != nil || layout.outgrown {
			return nil, false
		}
		partitions := make([]int32, layout.size)
		for i := range partitions {
			partitions[i] = int32(i)
		}
		visible = append(visible, sample.Assignment{Topic: topic, Partitions: partitions})
	}
	return visible, true
}

func (c *Catalog) forbidden(topic string) bool {
	layout := c.topics[topic]
	return layout != nil && layout.failure != nil && layout.failure.Kind == sample.FailureForbidden
}
