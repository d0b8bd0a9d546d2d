package poller

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/whylag/whylag/model/sample"
)

const (
	// surveyEvery paces members, metadata and log starts.
	surveyEvery = 5 * time.Second

	// longestFlinkPause bounds the backoff. Rates need two of Flink's refreshes after it, and should
	// be back within three.
	longestFlinkPause = 4 * time.Second

	// A round of look-ups is one request to each leader. The budget is lookupBurst rounds at once
	// and lookupsPerSecond after that, where a round of more than roundPartitions counts in proportion.
	lookupBurst      = 200
	lookupsPerSecond = 2
	roundPartitions  = 1000
)

// bell wakes a lane. Rings that come while the lane is busy count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ringIf(condition bool) {
	if condition {
		select {
		case b <- struct{}{}:
		default:
		}
	}
}

// hush forgets a ring, for a lane that is about to look at the Wants anyway.
func (b bell) hush() {
	select {
	case <-b:
	default:
	}
}

// wait returns true when the bell rings or the timeout fires, and false when ctx ends.
func (b bell) wait(ctx context.Context, timeout <-chan time.Time) bool {
	select {
	case <-b:
	case <-timeout:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// nextPoll fires an interval after a poll began. A long interval does not delay the first rates.
func (p *Poller) nextPoll() <-chan time.Time {
	if p.startingUp() {
		return time.After(min(p.Settings.Interval, time.Second))
	}
	return time.After(p.Settings.Interval)
}

// keepTime applies changes of focus, and ticks when no poll does, so that data can go stale.
func (p *Poller) keepTime(ctx context.Context) {
	patience := p.Settings.Interval + p.Settings.Interval/2
	for {
		select {
		case focus := <-p.focus:
			p.deliver(sample.Sample{Focus: &focus, Tick: !sameSubjects(focus, p.watching)})
		case <-time.After(patience - p.sinceTick()):
			if p.sinceTick() >= patience {
				p.deliver(sample.Sample{Tick: true})
			}
		case <-ctx.Done():
			return
		}
	}
}

func (p *Poller) pollKafka(ctx context.Context) {
	var surveyed *sample.KafkaScope
	for {
		p.pollBell.hush()
		next, scope := p.nextPoll(), p.wanted().Kafka
		sample := p.Kafka.Poll(ctx, scope)
		if ctx.Err() != nil {
			return
		}
		sample.Tick = true
		p.deliver(sample)
		// A survey covers what the last poll found, so it follows the first poll of each scope.
		p.surveyBell.ringIf(surveyed == nil || (!sameScope(*surveyed, scope) && (!p.wanted().Fleet || p.startingUp())))
		surveyed = &scope
		if !p.pollBell.wait(ctx, next) {
			return
		}
	}
}

func (p *Poller) surveyKafka(ctx context.Context) {
	var next <-chan time.Time
	for p.surveyBell.wait(ctx, next) {
		next = time.After(max(surveyEvery, p.Settings.Interval))
		wants := p.wanted()
		scope := wants.Kafka
		scope.AllGroups, scope.Skipped = wants.Fleet, wants.SkippedInSurvey
		if sample := p.Kafka.Survey(ctx, scope); ctx.Err() == nil {
			p.deliver(sample)
		}
	}
}

func (p *Poller) lookUp(ctx context.Context) {
	budget := rate.NewLimiter(lookupsPerSecond*roundPartitions, lookupBurst*roundPartitions)
	for p.lookupBell.wait(ctx, nil) {
		rounds := p.wanted().Lookups
		for i, round := range rounds {
			if budget.WaitN(ctx, min(max(len(round), roundPartitions), budget.Burst())) != nil {
				return
			}
			sample := p.Kafka.LookUp(ctx, round)
			if ctx.Err() != nil {
				return
			}
			// Each step of a bisection follows from a tick.
			sample.Tick = i == len(rounds)-1 && p.startingUp()
			p.apply(sample)
		}
		if len(rounds) > 0 {
			p.replan()
		}
	}
}

func (p *Poller) pollFlink(ctx context.Context) {
	var pause time.Duration // While nothing answers.
	for {
		p.flinkBell.hush()
		next := p.nextPoll()
		sample := p.Flink.Poll(ctx, p.wanted().Jobs)
		if ctx.Err() != nil {
			return
		}
		sample.Tick = p.Kafka == nil || p.startingUp()
		p.deliver(sample)
		if !unanswered(sample) {
			pause = 0
		} else if pause = min(max(2*pause, p.Settings.Interval), longestFlinkPause); pause > p.Settings.Interval {
			next = time.After(pause)
		}
		if !p.flinkBell.wait(ctx, next) {
			return
		}
	}
}

// unanswered says that a poll of Flink read nothing at all.
func unanswered(s sample.Sample) bool {
	return s.JobList != nil && s.JobList.Failure != nil &&
		!slices.ContainsFunc(s.Jobs, func(job sample.JobReading) bool { return job.Failure == nil })
}

// dumpThreads leaves the pace to the model, which wants a dump only when one is due.
func (p *Poller) dumpThreads(ctx context.Context) {
	for p.dumpBell.wait(ctx, nil) {
		for _, worker := range p.wanted().Dumps {
			if !slices.Contains(p.wanted().Dumps, worker) {
				continue // The dump before it was slow, or took long enough for the need to pass.
			}
			if sample := p.Flink.Dump(ctx, worker); ctx.Err() == nil {
				p.deliver(sample)
			}
		}
	}
}
