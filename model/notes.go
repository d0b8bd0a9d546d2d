package model

import "slices"

// notes qualify figures that are right, but could be misread.
func (f *facts) notes() []Text {
	var notes []Text
	if f.lag.UntilLoss.Value > 0 && f.overSLO() && slices.ContainsFunc(f.topics, func(t *topic) bool { return t.config != nil && t.config.Failure != nil }) {
		notes = append(notes, say("Retention is estimated from the age of the log start, since DescribeConfigs is refused."))
	}
	if few := matching(f.live, func(p *partitionFacts) bool { return p.lagging && p.Lag.Value <= markerOffsets }); few != nil {
		notes = append(notes, say("The last offsets of {} count as records: no transaction has been seen that would make them markers.", partitionNames(few)))
	}
	if markers := matching(f.live, func(p *partitionFacts) bool {
		return p.Lag.Value > 0 && p.Lag.Value <= p.markers && p.Input == Some(0.0)
	}); markers != nil {
		notes = append(notes, say("The last offsets of {} count as read: transaction markers look like that.", partitionNames(markers)))
	}
	if cycle, ok := f.cycle.Get(); ok {
		notes = append(notes, say("Input comes in batches, about every {}. Its rate is their mean.", lasting(cycle.Period)))
	}
	for _, rise := range f.creeping {
		notes = append(notes, say("{}, so scaling would buy only hours.", rise))
	}
	if at, ok := f.kneeAt.Get(); ok {
		notes = append(notes, say("Lag was steady until {}.", clock(f.now.wallAt(at))))
	}
	for _, t := range f.topics {
		notes = append(notes, f.topicNotes(t)...)
	}
	if idle := f.idleReaders(); idle > 0 {
		notes = append(notes, say("{} readers are idle: there are more readers than partitions.", exact(idle)))
	}
	if f.flinkAlone && f.lag.Records.Known {
		notes = append(notes, say("Lag is Flink's pendingRecords, which leaves out what was fetched but not processed."))
	}
	if b := f.bottleneck; b != nil && b.noDumps != nil {
		notes = append(notes, b.noDumps)
	}
	if f.doesNotCommit() {
		notes = append(notes, say("This job does not commit offsets, so Kafka's own tools cannot show its lag."))
	}
	return notes
}

func (f *facts) topicNotes(t *topic) []Text {
	var notes []Text
	var lag int64
	abandoned := matching(f.partitions, func(p *partitionFacts) bool { return p.topic == t && p.State == PartitionAbandoned })
	for _, p := range abandoned {
		lag += p.Lag.Value
	}
	if abandoned != nil {
		return []Text{say("{} is abandoned: its lag of {} is left out of the totals.", named(t.name), count(lag))}
	}
	if t.compacted() {
		notes = append(notes, say("{} is compacted: lag and rates count offsets, and fewer records may be left.", named(t.name)))
	}
	if t.past.doubt != nil {
		notes = append(notes, say("Records in {} {}, so history and time behind come only from watching.", named(t.name), t.past.doubt))
	}
	if !f.settings.NoBackfill && t.surveyed() && tooNear(t.horizon(f.now), f.now) {
		return append(notes, say("The past of {} is not looked up, as that could make the brokers read remote storage.", named(t.name)))
	}
	for _, l := range t.logs {
		if failure := l.lookupFailure; failure != nil && failure.Kind != FailureMoved {
			return append(notes, say("The past of {} cannot be looked up: {}", named(t.name), failure.text()))
		}
	}
	return notes
}

// doesNotCommit waits for a checkpoint that completed well inside the running attempt.
func (f *facts) doesNotCommit() bool {
	j := f.flink
	if f.job == nil || f.job.Stale || j.checkpoints == nil || len(j.positions) == 0 || j.commits() {
		return false
	}
	if j.checkpoints.Disabled {
		return f.group == nil
	}
	for _, track := range j.positions {
		last, ok := j.subtasks[track.owner].last()
		if interval := j.checkpointInterval(); !ok || !interval.Known || millis(last.age().Value) < 2*interval.Value+defaultRefresh {
			return false
		}
	}
	return f.job.Checkpoints.Age.Known && f.job.Checkpoints.Age.Value < 2*j.checkpointInterval().Value
}
