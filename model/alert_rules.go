package model

import (
	"cmp"
	"slices"
	"time"
)

// alertWindow is the window over which the alerts on rates and watermarks are counted.
const alertWindow = time.Minute

// alertKind is one alert: its defaults, and its condition as a pure function.
type alertKind struct {
	name  AlertName
	hold  time.Duration
	share Opt[float64]
	// margin is the default of AlertRule.Margin.
	margin Opt[time.Duration]
	check  func(*facts, AlertRule) condition
}

// condition is unknown in its zero value.
type condition struct {
	holds    Opt[bool]
	evidence Text
}

func holdsIf(holds bool, words string, parts ...Text) condition {
	if !holds {
		return absent
	}
	return condition{Some(true), say(words, parts...)}
}

var absent = condition{holds: Some(false)}

func alertKinds() []alertKind {
	return []alertKind{
		{name: AlertBehind, hold: 2 * time.Minute, check: behindAlert},
		{name: AlertLatency, hold: time.Minute, check: latencyAlert},
		{name: AlertSlow, hold: 3 * alertWindow, share: Some(0.8), check: slowAlert},
		{name: AlertSkew, hold: 2 * time.Minute, share: Some(0.5), check: skewAlert},
		{name: AlertWatermark, hold: 2 * alertWindow, check: watermarkAlert},
		{name: AlertOffCourse, hold: time.Minute, check: offCourseAlert},
		{name: AlertExpiry, hold: 30 * time.Second, margin: Some(time.Hour), check: expiryAlert},
		{name: AlertCheckpoints, hold: 30 * time.Second, check: checkpointsAlert},
		{name: AlertInputGone, hold: 5 * time.Minute, check: inputGoneAlert},
		{name: AlertNoConsumer, hold: 2 * time.Minute, check: noConsumerAlert},
		{name: AlertNoSignal, hold: 2 * time.Minute, check: noSignalAlert},
	}
}

func (k alertKind) defaults() AlertRule {
	return AlertRule{Off: Some(false), For: Some(k.hold), Clear: Some(30 * time.Second), Share: k.share, Margin: k.margin}
}

// whole says that lag is judged in every partition, so that what is not seen is not there.
func (f *facts) whole() bool {
	return f.judged && (f.flinkAlone || !slices.ContainsFunc(f.partitions, (*partitionFacts).lapsed))
}

// kafkaLost says that Flink's own count stands in for Kafka's figures, which were to be had.
func (f *facts) kafkaLost() bool { return f.flinkAlone && f.settings.Kafka }

func behindAlert(f *facts, _ AlertRule) condition {
	if !f.overSLO() && !f.whole() {
		return condition{}
	}
	return holdsIf(f.overSLO(), "{} behind, where the SLO is {}", lasting(f.behind), lasting(f.settings.SLO))
}

func latencyAlert(f *facts, _ AlertRule) condition {
	switch {
	case f.settings.LatencySLO == 0, f.job != nil && !f.job.LatencyP95.Known && f.rates.Input == Some(0.0):
		return absent
	case f.job == nil || !f.job.LatencyP95.Known:
		return condition{}
	}
	p95 := f.job.LatencyP95.Value
	return holdsIf(p95 > f.settings.LatencySLO, "p95 latency is {}, where its SLO is {}", lasting(p95), lasting(f.settings.LatencySLO))
}

func slowAlert(f *facts, rule AlertRule) condition {
	switch {
	case f.whole() && f.behind < f.floor():
		return absent
	case !f.lastMinute.input.Known || !f.lastMinute.processing.Known || !f.whole():
		return condition{}
	}
	input, processing := f.lastMinute.input.Value, f.lastMinute.processing.Value
	return holdsIf(processing < rule.Share.Value*input, "processing is {} against input of {}", perSecond(processing), perSecond(input))
}

func skewAlert(f *facts, rule AlertRule) condition {
	switch {
	case f.kafkaLost():
		return condition{}
	case len(f.partitions) > 0 && len(f.partitions) < 3, f.flinkAlone:
		return absent
	case !f.whole() || f.awaited:
		return condition{}
	case !f.lagMatters() || len(f.live) < 3:
		return absent
	}
	// Lag as of each last commit, so that the others' sawtooth neither hides nor fakes a share.
	lag := func(p *partitionFacts) int64 { return p.trueLag.Or(p.Lag.Value) }
	var total int64
	for _, p := range f.live {
		total += lag(p)
	}
	worst := slices.MaxFunc(f.live, func(a, b *partitionFacts) int { return cmp.Compare(lag(a), lag(b)) })
	share := float64(lag(worst)) / float64(max(total, 1))
	return holdsIf(share > rule.Share.Value && worst.lagging, "{} has {} of the lag", worst.name(), percent(share))
}

