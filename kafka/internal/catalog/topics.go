package catalog

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

type topic struct {
	readAt  time.Duration
	failure *sample.Failure
	size    int32 // Partitions.
	shares  []share
	// outgrown says that a group has a commit in a partition beyond size.
	outgrown bool
}

// share is the partitions of a topic, sorted, that one broker leads or, if they are orphans, ought to.
type share struct {
	holder
	partitions []int32
}

type holder struct {
	broker    int32
	ofOrphans bool
}

// Route is the partitions, sorted, that belong to one broker.
type Route struct {
	Broker sample.Broker
	Topics []sample.Assignment
}

// Plan says whom to ask about some topics. Its Routes are sorted by broker.
type Plan struct {
	Led []Route
	// Leaderless partitions are grouped by the broker that ought to lead them.
	Leaderless []Route
}

// LearnLayouts takes in a metadata reply, except where another lane has brought a later one.
func (c *Catalog) LearnLayouts(metadata wire.Metadata) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.brokers == nil || metadata.At >= c.brokersAt {
		c.brokers = slices.Clone(metadata.Brokers)
		c.brokersAt = metadata.At
	}
	for _, layout := range metadata.Topics {
		known := c.topics[layout.Name]
		if known == nil {
			known = &topic{readAt: metadata.At}
			c.topics[layout.Name] = known
		}
		if metadata.At >= known.readAt {
			known.learn(layout, metadata)
		}
		if layout.ID != "" && c.names[layout.ID] != layout.Name {
			c.names[layout.ID] = layout.Name
		}
	}
	maps.DeleteFunc(c.topics, func(_ string, known *topic) bool { return metadata.At-known.readAt > keptFor })
	maps.DeleteFunc(c.names, func(_, name string) bool { return c.topics[name] == nil })
}

// TopicName returns the name of the topic with this id, or blank if it has not been seen.
func (c *Catalog) TopicName(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.names[id]
}

// learn keeps the shares that still hold, as nearly all do from one reading to the next.
func (t *topic) learn(layout sample.TopicLayout, metadata wire.Metadata) {
	t.readAt = metadata.At
	t.failure = layout.Failure
	t.outgrown = false
	if t.isLaidOutAs(layout.Partitions) {
		return
	}
	t.size = 0
	t.shares = nil
	index := map[holder]int{}
	for _, partition := range layout.Partitions {
		t.size = max(t.size, partition.Partition+1)
		owner := holder{broker: partition.Leader.Value}
		if !partition.Leader.Known {
			owner = holder{metadata.Orphans[wire.TopicPartition{Topic: layout.Name, Partition: partition.Partition}], true}
		}
		i, seen := index[owner]
		if !seen {
			i = len(t.shares)
			index[owner] = i
			t.shares = append(t.shares, share{holder: owner})
		}
		t.shares[i].partitions = append(t.shares[i].partitions, partition.Partition)
	}
}

// isLaidOutAs is false wherever there are orphans, or gaps among the sorted partitions.
func (t *topic) isLaidOutAs(partitions []sample.PartitionLayout) bool {
	held := 0
	for _, share := range t.shares {
		for _, p := range share.partitions {
			if share.ofOrphans || p < 0 || int(p) >= len(partitions) || partitions[p].Partition != p || partitions[p].Leader != opt.Some(share.broker) {
				return false
			}
		}
		held += len(share.partitions)
	}
	return held == len(partitions)
}

// Outdated returns those of the topics whose layout should be read before it is used.
func (c *Catalog) Outdated(topics []string) []string {
	now := c.clock()
	c.mu.Lock()
	defer c.mu.Unlock()
	var outdated []string
	for _, name := range topics {
		if known := c.topics[name]; known == nil || now-known.readAt >= known.lifetime() {
			outdated = append(outdated, name)
		}
	}
	return outdated
}

func (t *topic) lifetime() time.Duration {
	if t.failure != nil || t.outgrown {
		return RetryPause
	}
	return trustedFor
}

// Plan routes every partition of the sorted topics. Missing and forbidden topics have none.
func (c *Catalog) Plan(topics []string) Plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	sizes := map[holder]int{}
	for _, share := range c.shares(topics) {
		sizes[share.holder]++
	}
	byHolder := make(map[holder][]sample.Assignment, len(sizes))
	for owner, size := range sizes {
		byHolder[owner] = make([]sample.Assignment, 0, size)
	}
	for name, share := range c.shares(topics) {
		byHolder[share.holder] = append(byHolder[share.holder], sample.Assignment{Topic: name, Partitions: share.partitions})
	}

	var plan Plan
	for _, owner := range slices.SortedFunc(maps.Keys(byHolder), func(a, b holder) int { return cmp.Compare(a.broker, b.broker) }) {
		broker, _ := c.broker(owner.broker)
		if route := (Route{Broker: broker, Topics: byHolder[owner]}); owner.ofOrphans {
			plan.Leaderless = append(plan.Leaderless, route)
		} else {
			plan.Led = append(plan.Led, route)
		}
	}
	return plan
}

// shares yields those of the topics, with each one's name. A dead leader's partitions are orphans.
func (c *Catalog) shares(topics []string) iter.Seq2[string, share] {
	return func(yield func(string, share) bool) {
		for _, name := range topics {
			known := c.topics[name]
			if known == nil {
				continue
			}
			for _, share := range known.shares {
				_, alive := c.broker(share.broker)
				share.ofOrphans = share.ofOrphans || !alive
				if !yield(name, share) {
					return
				}
			}
		}
	}
}

// Leader returns the broker that leads a partition, or why there is none.
func (c *Catalog) Leader(name string, partition int32) (sample.Broker, *sample.Failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.topics[name]
	if known != nil && known.failure != nil {
		return sample.Broker{}, known.failure
	}
	if known == nil || partition < 0 || partition >= known.size {
		return sample.Broker{}, &sample.Failure{Kind: sample.FailureNotFound, Detail: "no such topic or partition"}
	}
	for _, share := range known.shares {
		if _, holds := slices.BinarySearch(share.partitions, partition); holds && !share.ofOrphans {
			if broker, alive := c.broker(share.broker); alive {
				return broker, nil
			}
		}
	}
	return sample.Broker{}, wire.NoLeader()
}
