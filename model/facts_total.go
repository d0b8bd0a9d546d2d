package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/stats"
)

// ownerFacts is the live partitions that one reader works through. A partition with no known
// owner stands alone.
type ownerFacts struct {
	host       string
	known      bool
	partitions []*partitionFacts
	lagging    bool
	flow
}

func (o *ownerFacts) name() Text {
	if o.known {
		return named(o.partitions[0].Owner)
	}
	return o.partitions[0].name()
}

// flow is the sums over some partitions.
type flow struct {
	lag               int64
	trueLag           Opt[int64]
	input, processing Opt[float64]
	growth            [3]growth
}

// sumFlow leaves a rate unknown if the partitions that lack it matter: a trickle may take minutes
// to show two commits.
func sumFlow(partitions []*partitionFacts) flow {
	var total flow
	total.input.Known, total.trueLag.Known = len(partitions) > 0, len(partitions) > 0
	for _, p := range partitions {
		total.lag += p.Lag.Value
		total.input = Opt[float64]{total.input.Value + p.Input.Value, total.input.Known && p.Input.Known}
		total.trueLag = Opt[int64]{total.trueLag.Value + p.trueLag.Value, total.trueLag.Known && p.trueLag.Known}
	}
	sum := func(rate func(*partitionFacts) Opt[float64]) Opt[float64] {
		var value, missingInput float64
		var some bool
		for _, p := range partitions {
			switch r := rate(p); {
			case r.Known:
				value, some = value+r.Value, true
			case !p.Input.Known || p.lagging:
				return Opt[float64]{}
			default:
				missingInput += p.Input.Value
			}
		}
		if !some || missingInput > total.input.Value/20 {
			return Opt[float64]{}
		}
		return Some(value)
	}
	total.processing = sum(func(p *partitionFacts) Opt[float64] { return p.Processing })
	for i := range total.growth {
		total.growth[i].rate = sum(func(p *partitionFacts) Opt[float64] { return p.growth[i].rate })
		for _, p := range partitions {
			total.growth[i].noise += p.growth[i].noise
			total.growth[i].brief = total.growth[i].brief || (p.lagging && p.growth[i].brief)
		}
	}
	if !total.input.Known {
		total.input = Opt[float64]{}
	}
	return total
}

// trend gives the direction of lag, and the growth that shows it.
func (fl flow) trend() (trend, Opt[float64]) {
	short, usual, slow := fl.growth[0], fl.growth[1], fl.growth[2]
	if !usual.rate.Known {
		return trendUnknown, usual.rate
	}
	// Input is newer than the positions, so it is the first to show that a spike has ended.
	latest := fl.input.Value - fl.processing.Value
	switch {
	case usual.rate.Value > usual.noise && short.rate.Value > 0 && latest > 0:
		return trendGrowing, usual.rate
	case usual.rate.Value < -usual.noise && short.rate.Value < 0:
		return trendClosing, usual.rate
	case max(usual.rate.Value, -usual.rate.Value) > usual.noise, max(short.rate.Value, -short.rate.Value) > 2*short.noise:
		return trendUnknown, usual.rate
	case slow.rate.Value > slow.noise && slow.rate.Value <= 2*usual.noise:
		return trendGrowing, slow.rate
	case slow.rate.Value < -slow.noise && slow.rate.Value >= -2*usual.noise:
		return trendClosing, slow.rate
	case min(usual.noise, slow.noise) > max(fl.input.Value, fl.processing.Value)/10+1:
		return trendUnknown, usual.rate // The window is still too short to call it level.
	default:
		return trendLevel, usual.rate
	}
}

func (f *facts) total() {
	for _, p := range f.partitions {
		empty := p.State == PartitionNoPosition && p.Start.Known && p.Start == p.End || p.End == Some[int64](0)
		if p.State != PartitionLive && p.State != PartitionAbandoned && !empty {
			f.lag.UnknownPartitions++
		}
	}
	if len(f.live) == 0 {
		return
	}
	f.groupByOwner()
	f.totalLag()
	f.totalAge()

	all := sumFlow(f.live)
	f.rates.Input, f.rates.Processing = all.input, all.processing
	for _, p := range f.partitions {
		if p.State == PartitionNoPosition && f.rates.Input.Known {
			f.rates.Input.Value += p.Input.Value
		}
	}
	f.trend, f.lag.Growth = all.trend()
	f.trendBrief = all.growth[2].brief
	if !f.lag.Growth.Known && f.group != nil && !f.group.lastMove.Known && f.watched >= shortWindow && f.job == nil {
		f.lag.Growth = all.input // No commit has been seen, so this is the growth of the lag as shown.
	}
	f.lag.Wait = wait(all.lag, all.processing)
	f.drain = f.findDrain()
}

