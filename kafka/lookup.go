package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/whylag/whylag/kafka/internal/lane"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

// LookUp makes one round of look-ups by time, with one request to each leader. It gives one
// LookupReply per Lookup, sorted by topic and partition. A partition may appear once in a round:
// a repeat fails. If it has to read a Topology first, the Sample holds that too.
//
// A broker that has been slow to answer look-ups is left out for a while, and its look-ups fail.
func (r *Reader) LookUp(ctx context.Context, lookups []sample.Lookup) sample.Sample {
	p := pass{Reader: r, lane: r.lookupLane}
	lookups = slices.Clone(lookups)
	slices.SortStableFunc(lookups, comparePartitions)
	p.findLeaders(ctx, lookups)

	addresses, batches := p.routeLookups(lookups)
	for i, result := range p.askLookups(ctx, addresses, batches) {
		if result.Failure != nil {
			p.failLookups(result.Failure, batches[i]...)
		} else {
			p.sample.Lookups = append(p.sample.Lookups, result.Value...)
		}
	}
	slices.SortStableFunc(p.sample.Lookups, func(a, b sample.LookupReply) int {
		return cmp.Or(comparePartitions(a.Lookup, b.Lookup), cmp.Compare(a.Millis, b.Millis))
	})
	return p.result(ctx)
}

// findLeaders reads the layouts that the sorted look-ups need and no other lane has read lately.
func (p *pass) findLeaders(ctx context.Context, lookups []sample.Lookup) {
	var topics []string
	for _, lookup := range lookups {
		if len(topics) == 0 || topics[len(topics)-1] != lookup.Topic {
			topics = append(topics, lookup.Topic)
		}
	}
	if outdated := p.catalog.Outdated(topics); len(outdated) > 0 && p.reach(ctx) {
		p.readLayouts(ctx, outdated)
	}
}

// routeLookups batches the sorted look-ups by leader, and fails those that cannot be sent.
func (p *pass) routeLookups(lookups []sample.Lookup) (addresses []string, batches [][]sample.Lookup) {
	for i, lookup := range lookups {
		leader, failure := p.catalog.Leader(lookup.Topic, lookup.Partition)
		switch {
		case failure != nil && p.sample.Topology != nil && p.sample.Topology.Failure != nil:
			failure = p.sample.Topology.Failure
		case lookup.Millis < 0: // Kafka would take it for the log's start or end.
			failure = &sample.Failure{Kind: sample.FailureOther, Detail: "the time is before 1970"}
		case i > 0 && comparePartitions(lookup, lookups[i-1]) == 0:
			failure = &sample.Failure{Kind: sample.FailureOther, Detail: "the partition is already in this round"}
		}
		if failure == nil {
			failure = p.lookupPace.hold(leader.Address, p.clock())
		}
		if failure != nil {
			p.failLookups(failure, lookup)
			continue
		}
		batch := slices.Index(addresses, leader.Address)
		if batch < 0 {
			batch = len(addresses)
			addresses = append(addresses, leader.Address)
			batches = append(batches, nil)
		}
		batches[batch] = append(batches[batch], lookup)
	}
	return addresses, batches
}

func (p *pass) askLookups(ctx context.Context, addresses []string, batches [][]sample.Lookup) []lane.Result[[]sample.LookupReply] {
	return lane.All(ctx, p.lane, lane.Kind{Name: "look-ups"}, addresses,
		func(ctx context.Context, conn *wire.Conn, i int) ([]sample.LookupReply, *wire.Fault) {
			replies, took, fault := conn.LookUp(ctx, batches[i])
			p.lookupPace.charge(addresses[i], p.clock(), took, conn.Fastest(), len(batches[i]))
			return replies, fault
		})
}

func (p *pass) failLookups(failure *sample.Failure, lookups ...sample.Lookup) {
	for _, lookup := range lookups {
		p.sample.Lookups = append(p.sample.Lookups, sample.LookupReply{Lookup: lookup, Failure: failure})
	}
}

func comparePartitions(a, b sample.Lookup) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}
