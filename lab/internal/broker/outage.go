package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/whylag/whylag/lab/internal/jvm"
)

// Kill ends a broker with no shutdown. Until Restart, the methods that wait give up at once.
func (c *Cluster) Kill(id int) error {
	return c.signal(id, func(process *jvm.Process) error {
		process.Stop()
		return nil
	})
}

// Restart starts a broker again on its data and ports, and does not wait for it.
func (c *Cluster) Restart(id int) error {
	return c.signal(id, func(process *jvm.Process) error {
		again, err := process.Restart()
		if err == nil {
			c.nodes[id-1].process = again
		}
		return err
	})
}

// Place puts a topic's partitions on brokers, and returns once the first of each list leads.
// Replicas are indexed by partition, and nil leaves a partition alone.
func (c *Cluster) Place(ctx context.Context, topic string, replicas [][]int32) error {
	var request kadm.AlterPartitionAssignmentsReq
	var moved kadm.TopicsSet
	for partition, brokers := range replicas {
		if brokers != nil {
			request.Assign(topic, int32(partition), brokers)
			moved.Add(topic, int32(partition))
		}
	}
	results, err := c.Admin.AlterPartitionAssignments(ctx, request)
	if err := errors.Join(err, results.Error()); err != nil {
		return fmt.Errorf("moving partitions of %s: %w", topic, err)
	}
	return c.until(ctx, "the new leaders of "+topic, func(ctx context.Context) error {
		// A partition that is not ready for an election is found out below.
		if _, err := c.Admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, moved); err != nil {
			return err
		}
		topics, err := c.Admin.ListTopicsWithInternal(ctx, topic)
		for partition, brokers := range replicas {
			now := topics[topic].Partitions[int32(partition)]
			if brokers != nil && (now.Leader != brokers[0] || !slices.Equal(now.Replicas, brokers) || len(now.ISR) < len(brokers)) {
				return errors.Join(fmt.Errorf("partition %d is led by %d, with %v in sync", partition, now.Leader, now.ISR), err)
			}
		}
		return err
	})
}

// LimitRequests sets Kafka's quota on the time that each broker spends on a user's requests, in
// percent of one thread. Zero lifts it.
func (c *Cluster) LimitRequests(ctx context.Context, user string, percent float64) error {
	results, err := c.Admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "user", Name: &user}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "request_percentage", Value: percent, Remove: percent == 0}},
	}})
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	if err != nil {
		return fmt.Errorf("setting the quota of %s: %w", user, err)
	}
	return nil
}
