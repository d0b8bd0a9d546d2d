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
	for i, window := range growthWindows {
		from := series.Point{At: max(first.At, to.At-window)}
		from.Value, _ = history.ValueAt(from.At)
		p.measureRates(i, from, to, 500*time.Millisecond)
	}
	return true
}

// placeByCommit uses the last commit that was read before the log end.
func (p *partitionFacts) placeByCommit(commits cadence) {
	c := p.commit
	end, _ := p.log.ends.Last()
	if c == nil || c.failure != nil && !c.offset.Known {
		return
	}
	if p.Position, p.at = c.offset, end.At; c.since > end.At {
		p.Position = c.previous
	}
	if c.waiting.Known {
		p.standing = max(c.listedAt-c.waiting.Value, 0)
	}
	last, moved := c.moves.Before(end.At)
	switch {
	case end.Value-p.Position.Value <= markerOffsets:
		p.trueLag, p.Processing = Some(end.Value-p.Position.Value), p.Input
		p.setGrowth(Opt[float64]{Known: p.Input.Known})
	case p.standing >= commits.overdueAfter():
		p.trueLag, p.Processing = Some(end.Value-p.Position.Value), Some(0.0)
		p.setGrowth(p.Input)
	case moved:
		if then, ok := p.log.endAt(last.At); ok {
			p.trueLag = Some(max(then-last.Value, 0))
		}
		for i, window := range growthWindows {
			if from, ok := c.moves.Start(last.At, window+time.Second); ok {
				p.measureRates(i, from, last, commits.poll)
			} else if commits.learned && last.At-c.found.At > commits.every {
				// It stood through a commit of the others, so the offset found was still true then.
				p.measureRates(i, c.found, last, commits.every)
			}
		}
	}
}

func (p *partitionFacts) setGrowth(rate Opt[float64]) {
	for i := range p.growth {
		p.growth[i] = growth{rate: rate}
	}
}

// measureRates sets one window's growth from two positions, whose times may each be off by jitter.
func (p *partitionFacts) measureRates(window int, from, to series.Point, jitter time.Duration) {
	if to.At-from.At < minRateSpan/2 {
		return
	}
	processing, input := series.Rate(from, to), p.Input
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
		p.growth[window] = growth{Some(input.Value - processing), noise}
	}
}
