package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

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
