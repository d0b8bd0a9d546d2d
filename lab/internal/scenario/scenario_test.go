package scenario_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/scenario"
)

func TestBadOptionsAreRefusedBeforeAnythingStarts(t *testing.T) {
	for want, opts := range map[string]scenario.Options{
		"slow_sink": {Fault: "slow-sink"},
		"1.20":      {Flink: "3"},
		"negative":  {Partitions: -1},
	} {
		_, err := scenario.Start(t.Context(), opts)
		require.ErrorContains(t, err, want)
	}
}

func TestEveryFaultHoldsAndLifts(t *testing.T) {
	labtest.Long(t)
	for _, version := range cluster.Versions() {
		t.Run(string(version), func(t *testing.T) {
			lab := labtest.Scenario(t, scenario.Options{Flink: version})
			for _, fault := range scenario.Faults() {
				if fault.Name == scenario.Healthy {
					continue
				}
				signature, err := lab.SetFault(t.Context(), fault.Name)
				require.NoError(t, err)
				require.Less(t, signature.Processing(), 0.7*signature.Input, fault.Name)
				require.NoError(t, lab.Job.AwaitCheckpoint(t.Context()), fault.Name)
			}
			signature, err := lab.SetFault(t.Context(), scenario.Healthy)
			require.NoError(t, err)
			require.Greater(t, signature.Processing(), signature.Input, "the backlog drains")
		})
	}
}

func TestManyUnevenPartitionsStayHealthy(t *testing.T) {
	labtest.Long(t)
	lab := labtest.Scenario(t, scenario.Options{Partitions: 100, Uneven: true})
	ends, err := lab.Kafka.Ends(t.Context(), scenario.Topic)
	require.NoError(t, err)
	require.Len(t, ends, 100)
	require.InEpsilon(t, 7*ends[0], ends[2], 0.05)
}