func watermarkAlert(f *facts, _ AlertRule) condition {
	switch {
	case !f.settings.Flink, f.flink == nil && !f.awaited && f.group != nil && f.group.members().Value > 0:
		return absent
	case f.job == nil || f.job.Stale || !f.job.WatermarkDelay.Known || !f.rates.Input.Known && !f.pendingFrozen:
		return condition{}
	}
	// A watermark stands still while there is nothing to read.
	flowing := f.rates.Input.Value > 0 || f.behind >= f.floor()
	delay, allowed := f.job.WatermarkDelay.Value, f.allowedLateness()
	return holdsIf(flowing && delay > allowed, "the watermark is {} behind, where {} is allowed", lasting(delay), lasting(allowed))
}

func (f *facts) allowedLateness() time.Duration {
	return cmp.Or(f.settings.Lateness, max(f.settings.SLO, 5*time.Minute))
}

func offCourseAlert(f *facts, _ AlertRule) condition {
	if f.settings.Target.Within == 0 || (f.whole() && f.behind < f.floor()) {
		return absent
	}
	onCourse, known := f.onCourse().Get()
	if !known {
		return condition{}
	}
	return holdsIf(!onCourse, "lag will not be under {} by {}", count(f.settings.Target.Below), clock(f.now.wallAt(f.deadline)))
}

func expiryAlert(f *facts, rule AlertRule) condition {
	left, known := f.lag.UntilLoss.Get()
	switch {
	case f.losing:
		return holdsIf(true, "retention has deleted {} unread records", count(f.lag.Lost.Value))
	case !f.whole(), f.kafkaLost():
		return condition{}
	case !known && f.overSLO() && slices.ContainsFunc(f.live, func(p *partitionFacts) bool { return !p.Behind.Known }):
		return condition{} // The records' ages are being looked up.
	case !known && f.overSLO() && f.retentionUnknown() != nil:
		return condition{}
	}
	// Under a short retention even a reader that keeps up is always within the margin.
	return holdsIf(known && left < min(rule.Margin.Value, 4*f.behind) && f.overSLO(), "retention may delete unread records in {}", lasting(left))
}

func checkpointsAlert(f *facts, _ AlertRule) condition {
	switch {
	case f.job == nil && f.settings.Flink && !f.unlinked && (f.group == nil || f.group.members().Value == 0), f.job != nil && !f.checkpointsCurrent():
		return condition{}
	case f.job == nil || !f.job.Checkpoints.Overdue:
		return absent
	case f.job.Checkpoints.Age.Known:
		return holdsIf(true, "no checkpoint has completed for {}", lasting(f.job.Checkpoints.Age.Value))
	default:
		return holdsIf(true, "no checkpoint has completed since the job started")
	}
}

func inputGoneAlert(f *facts, _ AlertRule) condition {
	if !f.rates.Input.Known || !f.rates.Normal.Known || f.lag.UnknownPartitions > 0 {
		return condition{}
	}
	return holdsIf(f.dropped, "input is {}, where {} is normal", perSecond(f.rates.Input.Value), perSecond(f.rates.Normal.Value))
}

func noConsumerAlert(f *facts, _ AlertRule) condition {
	switch found := noConsumer(f); {
	case found != nil:
		return condition{Some(true), found.summary}
	case !f.whole():
		return condition{}
	default:
		return absent
	}
}

// noSignalAlert leaves out a group that has never had anything to read.
func noSignalAlert(f *facts, _ AlertRule) condition {
	stale := matching(f.partitions, func(p *partitionFacts) bool { return p.State == PartitionStale || p.State == PartitionUnknown })
	empty := f.group != nil && f.current(f.group.freshness) && f.lag.UnknownPartitions == 0 && f.job == nil
	if f.pendingFrozen {
		return holdsIf(true, "the source is blocked, which hides its lag")
	}
	if f.blind() && !empty {
		return holdsIf(true, "lag cannot be read")
	}
	return holdsIf(len(stale) > 0 && !f.flinkAlone, "lag cannot be read in {}", partitionNames(stale))
}
