package e2e

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/traffic"
)

func assertReplaysExactly(t *testing.T, live checked) {
	t.Helper()
	replayed := run(t, "check", "--json", "--replay", live.recording)
	assert.Equal(t, live.stdout, replayed.stdout)
	assert.Equal(t, live.exit, replayed.exit)
	assert.Empty(t, replayed.stderr)
}

func testKilledRecording(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 4)
	f.produce(20)
	f.consume(traffic.ConsumerOptions{})
	f.awaitCommits(1, 1, 1, 1)
	w := watch(t, f.flags()...)
	// Waiting for a Report would time the kill to just after a write.
	time.Sleep(12500 * time.Millisecond)
	killed := time.Now()
	require.Equal(t, -1, w.stop(os.Kill))

	replayed := run(t, "check", "--json", "--replay", w.recording)
	var last checked
	require.NoError(t, json.Unmarshal([]byte(replayed.stdout), &last), replayed.stderr)
	assert.Contains(t, replayed.stderr, "was not closed")
	assert.True(t, last.Lag.Records.Known, "the lag is known")
	assert.WithinDuration(t, killed, last.Time, 3*time.Second)
	t.Logf("the last Report is from the second that began %s before the kill", killed.Sub(last.Time).Round(time.Millisecond))
}
