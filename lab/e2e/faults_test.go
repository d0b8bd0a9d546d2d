package e2e

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/scenario"
)

const defaultSLO = time.Minute

func TestFaultsOnFlink22(t *testing.T) {
	t.Parallel()
	testFaults(t, cluster.Flink22)
}

func TestFaultsOnFlink120(t *testing.T) {
	labtest.Long(t)
	testFaults(t, cluster.Flink120)
}

// testFaults takes one lab through every fault. Each check starts cold, after its fault has taken hold.
func testFaults(t *testing.T, version cluster.Version) {
	lab := labtest.Scenario(t, scenario.Options{Flink: version})
	t.Run("healthy", func(t *testing.T) {
		c := assertDiagnosis(t, lab, "healthy", "not_needed")
		assertReplaysExactly(t, c)
	})
	t.Run("hot_key", func(t *testing.T) {
		stage(t, lab, "hot_key")
		assertDiagnosis(t, lab, "hot_key", "wasted", "skew")
		clearBacklog(t, lab)
	})
	t.Run("slow_sink", func(t *testing.T) {
		screen := openTerminal(t, 80, 24, binary, append(lab.Flags(), "--record", newRecordingPath(t))...)
		stage(t, lab, "slow_sink")
		assertDiagnosis(t, lab, "slow_sink", "unlikely", "sink")
		// Lifting the fault takes half a minute, and the screen is the same for every Flink.
		if version == cluster.Flink22 {
			testScreen(screen, func() { require.NoError(t, lab.Stage(scenario.Healthy)) })
		} else {
			screen.await(sinkRed)
		}
	})
	t.Run("cpu_bound", func(t *testing.T) {
		stage(t, lab, "cpu_bound")
		assertDiagnosis(t, lab, "cpu_bound", "helps", "resources")
	})
	t.Run("source_spike", func(t *testing.T) {
		stage(t, lab, "source_spike")
		assertDiagnosis(t, lab, "source_spike", "likely", "source")
	})
}

func stage(t *testing.T, lab *scenario.Scenario, fault string) {
	t.Helper()
	_, err := lab.SetFault(t.Context(), fault)
	require.NoError(t, err)
}

func assertDiagnosis(t *testing.T, lab *scenario.Scenario, cause, scaling string, reds ...string) checked {
	t.Helper()
	c := check(t, lab.Flags()...)
	t.Logf("%s, exit %d after %s: behind %.1f s, in %.0f/s, out %.0f/s. %s", c.Verdict.Cause, c.exit,
		c.took.Round(time.Second), c.Lag.Behind.Value, c.Rates.Input.Value, c.Rates.Processing.Value, c.Verdict.Summary)
	assert.Equal(t, cause, c.Verdict.Cause)
	assert.Equal(t, reds, c.reds())
	assert.Equal(t, scaling, c.Verdict.Scaling)
	assert.True(t, c.Settled, "settled")
	assert.Empty(t, c.Problems)
	assert.True(t, c.Lag.Behind.Known, "time behind is known")

	status, exit := "warn", exitWarn
	if cause == scenario.Healthy {
		status, exit = "ok", exitOK
	} else if c.Lag.Behind.Value > defaultSLO.Seconds() {
		status, exit = "critical", exitCritical
	}
	assert.Equal(t, status, c.Status)
	assert.Equal(t, exit, c.exit)
	return c
}

// clearBacklog has the job read all that was written under a fault, at no cost. The next fault
// brings the costs back.
func clearBacklog(t *testing.T, lab *scenario.Scenario) {
	t.Helper()
	require.NoError(t, errors.Join(lab.Stage(scenario.Healthy), lab.Job.SetKnobs(cluster.Knobs{})))
	ends, err := lab.Kafka.Ends(t.Context(), scenario.Topic)
	require.NoError(t, err)
	labtest.Until(t, "the backlog to be read", func(ctx context.Context) error {
		commits, err := lab.Kafka.Committed(ctx, scenario.Group, scenario.Topic)
		for partition, commit := range commits {
			if commit < ends[partition] {
				return fmt.Errorf("partition %d is at %d of %d", partition, commit, ends[partition])
			}
		}
		return err
	})
}
