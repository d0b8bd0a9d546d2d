package model

import (
	"slices"

	"github.com/whylag/whylag/model/internal/threads"
)

// failedInARow is how many checkpoints must fail, with none completing, to be a fault by itself.
const failedInARow = 3

func slowCheckpoints(f *facts) *finding {
	if found := stalledByCheckpoints(f); found != nil || f.job == nil || f.flink.checkpoints == nil || jobEnded(f.flink.state) || f.flink.halted() {
		return found
	}
	read := f.flink.checkpoints
	failing := f.flink.checkpointsFailedInARow() >= failedInARow
	// Back-pressure holds up checkpoints too, and is then the cause.
	if (!f.job.Checkpoints.Overdue && !failing) || ((f.awaited || f.bottleneck != nil) && f.behind >= f.floor()) {
		return nil
	}
	found := &finding{
		summary: say("No checkpoint has completed since the job started."),
		scaling: ScalingWasted, advice: say("Do not rescale: a restart goes back to the last checkpoint."),
		actions: []Text{say("Check the checkpoint storage, the state's size and the checkpoint timeout.")},
	}
	if age, ok := f.job.Checkpoints.Age.Get(); ok {
		found.summary = say("No checkpoint has completed for {}.", lasting(age))
	}
	if replay, ok := f.lag.Replay.Get(); ok {
		found.advice = say("Do not rescale: a restart would replay {} records.", count(replay))
	}
	if failed := read.LastFailed; failed != nil {
		found.actions = slices.Insert(found.actions, 0, say("Checkpoint {} was the last to fail: {}", exact(failed.ID), failed.whyFailed()))
	}
	return found
}

// checkpointsFailedInARow counts those since the last that completed.
func (j *job) checkpointsFailedInARow() int64 {
	if j == nil || j.checkpoints == nil || j.checkpoints.LastFailed == nil || j.checkpoints.LastCompleted == nil {
		return 0
	}
	return j.checkpoints.LastFailed.ID - j.checkpoints.LastCompleted.ID
}

// stall is the share of its time that a vertex spends taking checkpoints.
type stall struct {
	vertex string
	share  float64
}

// checkpointStall is known if checkpoints take enough of an operator's time to explain the lag.
func (f *facts) checkpointStall() Opt[stall] {
	const least = 0.25
	if !f.loaded || !f.notKeepingUp() || !f.job.Checkpoints.Duration.Known {
		return Opt[stall]{}
	}
	took := f.job.Checkpoints.Duration.Value
	period := max(f.job.Checkpoints.Interval.Value, took)
	var worst stall
	for _, pause := range f.flink.pauses {
		// A sink that flushes at checkpoints is waiting for what it writes to.
		if v, ok := f.flink.vertex(pause.Vertex); ok && period > 0 && f.placeByName(v) != threads.InSink {
			if share := float64(min(millis(pause.Millis), took)) / float64(period); share > worst.share {
				worst = stall{v.Name, share}
			}
		}
	}
	wouldKeepUp := f.rates.Processing.Value >= 0.7*(1-worst.share)*f.rates.Input.Value
	return Opt[stall]{worst, worst.share >= least && wouldKeepUp}
}

func stalledByCheckpoints(f *facts) *finding {
	stall, ok := f.checkpointStall().Get()
	if !ok {
		return nil
	}
	return &finding{
		summary: say("Taking checkpoints stops {} for {} of its time.", named(stall.vertex), percent(stall.share)),
		scaling: ScalingWasted, advice: say("The job has the capacity; the checkpoints use it up."),
		actions: []Text{
			say("Lengthen the checkpoint interval, or set a pause between checkpoints."),
			say("Shorten the synchronous phase in {}: less state, or a faster local disk.", named(stall.vertex)),
		},
	}
}
