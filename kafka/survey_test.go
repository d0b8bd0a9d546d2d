package kafka_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func TestSurveyCoversTheTopicsThatPollFound(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, c.DeleteRecords("orders", 2, 4))
	producer := c.newClient(kgo.TransactionalID("open"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, producer.BeginTransaction())
	require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())
	reader := c.reader()
	poll := reader.Poll(t.Context(), watchBilling)

	survey := reader.Survey(t.Context(), watchBilling)

	assert.Len(t, layout(t, survey, "orders").Partitions, 6)
	assert.Len(t, survey.GroupLists, brokerCount)
	assert.Equal(t, offsets{0: 0, 1: 0, 2: 4, 3: 0, 4: 0, 5: 0}, logOffsets(survey, sample.OffsetStart, "orders"))
	assert.Equal(t, seededEnds, logOffsets(survey, sample.OffsetLastStable, "orders"))
	assert.Equal(t, int64(11), ends(poll, "orders")[0])
	assert.Empty(t, ends(survey, "orders"), "ends come only with the commits that they are compared with")
	require.Len(t, survey.Sizes, brokerCount)
	for broker, sizes := range survey.Sizes {
		require.Len(t, sizes.Partitions, 2, "only the leader's copy counts")
		assert.Equal(t, int32(broker), sizes.Partitions[0].Partition)
		assert.Positive(t, sizes.Partitions[0].Bytes)
	}
}

func TestFleetSurveyLeavesOutTheCostlyReadings(t *testing.T) {
	c := newCluster(t)
	reader, fleet := c.reader(), sample.KafkaScope{AllGroups: true}
	reader.Poll(t.Context(), fleet)

	sent := c.sentDuring(func() { reader.Survey(t.Context(), fleet) })

	lists := slices.Repeat([]kmsg.Key{kmsg.ListGroups}, brokerCount)
	assert.Equal(t, slices.Concat(lists, []kmsg.Key{kmsg.DescribeGroups, kmsg.Metadata}, endsFromEachBroker), sent)

	fleet.Topics = []string{reader.Survey(t.Context(), fleet).Topology.Topics[0].Name}
	configs := reader.Survey(t.Context(), fleet).Configs
	require.Len(t, configs, 1, "but not for a topic that is named")
	assert.Equal(t, fleet.Topics[0], configs[0].Topic)
}

func TestSurveyAddsAndRemovesTheFleetsGroups(t *testing.T) {
	c := newCluster(t)
	reader, fleet := c.reader(), sample.KafkaScope{AllGroups: true}
	reader.Poll(t.Context(), fleet)
	c.commit("shipping", "orders", 9)
	_, err := c.admin.DeleteGroup(t.Context(), "billing")
	require.NoError(t, err)

	reader.Survey(t.Context(), fleet)

	assert.Equal(t, offsets{0: 9}, commits(t, reader.Poll(t.Context(), fleet)))
}

func TestStorageIsReadOnceAMinuteOrForANewTopic(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, c.CreateTopic("audit", 1, map[string]string{
		"retention.ms": "3600000", "retention.bytes": "-1", "cleanup.policy": "compact", "message.timestamp.type": "LogAppendTime",
	}))
	reader, scope := c.reader(), sample.KafkaScope{Topics: []string{"audit"}}

	audit := reader.Survey(t.Context(), scope).Configs[0]
	assert.Equal(t, opt.Some(int64(3600000)), audit.RetentionMillis)
	assert.Equal(t, opt.Some(int64(-1)), audit.RetentionBytes)
	assert.Equal(t, "compact", audit.CleanupPolicy)
	assert.Equal(t, "LogAppendTime", audit.TimestampType)

	sent := c.sentDuring(func() { reader.Survey(t.Context(), scope) })
	assert.NotContains(t, sent, kmsg.DescribeConfigs)
	assert.NotContains(t, sent, kmsg.DescribeLogDirs)

	scope.Topics = []string{"orders", "audit"}
	assert.Len(t, reader.Survey(t.Context(), scope).Configs, 2)
	c.skip(time.Minute)
	assert.Len(t, reader.Survey(t.Context(), scope).Sizes, brokerCount)
}

