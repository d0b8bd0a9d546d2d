package tally

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/keysample"
)

func tallyOf(field string, records ...wire.Record) keysample.Result {
	t := New(keysample.Query{Field: field, Top: 10})
	for _, record := range records {
		t.Add(wire.TopicPartition{}, record)
	}
	return t.Result(map[wire.TopicPartition]float64{{}: 1})
}

func TestAHotKeyOutlastsTheCapOnDistinctKeys(t *testing.T) {
	var records []wire.Record
	for i := range 3 * mostEntries {
		if records = append(records, wire.Record{Key: fmt.Append(nil, i)}); i%9 == 0 {
			records = append(records, wire.Record{Key: []byte("hot")})
		}
	}
	sample := tallyOf("", records...)
	assert.True(t, sample.Crowded)
	assert.LessOrEqual(t, sample.Distinct, mostEntries)
	assert.InDelta(t, 0.1, sample.Keys[0].Share, 0.001)
}

func TestNullEmptyAndLongKeysAreToldApart(t *testing.T) {
	long := "a" + strings.Repeat("é", 500)
	sample := tallyOf("", wire.Record{}, wire.Record{Key: []byte{}}, wire.Record{Key: []byte(long + "1")}, wire.Record{Key: []byte(long + "2")})
	assert.EqualValues(t, 1, sample.NoKey)
	require.Len(t, sample.Keys, 3)
	assert.InDelta(t, 0.25, sample.Keys[0].Share, 0)
	assert.Equal(t, long[:255], sample.Keys[1].Key.Start)
}

func TestFields(t *testing.T) {
	for _, c := range []struct{ field, value, want string }{
		{"customer.id", `{"customer":{"id":"a\u0062"}}`, "ab"},
		{"id", `{"id":12345678901234567890}`, "12345678901234567890"},
		{"items.1.sku", `{"items":[{"sku":"x"},{"sku":"y"}]}`, "y"},
		{`host\.name`, `{"host":{"name":"nested"},"host.name":"flat"}`, "flat"},
		{"@this", `{"@this":"literal"}`, "literal"},
		{"id", "\x00\x00\x00\x00\x07" + `{"id":true}`, "true"},
	} {
		sample := tallyOf(c.field, wire.Record{Value: []byte(c.value)})
		require.Len(t, sample.Keys, 1, c.field)
		assert.Equal(t, c.want, sample.Keys[0].Key.Start)
	}

	var records []wire.Record
	for _, value := range []string{"", `{"i*":1`, strings.Repeat("[", 1e6), `{"id":1}`, `{"i*":null}`} {
		records = append(records, wire.Record{Value: []byte(value)})
	}
	sample := tallyOf("i*", records...)
	assert.Equal(t, []int64{3, 2}, []int64{sample.NotJSON, sample.NoField})
}

func FuzzAnyNameCanBeAField(f *testing.F) {
	for _, name := range []string{"id", "a.b", "#", "*", "@reverse", "a|b", "{x}", "!true", "..", "#(a=1)"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || !utf8.ValidString(name) {
			t.Skip()
		}
		quoted, err := json.Marshal(name)
		require.NoError(t, err)
		value, _ := field(fmt.Appendf(nil, `{"outer":{%s:"found"}}`, quoted), fieldPath("outer."+strings.ReplaceAll(name, ".", `\.`)))
		assert.Equal(t, "found", string(value))
	})
}
