package catalog

import (
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model"
)

type topic struct {
	readAt  time.Duration
	failure *model.Failure
	size    int32             // Partitions.
	led     map[int32][]int32 // Partitions by leader.
	orphans map[int32][]int32 // Partitions without a leader, by preferred replica.
	// outgrown says that a group has a commit in a partition beyond size.
	outgrown bool
}

// Route is the partitions, sorted, that belong to one broker.
type Route struct {
	Broker model.Broker
	Topics []model.Assignment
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
		c.brokers, c.brokersAt = slices.Clone(metadata.Brokers), metadata.At
	}
	for _, layout := range metadata.Topics {
		if known := c.topics[layout.Name]; known == nil || metadata.At >= known.readAt {
			c.topics[layout.Name] = newTopic(layout, metadata)
		}
		if layout.ID != "" {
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

func newTopic(layout model.TopicLayout, metadata wire.Metadata) *topic {
	learnt := &topic{readAt: metadata.At, failure: layout.Failure, led: map[int32][]int32{}}
	for _, partition := range layout.Partitions {
		learnt.size = max(learnt.size, partition.Partition+1)
		if leader, ok := partition.Leader.Get(); ok {
			learnt.led[leader] = append(learnt.led[leader], partition.Partition)
			continue
		}
		if learnt.orphans == nil {
			learnt.orphans = map[int32][]int32{}
		}
		replica := metadata.Orphans[wire.TopicPartition{Topic: layout.Name, Partition: partition.Partition}]
		learnt.orphans[replica] = append(learnt.orphans[replica], partition.Partition)
	}
	return learnt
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
	led, leaderless := map[int32][]model.Assignment{}, map[int32][]model.Assignment{}
	for _, name := range topics {
		known := c.topics[name]
		if known == nil {
			continue
		}
		for replica, partitions := range known.orphans {
			leaderless[replica] = append(leaderless[replica], model.Assignment{Topic: name, Partitions: partitions})
		}
		for leader, partitions := range known.led {
			routes := led
			if _, alive := c.broker(leader); !alive {
				routes = leaderless
			}
			routes[leader] = append(routes[leader], model.Assignment{Topic: name, Partitions: partitions})
		}
	}
	return Plan{Led: c.routes(led), Leaderless: c.routes(leaderless)}
}

func (c *Catalog) routes(byBroker map[int32][]model.Assignment) []Route {
	routes := make([]Route, 0, len(byBroker))
	for _, id := range slices.Sorted(maps.Keys(byBroker)) {
		broker, _ := c.broker(id)
		routes = append(routes, Route{Broker: broker, Topics: byBroker[id]})
	}
	return routes
}

// Leader returns the broker that leads a partition, or why there is none.
func (c *Catalog) Leader(name string, partition int32) (model.Broker, *model.Failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.topics[name]
	if known != nil && known.failure != nil {
		return model.Broker{}, known.failure
	}
	if known == nil || partition < 0 || partition >= known.size {
		return model.Broker{}, &model.Failure{Kind: model.FailureNotFound, Detail: "no such topic or partition"}
	}
	for leader, partitions := range known.led {
		if _, leads := slices.BinarySearch(partitions, partition); leads {
			if broker, alive := c.broker(leader); alive {
				return broker, nil
			}
		}
	}
	return model.Broker{}, wire.NoLeader()
}
