package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/scenario"
)

const (
	sinkRed   = `✗ YES +Sink slow\?`
	sinkGreen = `✓ no +Sink slow\?`
)

// layoutAt matches the main panes inside a frame of just that width, with the keys on the last row.
func layoutAt(width, height int) []string {
	return []string{
		"1 Questions", "2 Rates", "3 Partitions", "4 Flink",
		fmt.Sprintf(`(?m)^╰.{%d}╯$`, width-2),
		fmt.Sprintf(`\A(.*\n){%d}.*q quit`, height-1),
	}
}

// testScreen takes a screen of 80×24 whose lab has a slow sink, and ends it.
func testScreen(screen *terminal, liftFault func()) {
	t := screen.t
	t.Logf("with a slow sink:\n%s", screen.await(append(layoutAt(80, 24), sinkRed)...))
	lifted := time.Now()
	liftFault()

	screen.resize(200, 50)
	screen.await(append(layoutAt(200, 50), "5 Figures", scenario.JobName, "Warehouse")...)
	screen.resize(80, 24)
	assert.NotContains(t, screen.await(layoutAt(80, 24)...), "5 Figures")

	green := screen.await(sinkGreen)
	t.Logf("%s after lifting the fault:\n%s", time.Since(lifted).Round(time.Second), green)
	screen.quit()
}

func testLabWatch(t *testing.T) {
	const lab = "github.com/whylag/whylag/lab"
	screen := openTerminal(t, 80, 24, "go", "run", lab, "watch", "--fault", "slow_sink", "--", "--record", newRecordingPath(t))
	screen.await("1 Questions")
	testScreen(screen, func() {
		out, err := command(t.Context(), "go", "run", lab, "fault", "healthy").CombinedOutput()
		require.NoError(t, err, "%s", out)
	})
}
