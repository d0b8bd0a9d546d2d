package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
)

func lookupAt(partition int32, offset int64) model.Lookup {
	return model.Lookup{Topic: "orders", Partition: partition, Millis: stampOf(offset).UnixMilli()}
}

func TestLookUpCostsOneRequestPerLeader(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)

	var sample model.Sample
	sent := c.sentDuring(func() {
		sample = reader.LookUp(t.Context(), []model.Lookup{lookupAt(3, 99), lookupAt(2, -60), lookupAt(1, 8), lookupAt(0, 4)})
	})

	found := func(lookup model.Lookup, offset int64) model.LookupReply {
		return model.LookupReply{Lookup: lookup, Offset: model.Some(offset), Stamp: model.Some(stampOf(offset).UnixMilli())}
	}
	assert.Equal(t, endsFromEachBroker, sent)
	assert.Equal(t, model.Sample{Lookups: []model.LookupReply{
		found(lookupAt(0, 4), 4),
		found(lookupAt(1, 8), 8),
		found(lookupAt(2, -60), 0),
		{Lookup: lookupAt(3, 99)}, // No record is that recent.
	}}, sample)
}

func TestLookUpsThatCannotBeMadeFailAlone(t *testing.T) {
	c := newCluster(t)

	sample := c.reader().LookUp(t.Context(), []model.Lookup{
		{Topic: "gone"}, lookupAt(0, 1), lookupAt(0, 2), {Topic: "orders", Partition: 1, Millis: -1}, lookupAt(6, 0),
	})

	var kinds []model.FailureKind
	for _, reply := range sample.Lookups {
		kinds = append(kinds, kindOf(reply.Failure))
	}
	require.Equal(t, []model.FailureKind{model.FailureNotFound, "", model.FailureOther, model.FailureOther, model.FailureNotFound}, kinds)
	assert.Equal(t, model.Some(int64(1)), sample.Lookups[1].Offset)
}
