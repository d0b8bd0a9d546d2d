package metricid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for _, want := range []ID{
		{Text: "12.Source__a[1].numRecordsIn", Kind: RecordsIn, Subtask: 12, Operator: "Source__a[1]"},
		{Text: "0.Map.currentOutputWatermark", Kind: ChainWatermark, Operator: "Map"},
		{Text: "0.Source__a.KafkaConsumer.records-lag-max", Kind: LagMax, Operator: "Source__a", Nested: true},
		{
			Text: "0.Source__a.KafkaSourceReader.topic.topic.partition.7.committedOffset",
			Kind: CommittedOffset, Operator: "Source__a", Nested: true, Topic: "topic", Partition: 7,
		},
	} {
		id, ok := Parse(want.Text)
		assert.True(t, ok)
		assert.Equal(t, want, id)
	}
}

func TestLookAlikesAreNotRead(t *testing.T) {
	for _, text := range []string{
		"0.numRecordsIn", "0.Map.numRecordsIn", "Source__a.x.numRecordsIn", "-1.Source__a.numRecordsIn",
		"0.Source__a.numRecordsInPerSecond", "0.Source__a.mine.numRecordsIn", "0.Sink__b.pendingRecords",
		"0.Source__a.topic.t.partition.x.currentOffset", "0.Source__a.topic.t.partition.4294967296.currentOffset",
		"0.Source__a.topic.t.partition.1.records-lag-max", "0.Source__a.split.t-1.watermark.currentWatermark",
	} {
		_, ok := Parse(text)
		assert.False(t, ok, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0.Source__a.KafkaSourceReader.topic.t.partition.1.currentOffset", "partition", uint16(3))
	f.Fuzz(func(t *testing.T, text, topic string, partition uint16) {
		if id, ok := Parse(text); ok {
			assert.GreaterOrEqual(t, min(id.Subtask, int(id.Partition)), 0)
			assert.Equal(t, id.Kind == CurrentOffset || id.Kind == CommittedOffset, id.Topic != "")
		}

		// Whatever an operator and a topic are called, they come back as Flink spelt them.
		spell := strings.NewReplacer(" ", "_", ",", "_", ".", "_", ":", "_").Replace
		operator := spell("Source: " + text)
		if topic = spell(topic); topic == "" {
			return
		}
		built := fmt.Sprintf("5.%s.KafkaSourceReader.topic.%s.partition.%d.currentOffset", operator, topic, partition)
		id, ok := Parse(built)
		require.True(t, ok)
		assert.Equal(t, ID{
			Text: built, Kind: CurrentOffset, Subtask: 5, Operator: operator, Nested: true, Topic: topic, Partition: int32(partition),
		}, id)
	})
}
