package trial

import (
	"time"

	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
)

// healthyTrials have no fault, and each looks like one in some way.
func healthyTrials() []Trial {
	healthy := label(report.CauseHealthy, report.ScalingNotNeeded)
	return []Trial{{
		"idle-topic", "a topic that gets one short batch every few hours, and is between two", healthy,
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			period := d.seconds(2*3600, 4*3600)
			p.Input.History, p.Input.Level = 3*period, pulses(period, 30*time.Second, period/2, 0, 1)
			p.expect(inputUnder(0.01), caughtUp())
		},
	}, {
		"trickle", "a record every few seconds", healthy,
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.Input.Normal, p.Input.History = d.between(0.1, 0.4), 6*time.Hour
			p.expect(caughtUp())
		},
	}, {
		"absorbed-bursts", "input comes in bursts, each read before the next", healthy,
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			period := d.seconds(15, 25)
			p.Input.Level = pulses(period, period/6, d.seconds(0, 15), 0.2, 5)
			p.expect(lagUnder(period))
		},
	}, {
		"commit-sawtooth", "a memberless reader commits about every 20 s, as a job seen without Flink does", healthy,
		func(p *Plan, d *dice) {
			p.useGroup(d, 1, oneOf(d, 6, 8, 12))
			p.PlainGroup.Protocol, p.PlainGroup.CommitEvery = traffic.Memberless, d.seconds(15, 25)
			p.Watch = 75 * time.Second
			p.expect(keepsUp(), caughtUp())
		},
	}, {
		"few-records-on-one-partition", "a quiet topic whose few records share a key", healthy,
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.Input.Normal, p.PlainGroup.CommitEvery = d.between(1, 3), 5*time.Second
			p.Input.Before.Weights = make([]float64, p.Partitions)
			p.Input.Before.Weights[d.below(p.Partitions)] = 1
			p.Input.After = p.Input.Before
			p.expect(caughtUp())
		},
	}, {
		"uneven-but-absorbed", "one partition has always had several times the load of the others", healthy,
		func(p *Plan, d *dice) {
			p.useGroup(d, oneOf(d, 3, 4), 3)
			p.setCapacity(float64(p.Readers()))
			for range p.Partitions {
				p.Input.Before.Weights = append(p.Input.Before.Weights, d.between(0.7, 1.3))
			}
			p.Input.Before.Weights[d.below(p.Partitions)] = d.between(6, 9)
			p.Input.After = p.Input.Before
			p.expect(onePartitionGets(3), keepsUp(), caughtUp())
		},
	}, {
		"daily-peak", "input has tripled, as it did at this time on earlier days", healthy,
		func(p *Plan, d *dice) {
			const day = 24 * time.Hour
			p.useAnyGroup(d)
			p.Input.Normal, p.Input.History = d.between(1.5, 2.5), 3*day+2*time.Hour
			p.Input.Level = pulses(day, time.Hour, d.seconds(900, 1800), 1, d.between(3, 4))
			p.expect(inputOver(2), caughtUp())
		},
	}, {
		"one-rebalance", "a member joins while whylag watches", healthy,
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.meanwhile = after(d.seconds(8, 20), scaleTo(p.Readers()+1))
			p.expect(keepsUp(), caughtUp())
		},
	}, {
		"transactional-topic", "input is written in transactions of a few seconds, and read once committed", healthy,
		func(p *Plan, d *dice) {
			p.useAnyGroup(d)
			p.Input.Transactions, p.PlainGroup.ReadCommitted = d.seconds(2, 6), true
			p.expect(inputOver(0.7), lagUnder(2*p.Input.Transactions))
		},
	}, {
		"first-minute", "whylag starts as soon as the job does", healthy.sameAlone(),
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			p.AtOnce = true
			p.expect(keepsUp(), caughtUp())
		},
	}, {
		"six-on-four", "six partitions on four chained subtasks, so two have twice the work", healthy.sameAlone(),
		func(p *Plan, d *dice) {
			p.useJob(d, 4)
			p.Partitions, p.Job.Spec.Chained = 6, true
			p.expect(keepsUp(), caughtUp())
		},
	}, {
		"one-rescale", "the job gains a subtask while whylag watches", healthy.sameAlone(),
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			p.meanwhile = after(d.seconds(10, 25), scaleTo(p.Readers()+1))
			p.expect(keepsUp(), caughtUp())
		},
	}, {
		"busy-but-keeping-up", "the map is about 80% busy", healthy.sameAlone(),
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			p.Job.Spec.Chained = true
			p.setCapacity(d.between(1.2, 1.3))
			p.expect(keepsUp(), lagUnder(10*time.Second), busyOver(mapVertex, 0.7))
		},
	}, {
		"rare-checkpoints", "the job checkpoints, and so commits, every ten minutes",
		healthy.hiddenAlone(), // It never commits while it is watched, like a job that is dead.
		func(p *Plan, d *dice) {
			p.useAnyJob(d)
			p.Job.Spec.Checkpoint, p.Watch = 10*time.Minute, 75*time.Second
			p.expect(keepsUp(), caughtUp())
		},
	}}
}

// pulses is a level that is high for a width in every period. The last pulse began that long ago.
func pulses(period, width, ago time.Duration, low, high float64) func(time.Duration) float64 {
	return func(at time.Duration) float64 {
		if ((at+ago)%period+period)%period < width {
			return high
		}
		return low
	}
}
