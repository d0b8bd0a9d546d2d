package recording

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/sample"
)

// filesIn gives the paths in a folder. Those of a series sort from the oldest to the newest.
func filesIn(t *testing.T, dir string) (paths []string, total int64) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		paths, total = append(paths, filepath.Join(dir, entry.Name())), total+info.Size()
	}
	return paths, total
}

func samplesIn(t *testing.T, paths ...string) (samples []sample.Sample) {
	for _, path := range paths {
		_, err := ReadFile(path, func(sample sample.Sample) error {
			samples = append(samples, sample)
			return nil
		})
		require.NoError(t, err)
	}
	return samples
}

// recordRotated is one run. It calls written, if given, whenever a Sample has reached the disk.
func recordRotated(t *testing.T, path string, limit int64, samples []sample.Sample, written func()) {
	synctest.Test(t, func(t *testing.T) {
		w, _, err := CreateRotated(path, limit)
		require.NoError(t, err)
		for _, sample := range samples {
			w.Rotate(sample)
			require.Nil(t, w.Record(sample))
			if synctest.Wait(); written != nil {
				written()
			}
		}
		require.NoError(t, w.Close())
	})
}

func TestRotationStaysWithinTheLimitAndKeepsTheNewest(t *testing.T) {
	const limit = 20_000
	dir, want := t.TempDir(), ticks(2000)
	recordRotated(t, filepath.Join(dir, "serve.whylag"), limit, want, func() {
		_, total := filesIn(t, dir)
		require.LessOrEqual(t, total, int64(limit))
	})
	paths, total := filesIn(t, dir)
	assert.Greater(t, total, int64(limit*8/10))
	assert.InDelta(t, filesInSeries, len(paths), 1)
	got := samplesIn(t, paths...)
	require.Less(t, len(got), len(want)/2)
	assert.Equal(t, want[len(want)-len(got):], got)

	summary, err := ReadFile(paths[0], func(sample.Sample) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, Summary{Start: got[0].Elapsed, Length: time.Duration(len(samplesIn(t, paths[0]))-1) * time.Second}, summary)
}

func TestManyRestartsLoseNothing(t *testing.T) {
	dir, want := t.TempDir(), ticks(5*3*filesInSeries)
	for run := range slices.Chunk(want, 5) {
		recordRotated(t, filepath.Join(dir, "serve.whylag"), 1e6, run, nil)
	}
	paths, _ := filesIn(t, dir)
	assert.ElementsMatch(t, want, samplesIn(t, paths...))
}

func TestARestartKeepsAFileThatWasCutAnywhere(t *testing.T) {
	whole := recorded(t, ticks(5)).Bytes()
	for cut := range whole {
		path := filepath.Join(t.TempDir(), "serve")
		require.NoError(t, os.WriteFile(path, whole[:cut], 0o600))
		w, aside, err := CreateRotated(path, 1e6)
		require.NoError(t, err, "cut at %d", cut)
		require.NoError(t, w.Close())
		kept, err := os.ReadFile(aside)
		require.NoError(t, err)
		require.Equal(t, string(whole[:cut]), string(kept))
	}
}

func TestRotationDeletesOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "serve.whylag")
	recordRotated(t, path, 1e6, ticks(3), nil)
	rotated, err := os.ReadFile(path)
	require.NoError(t, err)
	others := map[string][]byte{
		"serve.whylag":                            recorded(t, ticks(3)).Bytes(), // As another command makes it.
		"serve.20200101T000000.000Z.whylag":       []byte("precious"),
		"serve.incident.whylag":                   rotated,
		"serve.other.20200101T000000.000Z.whylag": rotated,
	}
	for name, content := range others {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)))
	others["serve.20200101T000000.001Z.whylag"] = others["serve.whylag"]
	delete(others, "serve.whylag")

	recordRotated(t, path, 5000, ticks(500), nil)
	for name, content := range others {
		kept, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, content, kept, name)
	}
}

func TestRotationLeavesAloneWhatIsNoRecordingOrIsInUse(t *testing.T) {
	dir := t.TempDir()
	for i, content := range []string{"precious notes", "ok", string(packedText("packed notes\n"))} {
		path := filepath.Join(dir, fmt.Sprint(i))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, _, err := CreateRotated(path, 1e6)
		require.ErrorContains(t, err, "exists already")
		kept, _ := os.ReadFile(path)
		assert.Equal(t, content, string(kept))
	}
	_, _, err := CreateRotated(dir, 1e6)
	require.ErrorContains(t, err, "exists already")

	path := filepath.Join(dir, "serve.whylag")
	first, _, err := CreateRotated(path, 1e6)
	require.NoError(t, err)
	_, _, err = CreateRotated(path, 1e6)
	require.ErrorContains(t, err, "another whylag is recording")
	require.NoError(t, first.Close())
}

func TestGroupsThatComeAndGoRotateAFileBeforeItNamesTooMany(t *testing.T) {
	dir, want := t.TempDir(), ticks(12)
	for i := range want {
		want[i].Commits = wideCommits(fmt.Sprint("group-", i))
	}
	recordRotated(t, filepath.Join(dir, "serve.whylag"), 1e9, want, nil)
	paths, _ := filesIn(t, dir)
	assert.Len(t, paths, 2)
	assert.Len(t, samplesIn(t, paths...), len(want))
}
