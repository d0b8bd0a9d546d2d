package diagnose

import (
	"slices"

	"github.com/whylag/whylag/model/internal/threads"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// failedInARow is how many checkpoints must fail, with none completing, to be a fault by itself.
const failedInARow = 3

func slowCheckpoints(f *Findings) *finding {
	if found := stalledByCheckpoints(f); found != nil || !f.Checkpoints.Read || f.Job.Ended || f.AllTasksDown() {
		return found
	}
	failing := f.Checkpoints.FailedInARow >= failedInARow
	// Back-pressure holds up checkpoints too, and is then the cause.
	if (!f.Checkpoints.Overdue && !failing) || ((f.MetricsAwaited || f.Bottleneck != nil) && f.Behind >= f.Tolerance()) {
		return nil
	}
	found := &finding{
		summary: text.New("No checkpoint has completed since the job started."),
		scaling: report.ScalingWasted, advice: text.New("Do not rescale: a restart goes back to the last checkpoint."),
		actions: []text.Text{text.New("Check the checkpoint storage, the state's size and the checkpoint timeout.")},
	}
	if age, ok := f.Checkpoints.Age.Get(); ok {
		found.summary = text.New("No checkpoint has completed for {}.", text.Duration(age))
	}
	if replay, ok := f.Lag.Replay.Get(); ok {
		found.advice = text.New("Do not rescale: a restart would replay {} records.", text.Count(replay))
	}
	if id, ok := f.Checkpoints.LastFailed.Get(); ok {
		found.actions = slices.Insert(found.actions, 0, text.New("Checkpoint {} was the last to fail: {}", text.Exact(id), f.Checkpoints.Reason))
	}
	return found
}

// stall is the share of its time that a vertex spends taking checkpoints.
type stall struct {
	vertex string
	share  float64
}

// checkpointStall is known if checkpoints take enough of an operator's time to explain the lag.
func (f *Findings) checkpointStall() opt.Opt[stall] {
	const least = 0.25
	if !f.LoadKnown || !f.NotKeepingUp() || !f.Checkpoints.Duration.Known {
		return opt.Opt[stall]{}
	}
	took := f.Checkpoints.Duration.Value
	period := max(f.Checkpoints.Interval.Value, took)
	var worst stall
	for _, pause := range f.Checkpoints.Pauses {
		// A sink that flushes at checkpoints is waiting for what it writes to.
		if v := f.Stages[pause.Stage]; period > 0 && v.Place != threads.InSink {
			if share := float64(min(pause.Length, took)) / float64(period); share > worst.share {
				worst = stall{v.Name, share}
			}
		}
	}
	wouldKeepUp := f.Rates.Processing.Value >= 0.7*(1-worst.share)*f.Rates.Input.Value
	return opt.Maybe(worst, worst.share >= least && wouldKeepUp)
}

func stalledByCheckpoints(f *Findings) *finding {
	stall, ok := f.checkpointStall().Get()
	if !ok {
		return nil
	}
	return &finding{
		summary: text.New("Taking checkpoints stops {} for {} of its time.", text.Name(stall.vertex), text.Share(stall.share)),
		scaling: report.ScalingWasted, advice: text.New("The job has the capacity; the checkpoints use it up."),
		actions: []text.Text{
			text.New("Lengthen the checkpoint interval, or set a pause between checkpoints."),
			text.New("Shorten the synchronous phase in {}: less state, or a faster local disk.", text.Name(stall.vertex)),
		},
	}
}