func wait(lag int64, processing Opt[float64]) Opt[time.Duration] {
	switch {
	case lag == 0:
		return Some(time.Duration(0))
	case processing.Value > 0:
		return Some(seconds(float64(lag) / processing.Value))
	default:
		return Opt[time.Duration]{}
	}
}

func (f *facts) groupByOwner() {
	byName := map[string]*ownerFacts{}
	for _, p := range f.live {
		owner := byName[p.Owner]
		if owner == nil {
			owner = &ownerFacts{host: p.ownerHost, known: p.Owner != ""}
			if f.owners = append(f.owners, owner); owner.known {
				byName[p.Owner] = owner
			}
		}
		owner.partitions = append(owner.partitions, p)
	}
	for _, owner := range f.owners {
		pace := sumFlow(owner.partitions)
		standIn := wait(pace.trueLag.Value, pace.processing)
		for _, p := range owner.partitions {
			if !p.Behind.Known && standIn.Known && pace.trueLag.Known && pace.processing.Known {
				certain := p.atLeast
				p.atLeast, p.judged, p.paceAssumed = max(certain, standIn.Value), true, false
				f.allowForRest(p)
				p.atLeast = max(p.atLeast, certain)
			}
			p.lagging = p.atLeast >= f.floor() && p.Lag.Value > p.markers && !p.parked() && !f.justReleased(p)
			owner.lagging = owner.lagging || p.lagging
		}
		owner.flow = sumFlow(owner.partitions)
	}
}

func (f *facts) totalLag() {
	lags := make([]int64, len(f.live))
	add := func(total *Opt[int64], part Opt[int64]) {
		*total = Opt[int64]{total.Value + part.Value, total.Known || part.Known}
	}
	bytes := Some(0.0)
	for i, p := range f.live {
		lags[i] = p.Lag.Value
		add(&f.lag.Records, p.Lag)
		add(&f.lag.Lost, p.Lost)
		add(&f.lag.HeldBack, p.HeldBack)
		add(&f.lag.Replay, p.replay)
		f.lag.AtMost = f.lag.AtMost || p.topic.compacted()
		bytes.Value += float64(p.Lag.Value) * p.log.bytesPerOffset.Value
		bytes.Known = bytes.Known && (p.log.bytesPerOffset.Known || p.Lag.Value == 0)
		if left, ok := f.untilLoss(p).Get(); ok {
			f.lag.UntilLoss = Some(min(left, f.lag.UntilLoss.Or(left)))
		}
	}
	f.lag.Max, f.lag.P95 = Some(slices.Max(lags)), Some(stats.P95(lags))
	if bytes.Known {
		f.lag.Bytes = Some(int64(min(bytes.Value, 1e18)))
	}
}

func (f *facts) totalAge() {
	f.judged = true
	worst, allKnown := time.Duration(0), true
	var bound time.Duration
	for _, p := range f.live {
		f.behind, f.judged = max(f.behind, p.atLeast), f.judged && p.judged
		f.paceAssumed = f.paceAssumed || p.paceAssumed
		worst, allKnown = max(worst, p.Behind.Value), allKnown && p.Behind.Known
		if !p.Behind.Known {
			age, _ := f.ageAt(p, p.oldest.Value, p.at)
			p.BehindAtLeast = Opt[time.Duration]{min(age, p.atLeast), min(age, p.atLeast) > 0}
			bound = max(bound, p.BehindAtLeast.Value)
		}
	}
	if allKnown {
		f.lag.Behind = Some(worst)
	} else if max(worst, bound) > 0 {
		f.lag.BehindAtLeast = Some(max(worst, bound))
	}
}
