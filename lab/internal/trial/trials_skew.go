package trial

import (
	"slices"

	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
)

// skewTrials are those in which the lag sits on a part of the work.
func skewTrials() []Trial {
	return []Trial{{
		"slow-broker-classic", "one broker of three answers late, and every member reads from all three",
		label(report.CauseSlowBroker, report.ScalingWasted),
		func(p *Plan, d *dice) { slowBroker(p, d, traffic.Classic) },
	}, {
		"slow-broker-848", "the same under KIP-848",
		label(report.CauseSlowBroker, report.ScalingWasted),
		func(p *Plan, d *dice) { slowBroker(p, d, traffic.KIP848) },
	}, {
		"hot-partition-group", "one partition gets about twice what a member can read",
		label(report.CauseHotPartition, report.ScalingWasted),
		func(p *Plan, d *dice) {
			p.useGroup(d, oneOf(d, 4, 5, 6), 2)
			heatPartition(p, d)
		},
	}, {
		"hot-partition-job", "the same in a chained job",
		label(report.CauseHotPartition, report.ScalingWasted).sameAlone(),
		func(p *Plan, d *dice) {
			p.useJob(d, oneOf(d, 4, 6))
			p.Partitions, p.Job.Spec.Chained = 2*p.Readers(), true
			heatPartition(p, d)
		},
	}, {
		"hot-key-severe", "one customer places most orders, over evenly loaded partitions",
		label(report.CauseHotKey, report.ScalingWasted).slowedAlone(),
		func(p *Plan, d *dice) { heatKey(p, d, 4, d.between(0.8, 0.92)) },
	}, {
		"hot-key-mild", "one customer places about half of them, on six subtasks",
		label(report.CauseHotKey, report.ScalingWasted).slowedAlone(),
		func(p *Plan, d *dice) { heatKey(p, d, 6, d.between(0.45, 0.6)) },
	}, {
		"slow-member-classic", "work is even, and one member reads at a fraction of the others' pace",
		label(report.CauseSlowMember, report.ScalingWasted),
		func(p *Plan, d *dice) { slowMember(p, d, traffic.Classic) },
	}, {
		"slow-member-848", "the same under KIP-848",
		label(report.CauseSlowMember, report.ScalingWasted),
		func(p *Plan, d *dice) { slowMember(p, d, traffic.KIP848) },
	}}
}

// slowBroker rests on a member getting one batch from each partition for each round trip, which
// is about 5 records as measured.
func slowBroker(p *Plan, d *dice, protocol traffic.Protocol) {
	const recordsPerTrip = 5
	p.Input.Normal = d.between(200, 260)
	p.useGroup(d, oneOf(d, 2, 3), 3)
	p.PlainGroup.Protocol = protocol
	share := p.starve(d)
	perPartition := p.Input.Normal / float64(p.Partitions)
	p.BrokerDelay = gapFor(share * perPartition / recordsPerTrip)
	p.expect(inputNear(1), laggingFallBehind(), onlyLaggingLag())
}

func heatPartition(p *Plan, d *dice) {
	capacity, overload := d.between(1.9, 2.5), d.between(1.7, 2.3)
	p.setCapacity(capacity)
	cold := 1 / float64(p.Partitions)
	hot := overload * capacity / float64(p.Readers())
	p.Lagging = []int{d.below(p.Partitions)}
	p.Input.After.Weights = slices.Repeat([]float64{cold}, p.Partitions)
	p.Input.After.Weights[p.Lagging[0]] = hot
	p.stepInput(1 - cold + hot)
	// Its reader keeps up with one other partition, and has the rest of its time for this one.
	p.fallBehind((capacity/float64(p.Readers()) - cold) / hot)
	p.expect(onePartitionGets(4), processingUnder(0.88))
}

func heatKey(p *Plan, d *dice, parallelism int, share float64) {
	p.useJob(d, parallelism)
	capacity := d.between(1.7, 2)
	p.setCapacity(capacity)
	p.Input.After.HotKeys = []traffic.HotKey{{Customer: "customer-0007", Share: share}}
	subtasks := float64(parallelism)
	p.fallBehind(capacity / subtasks / (share + (1-share)/subtasks))
	p.expect(inputNear(1), processingUnder(0.8), oneMapSubtaskTakes(share))
}

func slowMember(p *Plan, d *dice, protocol traffic.Protocol) {
	members, each := oneOf(d, 3, 4, 5), oneOf(d, 2, 3)
	p.useGroup(d, members, each)
	p.PlainGroup.Protocol = protocol
	p.PlainGroup.SlowPace = p.starve(d) * p.Input.Normal / float64(members)
	p.Lagging = span(d.below(members)*each, each)
	p.expect(inputNear(1), laggingFallBehind(), onlyLaggingLag())
}
