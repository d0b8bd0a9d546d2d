package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// tieredLog is how brokers describe a topic with two days of records.
type tieredLog struct {
	config TopicConfig
	// local is how far back the local log goes, and pending how far back nothing has been uploaded.
	// For 0 the first is the whole log, and the second is not told.
	local, pending time.Duration
	remoteFirst    bool
	// failure is that of every request for local starts.
	failure *Failure
}

// watch has readers that are five hours behind.
func (l tieredLog) watch(t *testing.T) *sim {
	s := newSim(t)
	topic := s.addTopic("orders", 4, 2*day, steady(1000))
	topic.config, topic.config.Topic = l.config, "orders"
	topic.fallBehind(5 * time.Hour)
	for _, p := range topic.parts {
		p.limit = 250
		if l.local > 0 {
			p.localStart = p.endAt(-l.local)
		}
	}
	s.alter = func(sample *Sample) {
		var readings []LogOffsets
		for _, read := range sample.Offsets {
			switch {
			case read.Kind != OffsetLocalStart:
			case l.config.VendorTiering:
				continue
			case l.failure != nil:
				read.Topics, read.Failure = nil, l.failure
			default:
				read.RemoteFirst = l.remoteFirst
			}
			readings = append(readings, read)
			if read.Kind == OffsetLocalStart && l.pending > 0 {
				partitions := slices.Clone(read.Topics[0].Partitions)
				for i, p := range partitions {
					partitions[i].Offset = int64(topic.parts[p.Partition].endAt(-l.pending))
				}
				readings = append(readings, LogOffsets{At: read.At, Kind: OffsetPendingUpload, Broker: read.Broker, Topics: []TopicOffsets{{Topic: "orders", Partitions: partitions}}})
			}
		}
		sample.Offsets = readings
	}
	s.run(time.Minute)
	return s
}

func tieredFor(local time.Duration) TopicConfig {
	return TopicConfig{RemoteStorage: true, LocalRetentionMillis: Some(local.Milliseconds()), LocalRetentionBytes: Some[int64](-2)}
}

func refusedConfig() TopicConfig { return TopicConfig{Failure: &Failure{Kind: FailureForbidden}} }

func TestLookupsGoOnlyAsFarAsNoRemoteCopyIsRead(t *testing.T) {
	t.Parallel()
	vendor := func(local time.Duration, bytes int64) TopicConfig {
		return TopicConfig{RemoteStorage: true, VendorTiering: true, LocalRetentionMillis: Some(local.Milliseconds()), LocalRetentionBytes: Some(bytes)}
	}
	for name, test := range map[string]struct {
		log  tieredLog
		safe time.Duration
	}{
		"3.9":                         {tieredLog{config: tieredFor(day), local: day, pending: 40 * time.Minute, remoteFirst: true}, 40 * time.Minute},
		"3.9, config refused":         {tieredLog{config: refusedConfig(), pending: 40 * time.Minute, remoteFirst: true}, 40 * time.Minute},
		"4.0, a local log of minutes": {tieredLog{config: refusedConfig(), local: 4 * time.Minute}, 4 * time.Minute},
		"a vendor's, by time":         {tieredLog{config: vendor(2*time.Hour, -1)}, 2 * time.Hour},
		"a vendor's, by size":         {tieredLog{config: vendor(day, 1<<30)}, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			s := test.log.watch(t)
			assert.GreaterOrEqual(t, s.earliest, simStart.Add(-test.safe).UnixMilli())
			assert.Less(t, s.earliest, simStart.Add(-test.safe/5).UnixMilli(), "what is local is used")
			assert.False(t, s.run(0).Lag.Behind.Known)
		})
	}
}

func TestNoLookupsWhereAnyCouldReadRemoteStorage(t *testing.T) {
	t.Parallel()
	for name, log := range map[string]tieredLog{
		"3.6 to 3.8":                   {config: tieredFor(3 * day), remoteFirst: true},
		"3.6 to 3.8, config refused":   {config: refusedConfig(), local: day, remoteFirst: true},
		"3.9, segments of seconds":     {config: tieredFor(day), local: day, pending: 20 * time.Second, remoteFirst: true},
		"no word of the local log":     {config: refusedConfig(), failure: &Failure{Kind: FailureTimeout}},
		"records in object store only": {config: TopicConfig{RemoteStorage: true, VendorTiering: true, LocalRetentionMillis: Some[int64](0)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := log.watch(t)
			r := s.run(0)
			assert.Zero(t, s.rounds)
			assert.Contains(t, words(r.Notes), "remote storage")
			assert.Equal(t, StatusCritical, r.Status)
			assert.NotContains(t, r.Verdict.Summary.String(), "Measuring")
		})
	}
}

func TestAnUntieredTopicIsLookedUpAtOnceWithoutItsConfig(t *testing.T) {
	t.Parallel()
	for name, log := range map[string]tieredLog{
		"before 3.5": {config: refusedConfig(), failure: &Failure{Kind: FailureUnsupported}},
		"3.6 to 3.8": {config: refusedConfig(), remoteFirst: true},
		"3.9":        {config: refusedConfig(), pending: 3 * day, remoteFirst: true},
	} {
		assert.InEpsilon(t, 5*3600, log.watch(t).reports[3].Lag.Behind.Value.Seconds(), 0.01, name)
	}
}

func TestAPastThatIsStillBeingLookedUpGivesNoNormal(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.addTopic("orders", 4, 7*time.Hour, between(1000, 3000, -2*time.Hour, forever))
	// The broker answers the first rounds, which reach back about an hour, and is then left alone.
	s.alter = func(sample *Sample) {
		for i, reply := range sample.Lookups {
			if s.rounds > 32 {
				sample.Lookups[i] = LookupReply{Lookup: reply.Lookup, Failure: &Failure{Kind: FailureTimeout}}
			}
		}
	}
	require.False(t, s.run(10*time.Second).Rates.Normal.Known, "the last hour alone would make the spike normal")

	s.alter = nil
	assert.InEpsilon(t, 1000, s.run(time.Minute).Rates.Normal.Value, 0.01)
}
