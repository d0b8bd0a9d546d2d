package kafka_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// delay makes every request to broker 0 take a while by the reader's clock, which otherwise stands still.
func (c *cluster) delay(by *atomic.Int64) *kafka.Reader {
	c.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if c.CurrentNode() == 0 {
			c.skip(time.Duration(by.Load()))
		}
		return nil, nil, false
	})
	return c.reader(func(config *kafka.Config) {
		config.Clock = func() time.Duration { return time.Duration(c.ahead.Load()) }
	})
}

// answered makes rounds of one look-up, and counts the requests. Each must have brought an answer.
func (c *cluster) answered(reader *kafka.Reader, partition int32, rounds int, pause time.Duration) (answers int) {
	sent := c.sentDuring(func() {
		for range rounds {
			if reader.LookUp(c.t.Context(), []sample.Lookup{lookupAt(partition, 4)}).Lookups[0].Failure == nil {
				answers++
			}
			c.skip(pause)
		}
	})
	var requests int
	for _, key := range sent {
		if key == kmsg.ListOffsets {
			requests++
		}
	}
	require.Equal(c.t, answers, requests)
	return answers
}

func TestLookupsBackOffFromASlowBrokerAlone(t *testing.T) {
	c := newCluster(t)
	var latency atomic.Int64
	reader := c.delay(&latency)
	reader.Poll(t.Context(), watchBilling)

	latency.Store(int64(time.Second))
	assert.Equal(t, 6, c.answered(reader, 0, 100, 0), "at once")
	assert.Equal(t, 100, c.answered(reader, 1, 100, 0), "by another broker")
	assert.InDelta(t, 17, c.answered(reader, 0, 120, time.Second/2), 1, "of two a second")

	latency.Store(0)
	c.skip(5 * time.Second)
	assert.Equal(t, 100, c.answered(reader, 0, 100, 0), "once it is well")
}

func TestADistantBrokerIsNotASlowOne(t *testing.T) {
	for latency, want := range map[time.Duration]int{400 * time.Millisecond: 100, 2 * time.Second: 5} {
		c := newCluster(t)
		var always atomic.Int64
		always.Store(int64(latency))
		reader := c.delay(&always)
		reader.Poll(t.Context(), watchBilling)

		assert.Equal(t, want, c.answered(reader, 0, 100, 0), latency)
	}
}

func (c *cluster) configure(settings map[string]string) {
	c.intercept(kmsg.DescribeConfigs, func(request kmsg.Request) (kmsg.Response, error) {
		resource := kmsg.DescribeConfigsResponseResource{ResourceName: "orders"}
		for _, name := range request.(*kmsg.DescribeConfigsRequest).Resources[0].ConfigNames {
			if value, set := settings[name]; set {
				resource.Configs = append(resource.Configs, kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: &value})
			}
		}
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		response.Resources = append(response.Resources, resource)
		return response, nil
	})
}

func TestVendorsTieredStorageIsRecognised(t *testing.T) {
	local := func(millis, bytes int64) sample.TopicConfig {
		return sample.TopicConfig{RemoteStorage: true, VendorTiering: true, LocalRetentionMillis: opt.Some(millis), LocalRetentionBytes: opt.Some(bytes)}
	}
	for _, test := range []struct {
		setting, value string
		want           sample.TopicConfig
	}{
		{"confluent.tier.enable", "true", local(1000, -1)},
		{"confluent.tier.enable", "false", sample.TopicConfig{}},
		{"redpanda.remote.read", "true", local(2000, 500)},
		{"redpanda.remote.read", "false", sample.TopicConfig{}},
		{"redpanda.storage.mode", "tiered", local(2000, 500)},
		{"redpanda.storage.mode", "cloud", local(0, 0)},
		{"redpanda.remote.readreplica", "bucket", local(0, 0)},
	} {
		c := newCluster(t)
		c.configure(map[string]string{
			test.setting: test.value, "confluent.tier.local.hotset.ms": "1000", "confluent.tier.local.hotset.bytes": "-1",
			"retention.local.target.ms": "2000", "retention.local.target.bytes": "500",
		})

		survey := c.reader().Survey(t.Context(), sample.KafkaScope{Topics: []string{"orders"}})

		test.want.At, test.want.Topic = survey.Configs[0].At, "orders"
		assert.Equal(t, test.want, survey.Configs[0], "%s=%s", test.setting, test.value)
		assert.Empty(t, logOffsets(survey, sample.OffsetLocalStart, "orders"))
	}
}

func TestBrokersThatReadRemoteCopiesFirstAreToldApart(t *testing.T) {
	for release, test := range map[string]struct {
		versions    *kversion.Versions
		remoteFirst bool
		pending     offsets
	}{
		"3.6": {kversion.V3_6_0(), true, offsets{}},
		"3.9": {kversion.V3_9_0(), true, offsets{0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5}},
		"4.0": {kversion.V4_0_0(), false, offsets{}},
	} {
		c := newCluster(t, kfake.MaxVersions(test.versions))
		c.configure(map[string]string{"remote.storage.enable": "true"})
		c.intercept(kmsg.ListOffsets, func(request kmsg.Request) (kmsg.Response, error) {
			const lastUploaded = -5
			partitions := request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions
			if partitions[0].Timestamp != lastUploaded {
				return nil, nil
			}
			topic := kmsg.ListOffsetsResponseTopic{Topic: "orders"}
			for _, p := range partitions {
				topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsResponseTopicPartition{Partition: p.Partition, Offset: int64(p.Partition) - 1})
			}
			response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
			response.Topics = append(response.Topics, topic)
			return response, nil
		})

		survey := c.reader().Survey(t.Context(), sample.KafkaScope{Topics: []string{"orders"}})

		require.Len(t, logOffsets(survey, sample.OffsetLocalStart, "orders"), 6, release)
		for _, read := range survey.Offsets {
			assert.Equal(t, test.remoteFirst && read.Kind == sample.OffsetLocalStart, read.RemoteFirst, release)
		}
		assert.Equal(t, test.pending, logOffsets(survey, sample.OffsetPendingUpload, "orders"), release)
	}
}
