package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/stats"
)

// The rules in this file are about lag that sits in one place. They compare the worst with the
// median of the rest, since the worst would drag a mean along.

const (
	// hotInput is how many times the median input makes a partition hot.
	hotInput = 3
	// hotRecords is how many times its siblings' records make a subtask's key hot.
	hotRecords = 2
	// skewedAge is how many times further behind than the rest a few partitions must be.
	skewedAge = 4
)

// skewedLag lists the partitions that fall behind, if they are few and the rest keep up.
func (f *facts) skewedLag() []*partitionFacts {
	if f.awaited || f.interrupted || f.heldUpDownstream() || !f.judged || f.behind < f.floor() {
		return nil
	}
	if !slices.ContainsFunc(f.live, func(p *partitionFacts) bool { return !p.lagging }) {
		return f.leftBehind()
	}
	var behind []*partitionFacts
	var rest []time.Duration
	for _, p := range f.live {
		switch {
		case p.unread || p.parked():
		case p.lagging:
			behind = append(behind, p)
		case p.Input.Value > 0:
			rest = append(rest, p.atLeast)
		}
	}
	if len(behind) == 0 || len(behind) > len(rest) || f.behind < skewedAge*stats.Median(rest) {
		return f.leftBehind()
	}
	if direction, _ := sumFlow(behind).trend(); direction == trendGrowing || (direction == trendLevel && f.overSLO()) {
		return behind
	}
	return nil
}

// leftBehind lists the partitions of the few owners that lose ground while all the others gain it.
func (f *facts) leftBehind() []*partitionFacts {
	var losing []*ownerFacts
	var gaining int
	for _, o := range f.owners {
		switch direction, _ := o.trend(); {
		case !o.lagging:
		case direction == trendClosing:
			gaining++
		case direction == trendGrowing && o.known:
			losing = append(losing, o)
		default:
			return nil
		}
	}
	if len(losing) > gaining {
		return nil
	}
	var behind []*partitionFacts
	for _, o := range losing {
		behind = append(behind, matching(o.partitions, func(p *partitionFacts) bool { return p.lagging })...)
	}
	return behind
}

// ownersOf lists the owners of some partitions.
func (f *facts) ownersOf(partitions []*partitionFacts) []*ownerFacts {
	return slices.DeleteFunc(slices.Clone(f.owners), func(o *ownerFacts) bool {
		return !slices.ContainsFunc(o.partitions, func(p *partitionFacts) bool { return slices.Contains(partitions, p) })
	})
}

func slowBroker(f *facts) *finding {
	behind := f.skewedLag()
	if len(behind) < 2 || !behind[0].Leader.Known || len(f.ownersOf(behind)) < 2 {
		return nil
	}
	leader := behind[0].Leader
	led := matching(f.live, func(p *partitionFacts) bool { return p.Leader == leader && p.Input.Value > 0 })
	elsewhere := slices.ContainsFunc(behind, func(p *partitionFacts) bool { return p.Leader != leader })
	if _, ratio := f.hottest(behind); elsewhere || 3*len(behind) < 2*len(led) || len(led) == len(f.live) || ratio >= hotInput {
		return nil
	}
	// Readers that are not known may all be one: with an even deal, it owns what one broker leads.
	if behind[0].Owner == "" {
		return nil
	}
	found := &finding{
		summary: say("The {} partitions that fall behind are all led by broker {}.", exact(len(behind)), exact(leader.Value)),
		scaling: ScalingWasted, advice: say("The readers keep up on the other brokers."),
	}
	if b := f.kafka.brokers[leader.Value]; b != nil {
		layout := behind[0].log.layout
		found.actions = []Text{say("Look at the disks and network of {}: it replies in {}, with {} of {} replicas in sync.",
			host(b.address), lasting(b.took), exact(layout.InSync), exact(layout.Replicas))}
	}
	found.actions = append(found.actions, say("Move leadership off that broker."))
	return found
}

// hottest is the partition with the most input among some, and its ratio to the rest of its topic.
func (f *facts) hottest(among []*partitionFacts) (*partitionFacts, float64) {
	hot := slices.MaxFunc(among, func(a, b *partitionFacts) int { return cmp.Compare(a.Input.Value, b.Input.Value) })
	var rest []float64
	for _, p := range f.live {
		if p != hot && p.topic == hot.topic {
			rest = append(rest, p.Input.Value)
		}
	}
	if len(rest) == 0 {
		return hot, 1
	}
	// Partitions that no key reaches say nothing about the others, if there are others to compare.
	if active := slices.DeleteFunc(slices.Clone(rest), func(input float64) bool { return input == 0 }); len(active) >= 2 {
		rest = active
	}
	// Less than one record in the window cannot be measured.
	return hot, hot.Input.Value / max(stats.Median(rest), 1/rateWindow.Seconds())
}

