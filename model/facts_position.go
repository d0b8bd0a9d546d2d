package model

import (
	"time"

	"github.com/whylag/whylag/model/internal/series"
)

// placeByFlink compares Flink's position with the log end as it was when Flink sampled it.
func (p *partitionFacts) placeByFlink(source *sourceTrack) bool {
	checkpoint := source.committed
	if !checkpoint.Known && p.commit != nil {
		checkpoint = p.commit.offset
	}
	latest, _ := p.log.ends.Last()
	history := &source.history
	if !source.position.Known {
		if !checkpoint.Known {
			return false
		}
		// Nothing has been read here since the restore, so the checkpoint is the position.
		history = &series.Counter{}
		history.Add(series.Point{At: source.since, Value: checkpoint.Value})
		history.Add(series.Point{At: source.sampled, Value: checkpoint.Value})
	}
	to, ok := history.Before(latest.At + endSlack)
	end, hasEnd := p.log.endAt(to.At)
	if !ok || !hasEnd {
		return false
	}
	// The two were read at slightly different moments, so a reader that keeps up may seem ahead.
	if ahead := to.Value - latest.Value; ahead <= 0 || !p.Input.Known || float64(ahead) < 100+3*endSlack.Seconds()*p.Input.Value {
		end = max(end, to.Value)
	}
	p.fromFlink, p.at, p.Position, p.End = true, to.At, Some(to.Value), Some(end)
	p.Start, p.trueLag = p.log.startAt(to.At), Some(end-to.Value)
	if checkpoint.Known {
		p.replay = Some(max(to.Value-checkpoint.Value, 0))
	}
	first, _ := history.First()
	if rose, ok := history.LastRise(); ok {
		p.standing = to.At - rose
	} else {
		p.standing = to.At - first.At
	}
	p.overdue = p.standing >= shortWindow/2
	for i, window := range growthWindows {
		from := series.Point{At: max(first.At, to.At-window)}
		from.Value, _ = history.ValueAt(from.At)
		p.measureRates(i, from, to, 500*time.Millisecond)
	}
	return true
}

// placeByCommit uses the last commit that was read before the log end.
func (f *facts) placeByCommit(p *partitionFacts, id partitionID) {
	c := p.commit
	end, _ := p.log.ends.Last()
	if c == nil || !c.offset.Known {
		return
	}
	if p.Position, p.at = c.offset, end.At; c.since > end.At {
		p.Position = c.previous
	}
	if c.waiting.Known {
		p.standing = max(c.listedAt-c.waiting.Value, 0)
	}
	owner := f.group.committerOf(id)
	if p.cadence = f.cadence; f.group.owners[id] != nil {
		age, _ := f.ageAt(p, p.Position.Value, p.at)
		p.cadence = f.cadence.of(owner, max(age, p.standing))
	}
	p.overdue = p.standing >= p.cadence.overdueAfter()
	var latest series.Point
	if owner != nil {
		latest, _ = owner.times.Before(end.At)
	}
	switch {
	case end.Value-p.Position.Value <= markerOffsets:
		p.trueLag, p.Processing = Some(end.Value-p.Position.Value), p.Input
		p.setGrowth(Opt[float64]{Known: p.Input.Known})
	case p.overdue && (latest.Value == 0 || end.At-latest.At >= p.cadence.overdueAfter()):
		p.trueLag, p.Processing = Some(end.Value-p.Position.Value), Some(0.0)
		p.setGrowth(p.Input)
	case latest.Value > 0:
		p.measureBetweenCommits(owner, latest.At, end.At, &f.group.rota)
	}
}

// oneCommitHolds is how long a commit speaks for the present while the next is not known to be due:
// a little over the 5 s at which Kafka's clients commit by default.
const oneCommitHolds = 7 * time.Second

// measureBetweenCommits measures all of an owner's partitions between the same two commits, so
// that their rates add up even if it reads them in turn.
func (p *partitionFacts) measureBetweenCommits(owner *committer, latest, now time.Duration, r *rota) {
	poll := p.cadence.poll
	to, ok := p.commit.asOf(latest, poll)
	// The parts of one commit can fall in different polls, and this partition's may be yet to come.
	if own, moved := p.commit.moves.Before(now); moved && (to.At > now || (now-latest <= 2*poll && own.At < latest-2*poll && !p.overdue)) {
		to, latest = own, own.At
	} else if !moved && now-latest <= 2*poll && p.standing < p.cadence.every {
		return
	}
	if !ok {
		return
	}
	if then, ok := p.log.endAt(to.At); ok {
		p.trueLag, p.trueAt = Some(max(then-to.Value, 0)), Some(to.At)
	}
	for i, window := range growthWindows {
		if window == slowWindow {
			window = max(window, 15*poll) // A commit's time is off by up to a poll, which must be a small part of it.
		}
		start, ok := owner.times.Start(latest-2*poll, max(window-poll, 1))
		if !ok {
			start, ok = owner.times.Start(latest, window)
		}
		from, known := p.commit.asOf(start.At, poll)
		if late := r.lateBy(from.At); ok && known && from.Value <= to.Value && to.At-from.At >= 2*late {
			p.measureRates(i, from, to, max(poll, late))
		}
	}
	// One commit gives no rate, but a reader that was at the log's end then had kept pace.
	if !p.cadence.learned && now-to.At > oneCommitHolds+r.rest {
		return
	}
	seenLate := 2 * poll
	if r.lateBy(to.At) > 0 {
		seenLate = restLength / 4 // Any more could as well be lag, and then the group will not rest for long.
	}
	if !p.Processing.Known && p.trueLag.Known && p.Input.Known && float64(p.trueLag.Value) <= markerOffsets+p.Input.Value*seenLate.Seconds() {
		p.Processing = p.Input
		p.setGrowth(Some(0.0))
	}
}

func (p *partitionFacts) setGrowth(rate Opt[float64]) {
	for i := range p.growth {
		p.growth[i] = growth{rate: rate}
	}
}

// measureRates sets one window's growth from two positions, whose times may each be off by jitter.
func (p *partitionFacts) measureRates(window int, from, to series.Point, jitter time.Duration) {
	if to.At-from.At < minRateSpan/2 || p.losses.mayHaveSkipped() {
		return
	}
	read := series.Point{At: to.At, Value: to.Value - p.losses.skippedBetween(from, to)}
	processing, input := series.Rate(from, read), p.Input
	first, _ := p.log.ends.First()
	endFrom, _ := p.log.endAt(from.At)
	if endTo, ok := p.log.endAt(to.At); ok && from.At >= first.At {
		input = Some(float64(endTo-endFrom) / (to.At - from.At).Seconds())
	}
	if growthWindows[window] == rateWindow {
		p.Processing = Some(processing)
	}
	if input.Known {
		noise := (max(input.Value, processing)*jitter.Seconds() + 1) / (to.At - from.At).Seconds()
		p.growth[window] = growth{rate: Some(input.Value - processing), noise: noise, brief: to.At-from.At < time.Minute}
	}
}
