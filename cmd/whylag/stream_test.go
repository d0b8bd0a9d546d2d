package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// interrupter is an output that calls stop once it holds a text so many times.
type interrupter struct {
	strings.Builder
	text  string
	times int
	stop  func()
}

func (i *interrupter) Write(p []byte) (int, error) {
	n, err := i.Builder.Write(p)
	if strings.Count(i.String(), i.text) >= i.times {
		i.stop()
	}
	return n, err
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func ticksIn(t *testing.T, path string) (ticks int, summary recording.Summary) {
	summary, err := recording.ReadFile(path, func(sample sample.Sample) error {
		if sample.Tick {
			ticks++
		}
		return nil
	})
	require.NoError(t, err)
	return ticks, summary
}

func TestReplayPrintsTheCheckObjectAtEveryTick(t *testing.T) {
	code, stdout, stderr := whylag("replay", storedVersion1, "--json")
	require.Zero(t, code, stderr)
	lines := slices.Collect(strings.Lines(stdout))
	ticks, _ := ticksIn(t, storedVersion1)
	require.Len(t, lines, ticks)
	for _, line := range lines {
		require.True(t, json.Valid([]byte(line)), line)
	}
	_, checked, _ := whylag("check", "--replay", storedVersion1, "--json")
	assert.JSONEq(t, checked, lines[ticks-1])
}

func TestPrintedReplaysArePacedOnlyByATypedSpeed(t *testing.T) {
	_, summary := ticksIn(t, storedVersion1)
	t.Setenv("WHYLAG_SPEED", "2")
	for args, want := range map[string]time.Duration{"--json": 0, "--json --speed 4": summary.Length / 4, "--speed 1": summary.Length} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now() // The bubble's clock moves only while whylag waits.
			code, _, stderr := whylag(strings.Fields("replay " + storedVersion1 + " " + args)...)
			require.Zero(t, code, stderr)
			assert.InDelta(t, want.Seconds(), time.Since(began).Seconds(), 0.1, args)
		})
	}
}

func TestLiveJSONIsWhatItsRecordingReplays(t *testing.T) {
	brokers, path := laggingCluster(t, 1, "billing").ListenAddrs()[0], filepath.Join(t.TempDir(), "run.whylag")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out := interrupter{text: `"records":50`, times: 3, stop: stop}
	var errs strings.Builder
	require.Zero(t, run(ctx, strings.Fields("-g billing --json --interval 100ms -b "+brokers+" --record "+path), &out, &errs), errs.String())

	_, replayed, _ := whylag("replay", path, "--json")
	assert.Equal(t, replayed, out.String())
	ticks, _ := ticksIn(t, path)
	assert.Equal(t, ticks, strings.Count(out.String(), "\n"))
}

func TestLiveJSONNeedsASubject(t *testing.T) {
	brokers := laggingCluster(t, 1, "billing").ListenAddrs()[0]
	for args, want := range map[string]string{"": "-g", "-g biling": "billing"} {
		code, stdout, stderr := whylag(strings.Fields("--json -b " + brokers + " " + args)...)
		assert.Equal(t, exitUnknown, code)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
	}
}

func TestAClosedPipeEndsACommandQuietly(t *testing.T) {
	brokers, path := laggingCluster(t, 1, "billing").ListenAddrs()[0], filepath.Join(t.TempDir(), "run.whylag")
	for args, want := range map[string]int{
		"-g billing --json -b " + brokers + " --record " + path: exitOK,
		"replay --json " + storedVersion1:                       exitOK,
		"wait -g billing -b " + brokers:                         exitClosedPipe,
		"check --replay " + storedVersion1:                      exitClosedPipe,
	} {
		var errs strings.Builder
		assert.Equal(t, want, run(t.Context(), strings.Fields(args), closedPipe(t), &errs), args)
		assert.Empty(t, errs.String(), args)
	}
	_, summary := ticksIn(t, path)
	assert.False(t, summary.CutShort)
}

func TestASlowReaderMissesTheOldestTicks(t *testing.T) {
	queue := make(chan *report.Overview, 2)
	for slo := range time.Duration(5) {
		sendLatest(queue, &report.Overview{SLO: slo})
	}
	assert.Equal(t, []time.Duration{3, 4}, []time.Duration{(<-queue).SLO, (<-queue).SLO})
}

func TestAJSONKeyTakesNoScreenAway(t *testing.T) {
	assert.Contains(t, mustConfigure(t, "json: true", "check").flags, "json")
	for _, args := range [][]string{{}, {"wait"}, {"doctor"}, {"replay", storedVersion1}} {
		assert.NotContains(t, mustConfigure(t, "json: true", args...).flags, "json", args)
	}
}

func TestWaitJSONSaysHowItEnded(t *testing.T) {
	brokers := laggingCluster(t, 1, "billing").ListenAddrs()[0]
	code, stdout, stderr := whylag(strings.Fields("wait --json -g billing --within 1s -b " + brokers)...)
	assert.Equal(t, exitCritical, code, stderr)
	var got struct {
		Group string
		Wait  struct {
			Result, Awaits string
			Waited         float64 `json:"waited_seconds"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &got))
	assert.Equal(t, []string{"billing", "timed_out"}, []string{got.Group, got.Wait.Result})
	assert.NotEmpty(t, got.Wait.Awaits)
	assert.GreaterOrEqual(t, got.Wait.Waited, 1.0)
}
