package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func lookupAt(partition int32, offset int64) sample.Lookup {
	return sample.Lookup{Topic: "orders", Partition: partition, Millis: stampOf(offset).UnixMilli()}
}

func TestLookUpCostsOneRequestPerLeader(t *testing.T) {
	c := newCluster(t)
	reader := c.reader()
	reader.Poll(t.Context(), watchBilling)

	var s sample.Sample
	sent := c.sentDuring(func() {
		s = reader.LookUp(t.Context(), []sample.Lookup{lookupAt(3, 99), lookupAt(2, -60), lookupAt(1, 8), lookupAt(0, 4)})
	})

	found := func(lookup sample.Lookup, offset int64) sample.LookupReply {
		return sample.LookupReply{Lookup: lookup, Offset: opt.Some(offset), Stamp: opt.Some(stampOf(offset).UnixMilli())}
	}
	assert.Equal(t, endsFromEachBroker, sent)
	assert.Equal(t, sample.Sample{Lookups: []sample.LookupReply{
		found(lookupAt(0, 4), 4),
		found(lookupAt(1, 8), 8),
		found(lookupAt(2, -60), 0),
		{Lookup: lookupAt(3, 99)}, // No record is that recent.
	}}, s)
}

func TestLookUpsThatCannotBeMadeFailAlone(t *testing.T) {
	c := newCluster(t)

	s := c.reader().LookUp(t.Context(), []sample.Lookup{
		{Topic: "gone"}, lookupAt(0, 1), lookupAt(0, 2), {Topic: "orders", Partition: 1, Millis: -1}, lookupAt(6, 0),
	})

	var kinds []sample.FailureKind
	for _, reply := range s.Lookups {
		kinds = append(kinds, kindOf(reply.Failure))
	}
	require.Equal(t, []sample.FailureKind{sample.FailureNotFound, "", sample.FailureOther, sample.FailureOther, sample.FailureNotFound}, kinds)
	assert.Equal(t, opt.Some(int64(1)), s.Lookups[1].Offset)
}
