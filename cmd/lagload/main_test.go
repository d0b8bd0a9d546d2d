package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

func lagload(args string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = run(context.Background(), strings.Fields(args), &out, &errs)
	return code, out.String(), errs.String()
}

func fakeBroker(t *testing.T, options ...kfake.Opt) (*kfake.Cluster, string) {
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(4, "orders"), kfake.AllowAutoTopicCreation())...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster, "-b " + cluster.ListenAddrs()[0]
}

func TestWhylagLinksNoLoadGenerator(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "github.com/whylag/whylag/cmd/whylag").Output()
	require.NoError(t, err)
	packages := strings.Fields(string(out))
	require.Contains(t, packages, "github.com/whylag/whylag/kafka")
	for _, name := range packages {
		assert.NotRegexp(t, `^github.com/whylag/whylag/(internal/load|cmd/lagload|lab)\b|franz-go/pkg/kgo`, name)
	}
}

func TestABurstWithAHotKeyIsWrittenAndEnds(t *testing.T) {
	t.Parallel()
	cluster, brokers := fakeBroker(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "load", "s3cret"))
	login := filepath.Join(t.TempDir(), "client.properties")
	require.NoError(t, os.WriteFile(login, []byte("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-256\nsasl.username=load\nsasl.password=s3cret\n"), 0o600))
	code, stdout, stderr := lagload(brokers + " --command-config " + login + " --topic orders --rate 2k --for 0.3s --burst 3x --burst-after 0.1s --burst-for 0.1s --hot-share 60%")
	require.Zero(t, code, stderr)
	assert.Contains(t, stdout, "wrote 1000 records")
	var ends []int64
	for _, partition := range cluster.PartitionInfos("orders") {
		ends = append(ends, partition.HighWatermark)
	}
	assert.EqualValues(t, 1000, ends[0]+ends[1]+ends[2]+ends[3])
	assert.InDelta(t, 600+400/4, slices.Max(ends), 60)
}

func TestBadUsageWritesNothing(t *testing.T) {
	t.Parallel()
	cluster, brokers := fakeBroker(t)
	const good = " --topic orders --rate 10 --for 1m"
	for want, args := range map[string]string{
		"say when to stop":   " --topic orders --rate 10",
		"at most 24h":        " --topic orders --rate 10 --for 25h",
		"--rate 500":         " --topic orders --for 1m",
		"with --topic":       " --rate 10 --for 1m",
		"lower --rate":       good + " --burst 1M --burst-for 1s",
		"and a --burst-for":  good + " --burst 2",
		"would never begin":  good + " --burst 2 --burst-for 1s --burst-after 1m",
		"would run together": good + " --burst 2 --burst-for 9s --burst-every 5s",
		"such as 80%":        good + " --hot-share 60",
		"needs its share":    good + " --hot-key whale",
		"lagload never does": " --topic odrers --rate 10 --for 1m",
	} {
		code, stdout, stderr := lagload(brokers + args)
		assert.Equal(t, exitFailure, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
		assert.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	}
	_, stdout, _ := lagload(brokers + good + " --dry-run")
	assert.Equal(t, "would write 600 records to \"orders\" over 60s\n", stdout)
	assert.Zero(t, cluster.PartitionInfo("orders", 0).HighWatermark)
	assert.Nil(t, cluster.TopicInfo("odrers"))
}

func TestNoFlagOrArgumentIsDropped(t *testing.T) {
	var flags pflag.FlagSet
	new(loadFlags).register(&flags)
	flags.VisitAll(func(f *pflag.Flag) {
		code, _, stderr := lagload("--" + f.Name + "=1 --" + f.Name + "=0")
		assert.Equal(t, exitFailure, code)
		assert.Equal(t, f.Name != "bootstrap-server", strings.Contains(stderr, "--"+f.Name+" is given twice"), stderr)
	})
	const whole = "-b unused.invalid --topic a --rate 1 --for 1s --dry-run"
	code, _, stderr := lagload(whole + " --topic a")
	assert.Zero(t, code, stderr)
	code, _, stderr = lagload(whole + " stray")
	assert.Equal(t, exitFailure, code)
	assert.Contains(t, stderr, "stray")
}
