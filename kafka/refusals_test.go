package kafka_test

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/sample"
)

// watch polls once a second by the reader's clock, and surveys every five. It returns the last of each.
func (c *cluster) watch(reader *kafka.Reader, scope sample.KafkaScope, span time.Duration) (poll, survey sample.Sample) {
	for second := range int(span.Seconds()) {
		poll = reader.Poll(c.t.Context(), scope)
		if second%5 == 0 {
			survey = reader.Survey(c.t.Context(), scope)
		}
		c.skip(time.Second)
	}
	return poll, survey
}

// countNames counts the groups or topics in the reader's requests of one kind. A broker would log a
// denial for each that it refuses.
func (c *cluster) countNames(key kmsg.Key) *atomic.Int64 {
	var names atomic.Int64
	c.intercept(key, func(request kmsg.Request) (kmsg.Response, error) {
		n := 1
		switch request := request.(type) {
		case *kmsg.OffsetFetchRequest:
			n = len(request.Groups)
		case *kmsg.DescribeGroupsRequest:
			n = len(request.Groups)
		case *kmsg.MetadataRequest:
			n = len(request.Topics)
		case *kmsg.ListOffsetsRequest:
			n = len(request.Topics)
		}
		names.Add(int64(n))
		return nil, nil
	})
	return &names
}

func TestFiftyForbiddenGroupsAreAskedForOneASecond(t *testing.T) {
	c := newCluster(t)
	for i := range 49 {
		c.commit(fmt.Sprint("group-", i), "orders", 1)
	}
	denial := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch, kmsg.DescribeGroups}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	fetched, described := c.countNames(kmsg.OffsetFetch), c.countNames(kmsg.DescribeGroups)
	reader, fleet := c.reader(), sample.KafkaScope{AllGroups: true}

	poll, survey := c.watch(reader, fleet, 20*time.Second)

	assert.InDelta(t, 50+20, fetched.Load(), 10)
	assert.Zero(t, described.Load())
	require.Len(t, poll.Commits, 50)
	require.Len(t, survey.Members, 50)
	for i, commits := range poll.Commits {
		assert.Equal(t, sample.FailureForbidden, kindOf(commits.Failure))
		assert.Empty(t, commits.Topics)
		assert.Equal(t, sample.FailureForbidden, kindOf(survey.Members[i].Failure))
	}

	denial.Remove()
	poll, survey = c.watch(reader, fleet, 6*time.Second)
	for i, commits := range poll.Commits {
		assert.Nil(t, commits.Failure, "one that is allowed brings on the others")
		assert.Nil(t, survey.Members[i].Failure)
	}
}

func TestEachRefusedRequestBacksOffAndRecovers(t *testing.T) {
	for _, test := range []struct {
		key  kmsg.Key
		code *kerr.Error
		// most is the names that may be asked for in three minutes, of which six tries fit the pauses.
		most     int64
		recovery time.Duration
		failure  func(poll, survey sample.Sample) *sample.Failure
	}{
		{kmsg.OffsetFetch, kerr.GroupAuthorizationFailed, 6, time.Minute,
			func(poll, _ sample.Sample) *sample.Failure { return poll.Commits[0].Failure }},
		{kmsg.DescribeGroups, kerr.GroupAuthorizationFailed, 6, time.Minute,
			func(_, survey sample.Sample) *sample.Failure { return survey.Members[0].Failure }},
		{kmsg.Metadata, kerr.TopicAuthorizationFailed, 6, time.Minute,
			func(_, survey sample.Sample) *sample.Failure { return survey.Topology.Topics[0].Failure }},
		// Ends, starts and last stable offsets.
		{kmsg.ListOffsets, kerr.TopicAuthorizationFailed, 3 * 6 * brokerCount, time.Minute,
			func(poll, _ sample.Sample) *sample.Failure { return poll.Offsets[0].Topics[0].Partitions[0].Failure }},
		// Once by Poll, and then by Survey.
		{kmsg.ListGroups, kerr.ClusterAuthorizationFailed, (1 + 7) * brokerCount, time.Minute,
			func(_, survey sample.Sample) *sample.Failure { return survey.GroupLists[0].Failure }},
	} {
		t.Run(test.key.Name(), func(t *testing.T) {
			c := newCluster(t)
			denial := c.Fault(kfake.Fault{Keys: []kmsg.Key{test.key}, TopLevel: test.key == kmsg.ListGroups, Err: test.code, Count: -1})
			names, reader := c.countNames(test.key), c.reader()

			assert.Equal(t, sample.FailureForbidden, kindOf(test.failure(c.watch(reader, watchBilling, 3*time.Minute))))
			assert.Positive(t, names.Load())
			assert.LessOrEqual(t, names.Load(), test.most)

			denial.Remove()
			poll, survey := c.watch(reader, watchBilling, test.recovery+6*time.Second)
			assert.Nil(t, test.failure(poll, survey))
			assert.Equal(t, seededEnds, ends(poll, "orders"))
		})
	}
}

func TestARefusedConfigBacksOffWhileItsTopicComesAndGoes(t *testing.T) {
	c := newCluster(t)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs, kmsg.DescribeLogDirs}, Err: kerr.ClusterAuthorizationFailed, Count: -1})
	configs, sizes, reader := c.countNames(kmsg.DescribeConfigs), c.countNames(kmsg.DescribeLogDirs), c.reader()

	for range 20 {
		_, survey := c.watch(reader, sample.KafkaScope{Topics: []string{"orders"}}, 5*time.Second)
		require.Equal(t, sample.FailureForbidden, kindOf(survey.Configs[0].Failure))
		c.watch(reader, sample.KafkaScope{}, 5*time.Second)
	}

	assert.EqualValues(t, 1, configs.Load())
	assert.EqualValues(t, brokerCount, sizes.Load())
}

func TestAGroupThatReadsAForbiddenTopicIsAskedForItsOtherTopics(t *testing.T) {
	c := newCluster(t)
	c.createTopic("payments", 1)
	c.join("billing", "payments")
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Topic: "payments", Err: kerr.TopicAuthorizationFailed, Count: -1})
	var whole atomic.Int64
	c.intercept(kmsg.OffsetFetch, func(request kmsg.Request) (kmsg.Response, error) {
		if request.(*kmsg.OffsetFetchRequest).Groups[0].Topics == nil {
			whole.Add(1)
		}
		return nil, nil
	})

	poll, _ := c.watch(c.reader(), watchBilling, time.Minute)

	assert.Equal(t, seededCommits, commits(t, poll))
	assert.InDelta(t, 4, whole.Load(), 1, "of 60 polls")
}

func TestFailedLoginsBackOff(t *testing.T) {
	for name, login := range map[string]func(*kafka.Config){
		"a wrong password": loggingInWith("wrong"),
		"no login":         func(*kafka.Config) {},
	} {
		c := newSecuredCluster(t)
		var dials atomic.Int64
		reader := c.reader(login, func(config *kafka.Config) {
			config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
				dials.Add(1)
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		})

		poll, _ := c.watch(reader, watchBilling, 2*time.Minute)

		assert.Contains(t, poll.Topology.Failure.Detail, "login", name)
		assert.LessOrEqual(t, dials.Load(), int64(2*8), "%s: eight tries, each of which may ask what the port wants", name)
	}
}
