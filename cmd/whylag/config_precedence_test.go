package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALoginStaysWithTheBrokersOfItsOwnProperties(t *testing.T) {
	const file = "contexts: {prod: {command-config: prod.properties}}"
	elsewhere := mustConfigure(t, file, "check", "-b", "other:9092")
	assert.NotContains(t, elsewhere.flags, "command-config")
	assert.Contains(t, elsewhere.stderr, "command-config is for another address")

	assert.Contains(t, mustConfigure(t, file, "check", "-b", "own.invalid:9093").flags, "command-config")
}

func TestPropertiesFromAVariableBeatTheFilesBrokers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "staging.properties")
	require.NoError(t, os.WriteFile(path, []byte("bootstrap.servers=staging.invalid:9092"), 0o600))
	t.Setenv("WHYLAG_COMMAND_CONFIG", path)
	assert.Equal(t, "staging.invalid:9092", mustConfigure(t, "bootstrap-server: prod.invalid", "check").flags["brokers"])
}

func TestAnotherClusterIsNotMixedWithTheDefaultContexts(t *testing.T) {
	const file = "contexts: {prod: {ssh: bastion, bootstrap-server: k, command-config: prod.properties, flink: f, group: g, job: j, latency-slo: 5s}}"
	const all = "ssh bootstrap-server command-config flink group job latency-slo"
	for args, want := range map[string]string{
		"-b localhost":                "bootstrap-server group",
		"--flink localhost":           "flink job latency-slo",
		"-b k --flink other":          all,
		"-b k":                        all,
		"-b localhost --context prod": all,
	} {
		got := mustConfigure(t, file, strings.Fields("check "+args)...)
		used := []string{}
		for name := range strings.FieldsSeq(all) {
			if got.flags[name] != "" {
				used = append(used, name)
			}
		}
		assert.Equal(t, strings.Fields(want), used, args)
		assert.Equal(t, want != all, strings.Contains(got.stderr, "--context NAME"), args)
	}
}

func TestKeysThatDoNotApplyArePassedOver(t *testing.T) {
	const file = "{latency-slo: 5s, sink-topic: out, parallelism: 8, contexts: {kafka: {bootstrap-server: k}, flink: {flink: f}}}"
	t.Setenv("WHYLAG_PEAK", "5k")

	live := mustConfigure(t, file, "plan", "--context", "kafka").flags
	assert.Empty(t, live["parallelism"]+live["peak"], "they would make the plan an offline one")
	assert.NotContains(t, live, "latency-slo", "it would be refused for want of Flink")
	assert.Contains(t, live, "sink-topic")

	flinkOnly := mustConfigure(t, file, "check", "--context", "flink").flags
	assert.Contains(t, flinkOnly, "latency-slo")
	assert.NotContains(t, flinkOnly, "sink-topic")

	assert.Equal(t, "8", mustConfigure(t, file, "plan", "--backlog", "1").flags["parallelism"])
}

func TestABadConfigStopsNoCommandThatReadsNoCluster(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(broken, []byte("flnk: x"), 0o600))
	for name, value := range map[string]string{"WHYLAG_CONFIG": broken, "WHYLAG_CONTEXT": "gone"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			for _, args := range []string{"demo --list", "report " + storedVersion1, "plan --backlog 1M --input 1k --processing 2k"} {
				code, stdout, stderr := whylag(strings.Fields(args)...)
				assert.Zero(t, code, args)
				assert.NotEmpty(t, stdout, args)
				assert.Contains(t, stderr, "going on without the config file", args)
			}
			for _, args := range []string{"check", "demo --list --context typed", "demo --list --config " + broken} {
				code, _, stderr := whylag(strings.Fields(args)...)
				assert.Equal(t, exitUnknown, code, args)
				assert.NotContains(t, stderr, "going on", args)
			}
		})
	}
}

func TestTypedPropertiesOfAnotherClusterAreNotMixedWithTheDefaultContexts(t *testing.T) {
	const file = "contexts: {prod: {ssh: bastion, bootstrap-server: k, flink: f, run: [scale]}}"
	got := mustConfigure(t, file, "serve", "--command-config", "DIR/prod.properties")
	assert.Equal(t, "own.invalid:9092", got.flags["brokers"])
	assert.Empty(t, got.flags["ssh"]+got.flags["flink"]+got.flags["run"])
	assert.Contains(t, got.stderr, "file's ssh, flink, run is for another address")

	own := mustConfigure(t, strings.Replace(file, ": k,", ": own.invalid,", 1), "serve", "--command-config", "DIR/prod.properties")
	assert.Contains(t, own.flags, "run")
	assert.Empty(t, own.stderr)
}
