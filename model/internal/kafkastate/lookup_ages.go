package kafkastate

import (
	"slices"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/timeindex"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// UnreadRecord is the oldest record that a subject has yet to read in a partition.
type UnreadRecord struct {
	topic  *topic
	log    *partitionLog
	offset int64
}

func (r UnreadRecord) bracket(now clock.Moment) timeindex.Bracket {
	return r.topic.bracket(r.log, r.offset, now)
}

// dated says that look-ups could tell no more that is worth knowing about when it was written.
func (p *lookupPlan) dated(r UnreadRecord) bool {
	b := r.bracket(p.now)
	return b.Closed() && b.Width() <= p.precision(b)
}

// Undated lists the oldest unread records that look-ups could date more exactly. It takes
// Evidence that has been measured.
func (k *Cluster) Undated(e *evidence.Evidence, rough bool) []UnreadRecord {
	var records []UnreadRecord
	plan := lookupPlan{now: e.Now, rough: rough}
	for i := range e.Partitions {
		p := &e.Partitions[i]
		explainedBySlowPolls := e.SlowInterval > 0 && p.Behind.Known && p.AtLeast == 0
		if p.State != report.PartitionLive || !p.Oldest.Known || explainedBySlowPolls {
			continue
		}
		t := k.topics[p.Topic]
		if r := (UnreadRecord{t, t.find(p.Partition.Partition), p.Oldest.Value}); !plan.dated(r) {
			records = append(records, r)
		}
	}
	return records
}

// narrow closes in on the oldest unread record of each partition. Partitions share rounds, except
// where two groups read the same one.
func (p *lookupPlan) narrow(records []UnreadRecord) {
	if len(records) == 0 {
		return
	}
	horizons := make(map[*topic]int64, len(p.topics))
	for _, t := range p.topics {
		horizons[t.topic] = t.horizon
	}
	var rounds [maxRounds][]sample.Lookup
	taken := map[*partitionLog]int{}
	for _, part := range records {
		horizon, planned := horizons[part.topic]
		if !planned || !part.topic.timestampsTrusted() || !p.usable(part.log) {
			continue
		}
		for _, millis := range p.narrowingTimes(part.bracket(p.now), horizon) {
			round := taken[part.log]
			if _, asked := part.log.index.At(millis); !asked && round < maxRounds {
				rounds[round] = append(rounds[round], sample.Lookup{Topic: part.topic.name, Partition: part.log.layout.Partition, Millis: millis})
				taken[part.log]++
			}
		}
	}
	for _, round := range rounds {
		p.add(round)
	}
}

// precision is the width, in milliseconds, at which a Bracket needs no more look-ups.
func (p *lookupPlan) precision(b timeindex.Bracket) int64 {
	age := p.now.Since(p.now.ElapsedAt(b.Before.Millis))
	if p.rough {
		return max(3*tightBracket, age/10).Milliseconds()
	}
	return max(tightBracket, age/50).Milliseconds()
}

// narrowingTimes tries either side of the estimate, which ends the search where input was even,
// and the middle, which ends it in any case.
func (p *lookupPlan) narrowingTimes(b timeindex.Bracket, horizon int64) []int64 {
	tight := p.precision(b)
	if !b.Closed() || b.Width() <= tight {
		return nil
	}
	times := []int64{b.Estimate() - tight/4, b.Estimate() + tight*2/3, b.After.Millis + b.Width()/2}
	return slices.DeleteFunc(times, func(t int64) bool { return t <= max(b.After.Millis, horizon) || t >= b.Before.Millis })
}
