package e2eserve

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/drill"
	"github.com/whylag/whylag/lab/internal/labtest"
)

// The two drills can share the TaskManagers' core, since their jobs mostly wait.
func TestTheDrill(t *testing.T) {
	labtest.Long(t)
	for name, slowSink := range map[string]bool{"a burst is scaled for": false, "a slow sink is not": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := drill.Run(t.Context(), drill.Options{
				SlowSink: slowSink, Record: filepath.Join(t.ArtifactDir(), "drill.whylag"), Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
			})
			require.NoError(t, err)
			for _, check := range result.Checks() {
				t.Logf("%s: %s", check.What, check.Seen)
				assert.True(t, check.OK, check.What)
			}
		})
	}
}
