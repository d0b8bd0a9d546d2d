package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// requireRedacts runs a command twice: secrets must show without --redact, and not with it.
func requireRedacts(t *testing.T, args, secrets string) (redacted string) {
	t.Helper()
	code, stdout, stderr := whylag(strings.Fields(args)...)
	require.Regexp(t, secrets, stdout+stderr, args)
	redactedCode, stdout, stderr := whylag(append(strings.Fields(args), "--redact")...)
	require.Empty(t, regexp.MustCompile(".*("+secrets+").*").FindString(stdout+stderr), args)
	require.Equal(t, code, redactedCode, "%s: %s", args, stderr)
	return stdout
}

func TestRedactOnBrokers(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "secret-topic"))
	require.NoError(t, err)
	defer cluster.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("secret-topic"))
	require.NoError(t, err)
	defer client.Close()
	record := func() *kgo.Record { return kgo.KeyStringRecord("secret-key", `{"secret":"secret-value"}`) }
	require.NoError(t, client.ProduceSync(t.Context(), record(), record()).FirstErr())
	var offsets kadm.Offsets
	offsets.AddOffset("secret-topic", 0, 1, -1)
	require.NoError(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), "secret-group", offsets))

	const secrets = `secret|c2VjcmV0|127\.0\.0\.1` // The second is the first in base64.
	brokers := " -b " + cluster.ListenAddrs()[0]
	for _, args := range []string{
		"snapshot", "snapshot --json", "snapshot --csv", "snapshot -g secret-grope",
		"keys -g secret-group", "keys --topic secret-topic --json", "keys --topic secret-topic --field secret", "keys --topic secret-tropic",
		"check -g secret-group --for 300ms", "check -g secret-group --for 300ms --json", "check -g secret-grope",
		"wait -g secret-grope", "plan -g secret-grope", "",
	} {
		requireRedacts(t, args+brokers, secrets)
	}
	requireRedacts(t, "snapshot -b "+hangsUp(t), secrets)
	assert.Contains(t, requireRedacts(t, "snapshot"+brokers, secrets), "state Empty", "a state is no name")
}

func TestRedactOnARecordedJob(t *testing.T) {
	const (
		recording = "../../internal/demo/recordings/hot_key.whylag"
		secrets   = `rides|Normalize|Writer|127\.0\.0\.1|localhost|[0-9a-f]{32}`
	)
	for _, args := range []string{"check --replay", "check --json --replay", "replay", "report"} {
		requireRedacts(t, args+" "+recording, secrets)
	}
	story := requireRedacts(t, "replay "+recording, secrets)
	groups := regexp.MustCompile(`group (group-\d+)`).FindAllString(story, -1)
	assert.Equal(t, []string{"group group-1"}, slices.Compact(groups), "an alias holds for the whole run")
}

func TestTimesFollowTheZone(t *testing.T) {
	_, inUTC, _ := whylag("check", "--replay", storedVersion1)
	_, inTokyo, _ := whylag("check", "--replay", storedVersion1, "--timezone", "Asia/Tokyo")
	assert.Regexp(t, `\d:\d\d UTC`, inUTC)
	assert.Regexp(t, `\d:\d\d JST`, inTokyo)
	assert.NotContains(t, inTokyo, "UTC")

	code, _, stderr := whylag("check", "--replay", storedVersion1, "--timezone", "Mars/Olympus")
	assert.Equal(t, exitUnknown, code)
	assert.Contains(t, stderr, "write UTC, local")
}
