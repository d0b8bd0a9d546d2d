package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Topic describes a topic to create.
type Topic struct {
	Name       string
	Partitions int
	Replicas   int      // 1 when zero.
	Configs    []string // Each name=value, such as "retention.ms=1000".
}

// CreateTopic returns once every partition has a leader that answers.
func (c *Cluster) CreateTopic(ctx context.Context, topic Topic) error {
	configs := map[string]*string{}
	for _, config := range topic.Configs {
		name, value, _ := strings.Cut(config, "=")
		configs[name] = &value
	}
	_, err := c.Admin.CreateTopic(ctx, int32(topic.Partitions), int16(max(topic.Replicas, 1)), configs, topic.Name)
	if err != nil {
		return fmt.Errorf("creating topic %s: %w", topic.Name, err)
	}
	return c.awaitPartitions(ctx, topic.Name, topic.Partitions)
}

// GrowTopic raises a topic's partition count to the given total.
func (c *Cluster) GrowTopic(ctx context.Context, topic string, partitions int) error {
	results, err := c.Admin.UpdatePartitions(ctx, partitions, topic)
	if err := errors.Join(err, results.Error()); err != nil {
		return fmt.Errorf("adding partitions to %s: %w", topic, err)
	}
	return c.awaitPartitions(ctx, topic, partitions)
}

func (c *Cluster) awaitPartitions(ctx context.Context, topic string, partitions int) error {
	return c.until(ctx, "the leaders of "+topic, func(ctx context.Context) error {
		ends, err := c.Ends(ctx, topic)
		if err == nil && len(ends) < partitions {
			return fmt.Errorf("%d of %d partitions answer", len(ends), partitions)
		}
		return err
	})
}

// DeleteTopic returns once the topic is no longer listed, so that it can be created again.
func (c *Cluster) DeleteTopic(ctx context.Context, topic string) error {
	if _, err := c.Admin.DeleteTopic(ctx, topic); err != nil {
		return fmt.Errorf("deleting topic %s: %w", topic, err)
	}
	return c.until(ctx, topic+" to go", func(ctx context.Context) error {
		exists, err := c.HasTopic(ctx, topic)
		if exists {
			return errors.New("it is still listed")
		}
		return err
	})
}

// HasTopic lists all topics, so asking cannot create this one.
func (c *Cluster) HasTopic(ctx context.Context, topic string) (bool, error) {
	topics, err := c.Admin.ListTopics(ctx)
	return topics.Has(topic), err
}

// Ends returns each partition's high watermark, indexed by partition.
func (c *Cluster) Ends(ctx context.Context, topic string) ([]int64, error) {
	listed, err := c.Admin.ListEndOffsets(ctx, topic)
	return byPartition(topic, listed, err)
}

// Starts returns each partition's log start, indexed by partition.
func (c *Cluster) Starts(ctx context.Context, topic string) ([]int64, error) {
	listed, err := c.Admin.ListStartOffsets(ctx, topic)
	return byPartition(topic, listed, err)
}

// OffsetsAt returns each partition's first offset written at or after a time, or else its end.
func (c *Cluster) OffsetsAt(ctx context.Context, topic string, at time.Time) ([]int64, error) {
	listed, err := c.Admin.ListOffsetsAfterMilli(ctx, at.UnixMilli(), topic)
	return byPartition(topic, listed, err)
}

// StableEnds returns each partition's last stable offset, indexed by partition.
func (c *Cluster) StableEnds(ctx context.Context, topic string) ([]int64, error) {
	listed, err := c.Admin.ListCommittedOffsets(ctx, topic)
	return byPartition(topic, listed, err)
}

// LedBy returns the partitions of a topic that a broker leads, in order.
func (c *Cluster) LedBy(ctx context.Context, topic string, id int) ([]int, error) {
	topics, err := c.Admin.ListTopics(ctx, topic)
	var led []int
	for _, partition := range topics[topic].Partitions.Sorted() {
		if int(partition.Leader) == id {
			led = append(led, int(partition.Partition))
		}
	}
	return led, errors.Join(err, topics.Error())
}

func byPartition(topic string, listed kadm.ListedOffsets, err error) ([]int64, error) {
	if err := errors.Join(err, listed.Error()); err != nil {
		return nil, fmt.Errorf("listing offsets of %s: %w", topic, err)
	}
	offsets := make([]int64, len(listed[topic]))
	for partition := range offsets {
		offsets[partition] = listed[topic][int32(partition)].Offset
	}
	return offsets, nil
}

// DeleteRecords moves log starts up to the given offsets, indexed by partition. A negative offset
// leaves its partition alone.
func (c *Cluster) DeleteRecords(ctx context.Context, topic string, before []int64) error {
	results, err := c.Admin.DeleteRecords(ctx, toOffsets(topic, before))
	return errors.Join(err, results.Error())
}

// Commit sets a memberless group's offsets, indexed by partition. A negative offset leaves its
// partition alone.
func (c *Cluster) Commit(ctx context.Context, group, topic string, offsets []int64) error {
	if err := c.Admin.CommitAllOffsets(ctx, group, toOffsets(topic, offsets)); err != nil {
		return fmt.Errorf("committing for %s: %w", group, err)
	}
	return nil
}

// Committed returns a group's offsets, indexed by partition, with -1 where it has none.
func (c *Cluster) Committed(ctx context.Context, group, topic string) ([]int64, error) {
	fetched, err := c.Admin.FetchOffsetsForTopics(ctx, group, topic)
	if err := errors.Join(err, fetched.Error()); err != nil {
		return nil, fmt.Errorf("reading the commits of %s: %w", group, err)
	}
	offsets := make([]int64, len(fetched[topic]))
	for partition := range offsets {
		offsets[partition] = fetched[topic][int32(partition)].At
	}
	return offsets, nil
}

func toOffsets(topic string, offsets []int64) kadm.Offsets {
	var result kadm.Offsets
	for partition, offset := range offsets {
		if offset >= 0 {
			result.AddOffset(topic, int32(partition), offset, -1)
		}
	}
	return result
}
