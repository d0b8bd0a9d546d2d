package sample

import (
	"strings"

	"github.com/whylag/whylag/model/text"
)

// CheckpointFailureReason picks Flink's own fixed sentence out of a checkpoint's failure message.
// The rest of the message comes from the job, and may quote a password or a record. The result is
// one of the sentences below, or empty.
func CheckpointFailureReason(message string) string {
	// Flink puts its sentence last, after the exception's own words.
	var found string
	var end int
	for _, reason := range checkpointFailureReasons() {
		if at := strings.LastIndex(message, reason); at >= 0 && at+len(reason) > end {
			found, end = reason, at+len(reason)
		}
	}
	return found
}

// checkpointFailureReasons are the messages of Flink's enum CheckpointFailureReason.
func checkpointFailureReasons() []string {
	return []string{
		"An Exception occurred while triggering the checkpoint.",
		"An Exception occurred while triggering the checkpoint. IO-problem detected.",
		"Asynchronous task checkpoint failed.",
		"Blocking output edge exists in running tasks.",
		"Checkpoint Coordinator is suspending.",
		"Checkpoint expired before completing.",
		"Checkpoint has been subsumed.",
		"Checkpoint was canceled because a barrier from newer checkpoint was received.",
		"Checkpoint was declined (task is closing)",
		"Checkpoint was declined (task's operators partially closed)",
		"Checkpoint was declined (tasks not ready)",
		"Checkpoint was declined because one input stream is finished",
		"Checkpoint was declined.",
		"CheckpointCoordinator shutdown.",
		"FailoverRegion is restarting.",
		"Failure to finalize checkpoint.",
		"Not all required tasks are currently running.",
		"Periodic checkpoint scheduler is shut down.",
		"Task does not support checkpointing",
		"Task has failed.",
		"Task local checkpoint failure.",
		"Task received cancellation from one of its inputs",
		"The checkpoint alignment phase needed to buffer more than the configured maximum bytes",
		"The checkpoint was aborted due to exception of other subtasks sharing the ChannelState file.",
		"The job has failed.",
		"The maximum number of concurrent checkpoints is exceeded",
		"The maximum number of queued checkpoint requests exceeded",
		"The minimum time between checkpoints is still pending.",
		"Trigger checkpoint failure.",
		"Unknown task for the checkpoint to notify.",
	}
}

// FailureReason is the only way to the failure message, since an older recording may hold all of it.
func (c *Checkpoint) FailureReason() text.Text {
	if reason := CheckpointFailureReason(c.FailureMessage); reason != "" {
		return text.New(reason)
	}
	return text.New("the reason is on the Checkpoints tab of Flink's web UI.")
}
