package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/model/sample"
)

// The last release stored a checkpoint's failure message as it came.
func TestAnOldRecordingsFreeTextReachesNoOutput(t *testing.T) {
	for message, want := range map[string]string{
		"No login for me:hunter2@db Failure reason: Checkpoint was declined.": "Checkpoint was declined.",
		"No login for me:hunter2@db":                                          "Checkpoints tab",
	} {
		path := filepath.Join(t.TempDir(), "old.whylag")
		file, err := os.Create(path)
		require.NoError(t, err)
		writer, replayed := recording.NewWriter(file), monitor.New()
		var shown strings.Builder
		_, err = recording.ReadFile(storedVersion1, func(s sample.Sample) error {
			for _, job := range s.Jobs {
				if c := job.Checkpoints; c != nil {
					c.Failed = int64(s.Elapsed / time.Second)
					c.LastFailed = &sample.Checkpoint{ID: 1000 + c.Failed, FailureMessage: message}
				}
			}
			require.Nil(t, writer.Record(s))
			// The screen, the metrics and the webhook have only the Overview and its Reports to draw on.
			if replayed.Apply(s); s.Tick {
				return json.NewEncoder(&shown).Encode(replayed.Overview())
			}
			return nil
		})
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		assert.True(t, strings.Contains(shown.String(), want))
		assert.False(t, strings.Contains(shown.String(), "hunter2"))

		for _, command := range []string{"report", "replay --json", "check --json --replay"} {
			_, stdout, stderr := whylag(append(strings.Fields(command), path)...)
			assert.True(t, strings.Contains(stdout, want), command+stderr)
			assert.False(t, strings.Contains(stdout, "hunter2"), command)
		}
	}
}
