package trial

import (
	"time"

	"github.com/whylag/whylag/model/report"
)

// calmTrials are the faults under which lag does not grow.
func calmTrials() []Trial {
	return []Trial{{
		"draining-group", "the members are working off the backlog of an outage",
		label(report.CauseDraining, report.ScalingNotNeeded),
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			drain(p, d)
		},
	}, {
		"draining-job", "the same for a job",
		label(report.CauseDraining, report.ScalingNotNeeded).sameAlone(),
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			p.Job.Spec.Chained = oneOf(d, false, true)
			drain(p, d)
		},
	}, {
		"delay-job", "the source holds each record until it is a few minutes old, and is idle meanwhile",
		label(report.CauseStaticLatency, report.ScalingWasted).hiddenAlone(), // Its commits are those of a job that is just at its limit.
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			p.Behind = d.seconds(120, 280)
			p.Job.Spec.SourceDelay, p.Job.Spec.Chained = p.Behind, oneOf(d, false, true)
			p.expect(staysBehind(), tasksHaveRoom())
		},
	}, {
		"delay-group", "the members do the same, as on a retry topic",
		label(report.CauseStaticLatency, report.ScalingWasted).hideCause(), // Kafka shows the same of members that are just at their limit.
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.Behind = d.seconds(120, 280)
			p.PlainGroup.Delay = p.Behind
			p.expect(staysBehind())
		},
	}, {
		"drop-partial", "input has fallen to about a tenth",
		label(report.CauseSourceDrop, report.ScalingNotNeeded),
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.stepInput(d.between(0.04, 0.14))
			p.expect(inputUnder(0.18), caughtUp())
		},
	}, {
		"drop-total", "the producer has stopped",
		label(report.CauseSourceDrop, report.ScalingNotNeeded),
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.stepInput(0)
			p.expect(inputUnder(0.01), caughtUp())
		},
	}}
}

// drain leaves a backlog that outlasts the watch by minutes. It returns the readers' capacity, as a
// multiple of normal input.
func drain(p *Plan, d *dice) float64 {
	capacity := d.between(1.45, 1.8)
	p.setCapacity(capacity)
	p.fallBehind(0)
	p.expect(inputNear(1), gains())
	return capacity
}

// pairTrials have two findings at once.
func pairTrials() []Trial {
	return []Trial{{
		"spike-into-slow-sink", "a spike has slowed the sink's database, which now takes less than normal input",
		label(report.CauseSourceSpike, report.ScalingWasted, report.CauseSlowSink).
			alone(label(report.CauseSourceSpike, report.ScalingWasted, report.CauseConsumerSlowed).hideScaling()),
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			// A limit above normal input would look to Kafka just like too few subtasks.
			limit := d.between(0.45, 0.65)
			p.setCapacity(5)
			p.Job.SinkLimit = limit * p.Input.Normal
			p.spike(d, limit)
			p.expect(inputOver(2), processingUnder(0.7), busy(sinkVertex))
		},
	}, {
		"spike-capped", "a spike, with as many members as partitions",
		label(report.CauseSourceSpike, report.ScalingCapped),
		func(p *Plan, d *dice) {
			p.useGroup(d, oneOf(d, 3, 4, 6), 1)
			overwhelm(p, d)
		},
	}, {
		"undersized-idle-members", "input has outgrown the members, and two more have no partition",
		label(report.CauseUndersized, report.ScalingCapped, report.CauseIdleReaders),
		func(p *Plan, d *dice) {
			p.useGroup(d, oneOf(d, 3, 4), 1)
			p.PlainGroup.Steady = true
			p.setCapacity(p.outgrow(d))
			p.PlainGroup.Members += 2
		},
	}, {
		"stuck-in-a-spike", "one partition is stuck while a spike overwhelms the others",
		label(report.CauseStuckPartition, report.ScalingUnknown, report.CauseSourceSpike),
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			overwhelm(p, d)
			p.PlainGroup.Stuck = []int32{int32(d.below(p.Partitions))}
			p.expect(standStill(1))
		},
	}, {
		"draining-after-spike", "a spike has ended, and its backlog is going",
		label(report.CauseDraining, report.ScalingNotNeeded, report.CauseSourceSpike),
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			capacity := drain(p, d)
			// The members are still reading what the spike wrote.
			began, ended, level := p.Input.Onset, d.seconds(90, 120), d.between(3.2, 4)
			p.fallBehind(capacity / level)
			p.Input.Level = func(at time.Duration) float64 {
				if at >= -began && at < -ended {
					return level
				}
				return 1
			}
		},
	}}
}
