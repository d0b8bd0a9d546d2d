package kafka

import (
	"context"
	"slices"
	"sync"

	"github.com/whylag/whylag/kafka/internal/catalog"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

// Snapshot is a Poll together with the Members and log starts of the groups in scope and, unless that
// is all of them, the last stable offsets. It asks for them side by side, so from a cold start it is
// nine round trips deep on Kafka 3.0 or later, connecting included; or ten where members of a KIP-848
// group read a topic with no commits. TLS and a login add their own.
func (r *Reader) Snapshot(ctx context.Context, scope sample.KafkaScope) sample.Sample {
	p := pass{Reader: r, lane: r.pollLane, scope: scope}
	beside := pass{Reader: r, lane: r.surveyLane}
	third := pass{Reader: r, lane: r.lookupLane}
	if !p.reach(ctx) {
		return p.result(ctx)
	}
	brokers := addressesOf(r.catalog.Brokers())
	beside.lane.Connect(brokers)
	if !scope.AllGroups {
		third.lane.Connect(brokers)
	}
	p.listGroups(ctx)
	groups := r.catalog.Groups(scope)
	p.readGroups(ctx, &beside, groups)

	topics := r.catalog.Topics(groups, scope.Topics)
	p.readLayouts(ctx, topics)
	plan := r.catalog.Plan(topics)
	var starts, lastStable []sample.LogOffsets
	var others sync.WaitGroup
	others.Go(func() { starts = beside.readOffsets(ctx, sample.OffsetStart, plan) })
	if !scope.AllGroups {
		others.Go(func() { lastStable = third.readOffsets(ctx, sample.OffsetLastStable, plan) })
	}
	p.readEnds(ctx, topics)
	others.Wait()
	if p.leadersSoughtAt.Known { // Some may have moved.
		starts = beside.readOffsets(ctx, sample.OffsetStart, r.catalog.Plan(topics))
	}
	p.sample.Offsets = slices.Concat(p.sample.Offsets, starts, lastStable)
	return p.result(ctx)
}

// readGroups reads the commits and then the layouts of their topics, while another pass reads the members.
func (p *pass) readGroups(ctx context.Context, beside *pass, groups []string) {
	places := p.catalog.Places(groups)
	laidOut := make(chan struct{})
	described := make(chan struct{})
	hasConsumers := slices.ContainsFunc(places, func(place catalog.Place) bool { return place.Protocol == wire.ProtocolConsumer })
	topicName := func(id string) string {
		if hasConsumers {
			<-laidOut
		}
		return p.catalog.TopicName(id)
	}
	go func() {
		defer close(described)
		beside.readMembers(ctx, groups, topicName)
	}()
	p.readCommits(ctx, groups)
	// Where every group is classic, the members come with the commits, and one request lays out all.
	if !hasConsumers {
		<-described
	}
	p.readLayouts(ctx, p.catalog.Topics(groups, p.scope.Topics))
	close(laidOut)
	<-described

	if !slices.Equal(places, p.catalog.Places(groups)) { // A group had to be searched for.
		beside.sample.Members = nil
		beside.readMembers(ctx, groups, topicName)
	}
	p.sample.Members = beside.sample.Members
}
