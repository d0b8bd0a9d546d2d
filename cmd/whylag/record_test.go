package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/model/sample"
)

func TestAStartThatFailsLeavesNoRecording(t *testing.T) {
	brokers, dead, dir := laggingCluster(t, 1, "billing").ListenAddrs()[0], hangsUp(t), t.TempDir()
	path := filepath.Join(dir, "incident.whylag")
	for args, want := range map[string]string{
		"check -g biling -b " + brokers:  "biling",
		"wait -g biling -b " + brokers:   "biling",
		"plan -g biling -b " + brokers:   "biling",
		"-g biling -b " + brokers:        "biling",
		"--json -g biling -b " + brokers: "biling",
		"check -g billing -b " + dead:    "cannot read Kafka",
		"--flink " + dead:                "cannot read Flink",
	} {
		code, _, stderr := whylag(append(strings.Fields(args), "--record", path)...)
		assert.Equal(t, exitUnknown, code, args)
		assert.Contains(t, stderr, want, args)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, left, args)
	}

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	run(interrupted, []string{"check", "-g", "billing", "-b", brokers, "--record", path}, io.Discard, io.Discard)
	require.NoFileExists(t, path)

	code, live, stderr := whylag("check", "-g", "billing", "-b", brokers, "--for", "1s", "--json", "--record", path)
	require.Empty(t, stderr)
	replayedCode, replayed, _ := whylag("check", "--replay", path, "--json")
	assert.Equal(t, code, replayedCode)
	assert.JSONEq(t, live, replayed)
}

func TestAPathThatCannotBeRecordedToFailsBeforeConnecting(t *testing.T) {
	code, _, stderr := whylag("check", "-g", "billing", "-b", hangsUp(t), "--record", filepath.Join(t.TempDir(), "absent", "file"))
	assert.Equal(t, exitUnknown, code)
	assert.Contains(t, stderr, "cannot record to")
}

// groupsCommittedIn counts the groups whose commits a recording holds so far.
func groupsCommittedIn(path string) (int, error) {
	groups := map[string]bool{}
	_, err := recording.ReadFile(path, func(sample sample.Sample) error {
		for _, commits := range sample.Commits {
			groups[commits.Group] = true
		}
		return nil
	})
	return len(groups), err
}

func TestServeRecords65GroupsAndRestartsOnTheSameFile(t *testing.T) {
	var groups, named []string
	for i := range 65 {
		groups = append(groups, fmt.Sprint("group-", i))
		named = append(named, "-g", groups[i])
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "serve.whylag")
	args := slices.Concat(named, []string{
		"-b", laggingCluster(t, 1, groups...).ListenAddrs()[0], "--listen", "127.0.0.1:0", "--interval", "200ms",
		"--state", filepath.Join(t.TempDir(), "state"), "--record", path,
	})
	// serve returns what a kill -9 would have left in the file.
	serve := func(olderFiles int) (unclosed []byte, stderr string) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var errs bytes.Buffer
		ended := make(chan int, 1)
		go func() { ended <- run(ctx, append([]string{"serve"}, args...), io.Discard, &errs) }()
		require.Eventually(t, func() bool {
			files, _ := os.ReadDir(dir)
			n, err := groupsCommittedIn(path)
			return len(files) == olderFiles+1 && err == nil && n == len(groups)
		}, time.Minute, 50*time.Millisecond)
		unclosed, err := os.ReadFile(path)
		require.NoError(t, err)
		stop()
		require.Zero(t, <-ended, errs.String())
		return unclosed, errs.String()
	}

	serve(0)
	unclosed, stderr := serve(1)
	assert.Contains(t, stderr, "the earlier recording")
	require.NoError(t, os.WriteFile(path, unclosed, 0o600))
	serve(2)

	paths, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.Len(t, paths, 3)
	assert.Equal(t, string(unclosed), readText(t, paths[1]))
	for _, path := range paths {
		code, stdout, stderr := whylag("replay", path, "--json")
		require.Zero(t, code, stderr)
		assert.Contains(t, stdout, `"group-64"`)
	}
}

func TestALaterFileOfARotatedRecordingPlaysAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "serve.whylag")
	writer, _, err := recording.CreateRotated(path, 1e6)
	require.NoError(t, err)
	require.Nil(t, writer.Record(sample.Sample{
		Wall: time.Now(), Elapsed: 30 * 24 * time.Hour, Tick: true,
		Settings: &sample.Settings{Kafka: true}, Focus: &sample.Focus{Watched: []sample.Subject{{Group: "billing"}}},
	}))
	require.NoError(t, writer.Close())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out, errs bytes.Buffer
	require.Zero(t, run(ctx, []string{"replay", path, "--json", "--speed", "1"}, &out, &errs), errs.String())
	assert.Contains(t, out.String(), `"billing"`)
}

func TestCheckGivesTheWorstOfARecordingsSubjects(t *testing.T) {
	at := func(offset int64) []sample.TopicOffsets {
		return []sample.TopicOffsets{{Topic: "orders", Partitions: []sample.PartitionOffset{{Offset: offset}}}}
	}
	verdict := func(watched ...sample.Subject) (code int, stdout string) {
		path := filepath.Join(t.TempDir(), "serve.whylag")
		writer, _, err := recording.CreateRotated(path, 1e7)
		require.NoError(t, err)
		began := time.Now()
		require.Nil(t, writer.Record(sample.Sample{Wall: began, Settings: &sample.Settings{Kafka: true}, Focus: &sample.Focus{Watched: watched}}))
		for i := range int64(180) {
			now := time.Duration(i) * time.Second
			require.Nil(t, writer.Record(sample.Sample{
				Wall: began.Add(now), Elapsed: now, Tick: true,
				Members: []sample.Membership{{At: now, Group: "dead", State: "Empty", ProtocolType: "consumer"}},
				Commits: []sample.Commits{{At: now, Group: "app", Topics: at(100 * i)}, {At: now, Group: "dead", Topics: at(0)}},
				Offsets: []sample.LogOffsets{{At: now, Kind: sample.OffsetEnd, Topics: at(100 * i)}, {At: now, Kind: sample.OffsetStart, Topics: at(0)}},
			}))
		}
		require.NoError(t, writer.Close())
		code, stdout, _ = whylag("check", "--replay", path)
		return code, stdout
	}
	code, stdout := verdict(sample.Subject{Group: "app"})
	require.Equal(t, exitOK, code, stdout)
	code, stdout = verdict(sample.Subject{Group: "app"}, sample.Subject{Group: "dead"})
	assert.Equal(t, exitCritical, code, stdout)
	assert.Contains(t, stdout, "group dead")
}