func TestLocalStartsAreReadForTieredTopicsOnly(t *testing.T) {
	for want, versions := range map[sample.FailureKind]*kversion.Versions{"": kversion.Stable(), sample.FailureUnsupported: kversion.V3_0_0()} {
		c := newCluster(t, kfake.MaxVersions(versions))
		c.createTopic("audit", 1)
		require.NoError(t, c.DeleteRecords("orders", 0, 4))
		c.intercept(kmsg.DescribeConfigs, func(request kmsg.Request) (kmsg.Response, error) {
			response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
			response.Resources = []kmsg.DescribeConfigsResponseResource{{ResourceName: "audit"}, {
				ResourceName: "orders",
				Configs:      []kmsg.DescribeConfigsResponseResourceConfig{{Name: "remote.storage.enable", Value: new("true")}},
			}}
			return response, nil
		})

		survey := c.reader().Survey(t.Context(), sample.KafkaScope{Topics: []string{"audit", "orders"}})

		last := survey.Offsets[len(survey.Offsets)-1]
		assert.Equal(t, sample.OffsetLocalStart, last.Kind)
		assert.Equal(t, want, kindOf(last.Failure))
		assert.Empty(t, logOffsets(survey, sample.OffsetLocalStart, "audit"))
		if want == "" {
			assert.Equal(t, int64(4), logOffsets(survey, sample.OffsetLocalStart, "orders")[0])
		}
	}
}

// optionalFailures is what became of each of a Survey's optional readings.
type optionalFailures struct{ members, configs, sizes sample.FailureKind }

func TestOptionalCallLosesOnlyItsOwnReading(t *testing.T) {
	drop := func(c *cluster, key kmsg.Key) {
		c.intercept(key, func(kmsg.Request) (kmsg.Response, error) { return nil, errors.New("dropped") })
	}
	refuse := func(c *cluster, key kmsg.Key) {
		c.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: kerr.ClusterAuthorizationFailed, Count: -1})
	}
	hang := func(c *cluster, key kmsg.Key) {
		c.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
	}
	for name, test := range map[string]struct {
		key   kmsg.Key
		spoil func(*cluster, kmsg.Key)
		want  optionalFailures
		// backoff is a time, past the usual pace, at which the call must still not be repeated.
		backoff time.Duration
	}{
		"members dropped": {kmsg.DescribeGroups, drop, optionalFailures{members: sample.FailureUnreachable}, 5 * time.Second},
		"configs dropped": {kmsg.DescribeConfigs, drop, optionalFailures{configs: sample.FailureUnreachable}, time.Minute},
		"configs refused": {kmsg.DescribeConfigs, refuse, optionalFailures{configs: sample.FailureForbidden}, time.Minute},
		"configs hang":    {kmsg.DescribeConfigs, hang, optionalFailures{configs: sample.FailureTimeout}, time.Minute},
		"sizes dropped":   {kmsg.DescribeLogDirs, drop, optionalFailures{sizes: sample.FailureUnreachable}, time.Minute},
		"sizes refused":   {kmsg.DescribeLogDirs, refuse, optionalFailures{sizes: sample.FailureForbidden}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			test.spoil(c, test.key)
			reader := c.reader(withTimeout(2 * time.Second))
			reader.Poll(t.Context(), watchBilling)

			survey := reader.Survey(t.Context(), watchBilling)
			assert.Equal(t, test.want, optionalFailures{kindOf(survey.Members[0].Failure), kindOf(survey.Configs[0].Failure), kindOf(survey.Sizes[0].Failure)})
			assert.Equal(t, seededEnds, logOffsets(survey, sample.OffsetLastStable, "orders"))

			c.skip(test.backoff)
			assert.NotContains(t, c.sentDuring(func() { survey = reader.Survey(t.Context(), watchBilling) }), test.key)
			assert.Equal(t, seededEnds, logOffsets(survey, sample.OffsetLastStable, "orders"))

			c.skip(6 * time.Minute)
			assert.Contains(t, c.sentDuring(func() { reader.Survey(t.Context(), watchBilling) }), test.key)
		})
	}
}

func TestCallThatTheBrokerLacksIsUnsupported(t *testing.T) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.DescribeLogDirs.Int16(), -1)
	c := newCluster(t, kfake.MaxVersions(versions))

	survey := c.reader().Survey(t.Context(), sample.KafkaScope{Topics: []string{"orders"}})

	assert.Equal(t, sample.FailureUnsupported, kindOf(survey.Sizes[0].Failure))
	assert.Nil(t, survey.Configs[0].Failure)
}
