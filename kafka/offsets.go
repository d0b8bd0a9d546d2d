package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/whylag/whylag/kafka/internal/catalog"
	"github.com/whylag/whylag/kafka/internal/lane"
	"github.com/whylag/whylag/kafka/internal/refusal"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

// surveyBackoff is the first pause after a broker fails an optional call of a Survey.
const surveyBackoff = 15 * time.Second

// readOffsets reads one place in the logs with one request to each leader, sorted by broker.
func (p *pass) readOffsets(ctx context.Context, place sample.OffsetKind, plan catalog.Plan) []sample.LogOffsets {
	kind := lane.Kind{Name: string(place)}
	if place != sample.OffsetEnd && place != sample.OffsetStart {
		kind.Backoff = surveyBackoff
	}
	var readings []sample.LogOffsets
	for _, route := range plan.Leaderless {
		readings = append(readings, p.unaskedOffsets(place, route, func(string) *sample.Failure { return wire.NoLeader() }))
	}
	ledger := p.refusals.offsets[place]
	if held := p.holdTopics(ledger, plan); len(held) > 0 {
		var refused []catalog.Route
		plan.Led, refused = splitRoutes(plan.Led, held)
		for _, route := range refused {
			readings = append(readings, p.unaskedOffsets(place, route, func(topic string) *sample.Failure { return held[topic] }))
		}
	}
	for i, result := range p.askLeaders(ctx, kind, place, plan) {
		reading := result.Value
		if result.Failure != nil {
			reading = sample.LogOffsets{At: p.clock(), Kind: place, Failure: result.Failure}
		}
		reading.Broker = plan.Led[i].Broker.ID
		readings = append(readings, reading)
		for _, topic := range reading.Topics {
			ledger.Learn(topic.Topic, topic.Partitions[0].Failure) // Rights are to whole topics.
		}
	}
	slices.SortStableFunc(readings, func(a, b sample.LogOffsets) int { return cmp.Compare(a.Broker, b.Broker) })
	return readings
}

func (p *pass) holdTopics(ledger *refusal.Ledger, plan catalog.Plan) refusal.Held {
	var refused []string
	for _, route := range plan.Led {
		for _, topic := range route.Topics {
			if ledger.Standing(topic.Topic) != nil {
				refused = append(refused, topic.Topic)
			}
		}
	}
	slices.Sort(refused)
	return ledger.Hold(slices.Compact(refused), p.namedTopic)
}

// splitRoutes parts the topics that are held from the others. It returns no Route without topics.
func splitRoutes(routes []catalog.Route, held refusal.Held) (allowed, refused []catalog.Route) {
	for _, route := range routes {
		var asked, leftOut []sample.Assignment
		for _, topic := range route.Topics {
			if held[topic.Topic] == nil {
				asked = append(asked, topic)
			} else {
				leftOut = append(leftOut, topic)
			}
		}
		if asked != nil {
			allowed = append(allowed, catalog.Route{Broker: route.Broker, Topics: asked})
		}
		if leftOut != nil {
			refused = append(refused, catalog.Route{Broker: route.Broker, Topics: leftOut})
		}
	}
	return allowed, refused
}

// askLeaders gives a Result for each of plan.Led.
func (p *pass) askLeaders(ctx context.Context, kind lane.Kind, place sample.OffsetKind, plan catalog.Plan) []lane.Result[sample.LogOffsets] {
	return lane.All(ctx, p.lane, kind, leadersOf(plan), func(ctx context.Context, conn *wire.Conn, i int) (sample.LogOffsets, *wire.Fault) {
		return conn.LogOffsets(ctx, place, plan.Led[i].Topics)
	})
}

// unaskedOffsets stands in for a reply that was not asked for, with a Failure per partition.
func (p *pass) unaskedOffsets(place sample.OffsetKind, route catalog.Route, why func(topic string) *sample.Failure) sample.LogOffsets {
	reading := sample.LogOffsets{At: p.clock(), Kind: place, Broker: route.Broker.ID}
	for _, topic := range route.Topics {
		partitions := make([]sample.PartitionOffset, len(topic.Partitions))
		failure := why(topic.Topic)
		for i, partition := range topic.Partitions {
			partitions[i] = sample.PartitionOffset{Partition: partition, Failure: failure}
		}
		reading.Topics = append(reading.Topics, sample.TopicOffsets{Topic: topic.Topic, Partitions: partitions})
	}
	return reading
}

func leadersOf(plan catalog.Plan) []string {
	addresses := make([]string, len(plan.Led))
	for i, route := range plan.Led {
		addresses[i] = route.Broker.Address
	}
	return addresses
}
