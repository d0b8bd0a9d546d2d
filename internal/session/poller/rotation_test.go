package poller_test

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

func TestEachRotatedFileReplaysByItself(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		afterY2K()
		writer, _, err := recording.CreateRotated(filepath.Join(dir, "serve.whylag"), 200_000)
		require.NoError(t, err)
		b, live := &brokers{}, &witness{Recorder: writer}
		m, stop := startFrom(b, live, &sample.Memory{})
		live.monitor.Store(m)
		time.Sleep(30 * time.Minute)
		require.NoError(t, stop())
		require.NoError(t, writer.Close())
		live.note()
		seen := map[time.Time]*report.Report{}
		for _, report := range live.reports {
			seen[report.Time] = report
		}

		paths, err := filepath.Glob(filepath.Join(dir, "serve.*.whylag"))
		require.NoError(t, err)
		require.Greater(t, len(paths), 2)
		for _, path := range paths {
			replayed := monitor.New()
			summary, err := recording.ReadFile(path, func(sample sample.Sample) error {
				if r := replayed.Apply(sample); r != nil && r.Time.Sub(r.Started) > 10*time.Second {
					require.Equal(t, seen[r.Time].Status, r.Status)
					require.InEpsilon(t, seen[r.Time].Lag.Behind.Value, r.Lag.Behind.Value, 0.02, "it takes look-ups to know")
					require.InEpsilon(t, 100, r.Rates.Normal.Value, 0.01)
				}
				return nil
			})
			require.NoError(t, err)
			require.Greater(t, summary.Length, 2*time.Minute)
			got := replayed.Report()
			want := seen[got.Time]
			assert.Equal(t, want.Verdict.Cause, got.Verdict.Cause)
			require.NotEmpty(t, got.Alerts)
			assert.Equal(t, want.Alerts[0].Fired, got.Alerts[0].Fired, "an alert goes on from the file before")
			t.Logf("%s: %s from %s", filepath.Base(path), summary.Length, summary.Start)
		}
		t.Logf("%d rounds of look-ups", b.lookups.Load())
	})
}
