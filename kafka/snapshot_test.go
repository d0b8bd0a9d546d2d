package kafka_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/sample"
)

const roundTrip = 70 * time.Millisecond

// distant makes each request take one round trip.
type distant struct{ net.Conn }

func (d distant) Write(request []byte) (int, error) {
	time.Sleep(roundTrip)
	return d.Conn.Write(request)
}

// newVirtualCluster is for a synctest bubble, where nothing but a round trip takes any time.
func newVirtualCluster(t *testing.T, network *kfake.VirtualNetwork) *cluster {
	t.Helper()
	fake, err := kfake.NewCluster(kfake.Ports(9091, 9092, 9093), kfake.ListenFn(network.Listen))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	c := &cluster{Cluster: fake, t: t}
	c.client = c.newClient(kgo.Dialer(network.DialContext))
	c.admin = kadm.NewClient(c.client)
	return c
}

func TestColdSnapshotIsAtMostTenRoundTripsDeep(t *testing.T) {
	fleet := sample.KafkaScope{AllGroups: true}
	for name, test := range map[string]struct {
		groups, depth int
		scope         sample.KafkaScope
		// Further groups with a member. The classic one reads a topic that has no commits.
		classic, modern bool
	}{
		"a few groups":      {groups: 3, scope: fleet, depth: 9},
		"many groups":       {groups: 200, scope: fleet, depth: 9},
		"one group of many": {groups: 20, scope: sample.KafkaScope{Groups: []string{"group-001"}}, depth: 9},
		"classic members":   {groups: 20, scope: fleet, classic: true, depth: 9},
		"both protocols":    {groups: 20, scope: fleet, classic: true, modern: true, depth: 10},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var network kfake.VirtualNetwork
				c := newVirtualCluster(t, &network)
				for i := range test.groups {
					c.createTopic(fmt.Sprint("topic-", i), 15)
					c.commit(fmt.Sprintf("group-%03d", i), fmt.Sprint("topic-", i), make([]int64, 15)...)
				}
				c.createTopic("audit", 3)
				if test.classic {
					c.join("classic", "audit", kgo.Dialer(network.DialContext))
				}
				if test.modern {
					c.join("modern", "topic-0", kgo.Dialer(network.DialContext), kgo.ServerSideBalancer())
				}
				reader := newReader(t, kafka.Config{Bootstrap: c.ListenAddrs()[:1], Dial: func(ctx context.Context, kind, address string) (net.Conn, error) {
					time.Sleep(roundTrip)
					conn, err := network.DialContext(ctx, kind, address)
					return distant{conn}, err
				}})

				var s sample.Sample
				depth := timed(func() { s = reader.Snapshot(t.Context(), test.scope) }) / roundTrip

				assert.LessOrEqual(t, int(depth), test.depth)
				require.Len(t, s.Members, len(s.Commits))
				for i, members := range s.Members {
					assert.Nil(t, members.Failure)
					assert.Nil(t, s.Commits[i].Failure)
					for _, member := range members.Members {
						require.Len(t, member.Assigned, 1)
						assert.Len(t, ends(s, member.Assigned[0].Topic), len(member.Assigned[0].Partitions))
					}
				}
				assert.Len(t, ends(s, "topic-1"), 15)
				assert.Len(t, logOffsets(s, sample.OffsetStart, "topic-1"), 15)
				assert.Equal(t, test.scope.AllGroups, len(logOffsets(s, sample.OffsetLastStable, "topic-1")) == 0)
			})
		})
	}
}

func TestSnapshotReadsCommitsBeforeEnds(t *testing.T) {
	sample := newCluster(t).reader().Snapshot(t.Context(), watchBilling)

	assert.Equal(t, seededCommits, commits(t, sample))
	assert.Equal(t, seededEnds, ends(sample, "orders"))
	for _, reading := range sample.Offsets {
		assert.GreaterOrEqual(t, reading.At-reading.Took, sample.Commits[0].At)
	}
}

func TestSnapshotDescribesAGroupThatHadToBeSearchedFor(t *testing.T) {
	c := newCluster(t)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListGroups}, TopLevel: true, Err: kerr.ClusterAuthorizationFailed, Count: -1})

	sample := c.reader().Snapshot(t.Context(), watchBilling)

	assert.Equal(t, seededCommits, commits(t, sample))
	require.Len(t, sample.Members, 1)
	assert.Equal(t, "Empty", sample.Members[0].State)
}

func TestSnapshotLosesOnlyWhatASilentBrokerLeads(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	silent := (c.CoordinatorFor("billing") + 1) % brokerCount
	c.gates[silent].freeze()
	reader := c.reader(withTimeout(2*time.Second), func(config *kafka.Config) { config.Bootstrap = c.ListenAddrs() })

	s := reader.Snapshot(t.Context(), watchBilling)

	assert.Equal(t, seededCommits, commits(t, s))
	assert.Equal(t, "Empty", s.Members[0].State)
	assert.Equal(t, endsWithout(silent), ends(s, "orders"))
	assert.Equal(t, endsWithout(silent), logOffsets(s, sample.OffsetLastStable, "orders"))
	assert.Len(t, logOffsets(s, sample.OffsetStart, "orders"), len(endsWithout(silent)))
}
