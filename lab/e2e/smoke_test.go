package e2e

import (
	"testing"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/scenario"
)

// TestSmoke is the one test on real servers that `make test` runs: the binary names a staged fault.
func TestSmoke(t *testing.T) {
	t.Parallel()
	lab := labtest.Scenario(t, scenario.Options{Flink: cluster.Flink22, Fault: "slow_sink"})
	assertDiagnosis(t, lab, "slow_sink", "unlikely", "sink")
}
