package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const recordsInEachPartition = 50

// laggingCluster has the topic orders, with a partition led by each broker. Each of the groups has
// read none of it.
func laggingCluster(t *testing.T, brokers int, groups ...string) *kfake.Cluster {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(brokers), kfake.SeedTopics(int32(brokers), "orders"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	for i := range int32(brokers) {
		require.NoError(t, cluster.MoveTopicPartition("orders", i, i))
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, err)
	defer client.Close()
	var records []*kgo.Record
	var starts kadm.Offsets
	for i := range int32(brokers) {
		starts.AddOffset("orders", i, 0, -1)
		for range recordsInEachPartition {
			records = append(records, &kgo.Record{Topic: "orders", Partition: i})
		}
	}
	require.NoError(t, client.ProduceSync(t.Context(), records...).FirstErr())
	for _, group := range groups {
		require.NoError(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), group, starts))
	}
	return cluster
}
