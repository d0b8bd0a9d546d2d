package measure

import (
	"time"

	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

// untilLoss is how long a reader that stopped now could wait before retention may take a record that it needs.
func (p *Partition) untilLoss() opt.Opt[time.Duration] {
	left := p.Retention.TimeLeft
	if offsets, ok := p.Retention.OffsetsLeft.Get(); ok && p.Input.Value > 0 {
		bySize := clock.Seconds(offsets / p.Input.Value)
		left = opt.Some(min(bySize, left.Or(bySize)))
	}
	return left
}

// RetentionUnknown lists the partitions that lag, and whose records might expire at any time.
func (f *Facts) RetentionUnknown() []*Partition {
	return Matching(f.Live, func(p *Partition) bool { return p.Lagging && p.Retention.Unknown })
}

// countLoss adds the lost offsets that positions have moved past, and finds whether the loss goes on.
func (f *Facts) countLoss() {
	// Retention deletes a segment at a time, and looks every five minutes by default.
	const lately = 10 * time.Minute
	if f.Loss.Passed > 0 {
		f.Lag.Lost = opt.Some(f.Lag.Lost.Value + f.Loss.Passed)
	}
	for _, p := range f.All {
		// What is left is next in line.
		f.Losing = f.Losing || (p.State == report.PartitionLive && p.Lost.Value > 0 && p.Lag.Value > 0)
		if p.LostEarlier > 0 {
			p.Lost = opt.Some(p.Lost.Value + p.LostEarlier)
		}
	}
	deletedAt, deleted := f.Loss.DeletedAt.Get()
	f.Losing = f.Losing || (f.Lag.Lost.Value > 0 && deleted && f.Now.Since(deletedAt) < lately)
	// Once the log start has reached a consumer, what it falls short of its input is lost.
	if f.Losing && f.Trend == TrendGrowing {
		f.Lag.LossRate = f.Lag.Growth
	}
}
