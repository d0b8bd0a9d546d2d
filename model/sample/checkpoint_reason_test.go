package sample

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyFlinksOwnSentenceIsKeptOfACheckpointFailure(t *testing.T) {
	for _, reason := range checkpointFailureReasons() {
		assert.Equal(t, reason, CheckpointFailureReason(reason))
		assert.Equal(t, reason, CheckpointFailureReason("password=hunter2 Task has failed.\n\tat x Failure reason: "+reason))
	}
	assert.Empty(t, CheckpointFailureReason("password=hunter2"))
}

func FuzzCheckpointFailureReason(f *testing.F) {
	f.Add("password=hunter2 Failure reason: Checkpoint was declined.")
	f.Fuzz(func(t *testing.T, message string) {
		kept := CheckpointFailureReason(message)
		assert.True(t, kept == "" || slices.Contains(checkpointFailureReasons(), kept), kept)
		assert.Contains(t, message, kept)
	})
}
