package catalog

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// LearnCommits notes the topics that groups have commits in.
func (c *Catalog) LearnCommits(readings []sample.Commits) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, commits := range readings {
		if commits.Failure != nil {
			continue
		}
		known := c.group(commits.Group)
		known.soughtAt = opt.Opt[time.Duration]{}
		known.absence = nil
		known.committed = known.committed[:0]
		known.showsNoCommit = len(commits.Topics) == 0
		for _, offsets := range commits.Topics {
			known.committed = append(known.committed, offsets.Topic)
			last := offsets.Partitions[len(offsets.Partitions)-1].Partition
			if layout := c.topics[offsets.Topic]; layout != nil && last >= layout.size {
				layout.outgrown = true
			}
		}
	}
}

// LearnMembers notes the topics that groups have assignments in.
func (c *Catalog) LearnMembers(readings []sample.Membership) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var assigned []string
	for _, membership := range readings {
		if membership.Failure != nil {
			continue
		}
		assigned = assigned[:0]
		for _, member := range membership.Members {
			for _, assignment := range member.Assigned {
				assigned = append(assigned, assignment.Topic)
			}
		}
		known := c.group(membership.Group)
		known.empty = membership.State == "Empty"
		if len(membership.Members) > 0 && membership.State != "Stable" {
			// Assignments are hidden or partial during a rebalance.
			assigned = append(assigned, known.assigned...)
		}
		assigned = sortedSet(assigned)
		if !slices.Equal(assigned, known.assigned) {
			known.assigned = slices.Clone(assigned)
		}
	}
}

// Topics returns, sorted, the topics of the groups together with some others.
func (c *Catalog) Topics(groups, others []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	topics := append(make([]string, 0, len(others)+len(groups)), others...)
	for _, name := range groups {
		known := c.groups[name]
		if known == nil {
			continue
		}
		topics = append(topics, known.committed...)
		if !slices.Equal(known.assigned, known.committed) {
			topics = append(topics, known.assigned...)
		}
	}
	return sortedSet(topics)
}
