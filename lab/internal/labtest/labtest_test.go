package labtest

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMissingTools runs itself again with an empty PATH, since a skip or a failure ends a test.
func TestMissingTools(t *testing.T) {
	if os.Getenv("LABTEST_INNER") != "" {
		Require(t)
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	for ci, want := range map[string]string{"": "--- SKIP", "true": "--- FAIL"} {
		inner := exec.Command(self, "-test.v", "-test.run=^TestMissingTools$")
		inner.Env = []string{"LABTEST_INNER=1", "PATH=", "CI=" + ci}
		out, err := inner.CombinedOutput()
		require.Equal(t, ci != "", err != nil)
		require.Contains(t, string(out), want)
		require.Contains(t, string(out), "java is not on the PATH")
	}
}