func hotPartition(f *facts) *finding {
	behind := f.skewedLag()
	if behind == nil {
		return nil
	}
	hot, ratio := f.hottest(behind)
	if ratio < hotInput || sumFlow(behind).processing.Value == 0 {
		return nil
	}
	found := &finding{
		summary: say("{} gets {} the input of the median partition, and falls behind.", hot.name(), times(ratio)),
		actions: []Text{say("Find the key that fills {}.", hot.name()), say("Rate-limit it at the producer, or salt or change the key.")},
	}
	// A reader that falls behind works flat out, so its rate is its capacity.
	reader := f.ownersOf([]*partitionFacts{hot})[0].processing.Value
	if hot.Owner == "" {
		reader = sumFlow(behind).processing.Value
	}
	found.scaling, found.advice = ScalingWasted, say("It alone gets {}, and one reader does {}.", perSecond(hot.Input.Value), perSecond(reader))
	if hot.Input.Value < reader {
		found.scaling, found.advice = ScalingLikely, say("A reader of its own would likely keep up: it gets {}, and one does {}.", perSecond(hot.Input.Value), perSecond(reader))
	}
	return found
}

// recordsRatio is how many times its siblings' records the hottest subtask takes.
func (b *bottleneck) recordsRatio() float64 {
	return b.hottest.Records.Value / max(b.othersRecords.Value, 1/rateWindow.Seconds())
}

func (v Vertex) keyed() bool {
	return slices.ContainsFunc(v.Inputs, func(in VertexInput) bool { return in.Strategy == "HASH" || in.Strategy == "CUSTOM" })
}

func (b *bottleneck) subtaskName() Text {
	return say("{} subtask {}", named(b.op.Name), exact(b.hottest.Index))
}

func hotKey(f *facts) *finding {
	b := f.bottleneck
	if !f.strained() || !b.uneven() || !b.vertex.keyed() || b.recordsRatio() < hotRecords {
		return nil
	}
	return &finding{
		summary: say("{} is {} busy with {} the records of its siblings.", b.subtaskName(), percent(b.hottest.Busy.Value), times(b.recordsRatio())),
		scaling: ScalingWasted, advice: say("One key always goes to one subtask."),
		actions: []Text{say("Route the hot key apart, or filter it if it is junk."), say("Salt the key and aggregate in two phases.")},
	}
}

func slowMember(f *facts) *finding {
	found := &finding{scaling: ScalingWasted, advice: say("The others keep up with the same work.")}
	mend := func(where string) []Text {
		look := say("Look at its host for CPU steal, GC or a slow disk.")
		if where != "" {
			look = say("Look at {} for CPU steal, GC or a slow disk.", host(where))
		}
		return []Text{look, say("Restart it, or move it to another host.")}
	}
	if b := f.bottleneck; b != nil {
		// More records would explain the busy time: that is a hot key, or an uneven assignment.
		costRatio := b.hottest.Busy.Value / max(b.othersBusy.Value, 0.01) / max(b.recordsRatio(), 0.01)
		if !f.strained() || !b.uneven() || b.recordsRatio() >= hotRecords || costRatio < 1.5 || stuckPartition(f) != nil {
			return nil
		}
		found.summary = say("{} is {} busy and its siblings {}, with no more records than they.",
			b.subtaskName(), percent(b.hottest.Busy.Value), percent(b.othersBusy.Value))
		found.actions = mend(b.hottest.Host)
		return found
	}
	behind := f.skewedLag()
	owners := f.ownersOf(behind)
	if len(owners) == 0 || !owners[0].known || 2*len(owners) > len(f.owners) || sumFlow(behind).processing.Value == 0 {
		return nil
	}
	var rest []float64
	for _, o := range f.owners {
		if !slices.Contains(owners, o) && o.input.Value > 0 {
			rest = append(rest, o.processing.Value)
		}
	}
	// The others keep up, so they can do at least what they do now.
	usual := stats.Median(rest)
	if slices.ContainsFunc(owners, func(o *ownerFacts) bool { return o.processing.Value > 0.85*usual }) || stuckPartition(f) != nil || slowBroker(f) != nil {
		return nil
	}
	slow := slices.MinFunc(owners, func(a, b *ownerFacts) int { return cmp.Compare(a.processing.Value, b.processing.Value) })
	found.summary = say("Member {} does {} where the others do {}.", slow.name(), perSecond(slow.processing.Value), perSecond(usual))
	if len(owners) > 1 {
		found.summary = say("{} members are slow: {} does {} where the others do {}.", exact(len(owners)), slow.name(), perSecond(slow.processing.Value), perSecond(usual))
	}
	found.actions = mend(slow.host)
	return found
}
