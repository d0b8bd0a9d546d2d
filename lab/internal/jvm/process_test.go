package jvm

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestStopEndsAFrozenProcess(t *testing.T) {
	process, err := start("sleeper", t.TempDir(), []string{"sh", "-c", "kill -STOP $$; sleep 600"})
	require.NoError(t, err)
	require.NoError(t, process.Alive())
	process.Stop()
	require.ErrorContains(t, process.Alive(), "killed")
	process.Stop()
}

func TestAFailureCarriesTheLog(t *testing.T) {
	process, err := start("failer", t.TempDir(), []string{"sh", "-c", "echo no such port; exit 3"})
	require.NoError(t, err)
	_, err = process.Output(t.Context())
	require.ErrorContains(t, err, "exit status 3")
	require.ErrorContains(t, err, "no such port")
}

func TestScratchIsRemoved(t *testing.T) {
	scratch, err := NewScratch("test")
	require.NoError(t, err)
	require.DirExists(t, scratch.Path)
	scratch.Remove()
	require.NoDirExists(t, scratch.Path)
}

func TestDigestFollowsSourcesAndDefines(t *testing.T) {
	of := func(content string, defines ...string) string {
		sum, err := digest(fstest.MapFS{"src/Job.java": {Data: []byte(content)}}, defines)
		require.NoError(t, err)
		return sum
	}
	require.Equal(t, of("a"), of("a"))
	require.NotEqual(t, of("a"), of("b"))
	require.NotEqual(t, of("a"), of("a", "flink.version=2"))
}
