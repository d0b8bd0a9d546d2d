package e2ekeys

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
)

const (
	partitions = 6
	orders     = 20_000
	// byteCap is a small part of a topic under every codec, so that the shares come from a sample.
	byteCap = 150_000
)

type keysJSON struct {
	Partition *int `json:"partition"`
	Sample    struct {
		Records int `json:"records"`
		Bytes   int `json:"bytes"`
	} `json:"sample"`
	Keys []struct {
		Key   string  `json:"key"`
		Share float64 `json:"share"`
	} `json:"keys"`
	Problems []string `json:"problems"`
}

// lab is a broker and the binary to point at it.
type lab struct {
	*broker.Cluster
	binary string
}

func startLab(t *testing.T, options broker.Options) lab {
	labtest.Require(t)
	binary := filepath.Join(t.TempDir(), "whylag")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "github.com/whylag/whylag/cmd/whylag").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return lab{labtest.Kafka(t, options), binary}
}

func (l lab) run(t *testing.T, args ...string) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	command := exec.CommandContext(t.Context(), l.binary, append([]string{"keys"}, args...)...)
	command.Stdout, command.Stderr = &out, &errs
	err := command.Run()
	require.NotNil(t, command.ProcessState, "%v", err)
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func (l lab) keys(t *testing.T, args ...string) keysJSON {
	stdout, stderr, code := l.run(t, append(args, "-b", l.Addr(), "--json")...)
	require.Zero(t, code, stderr)
	var result keysJSON
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	assert.Empty(t, result.Problems)
	return result
}

// plant fills a new topic with orders, 30% of them megacorp's and 20% runner-up's. Keyed by
// customer, they load the partitions unevenly.
func (l lab) plant(t *testing.T, topic string, codec kgo.CompressionCodec, keyed bool, configs ...string) {
	require.NoError(t, l.CreateTopic(t.Context(), broker.Topic{Name: topic, Partitions: partitions, Configs: configs}))
	client, err := kgo.NewClient(kgo.SeedBrokers(l.Addr()), kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(16<<10), kgo.DisableIdempotentWrite())
	require.NoError(t, err)
	defer client.Close()
	random := rand.New(rand.NewPCG(1, 2))
	records := make([]*kgo.Record, orders)
	for i := range records {
		customer := fmt.Sprint("customer-", random.IntN(2000))
		if draw := random.Float64(); draw < 0.3 {
			customer = "megacorp"
		} else if draw < 0.5 {
			customer = "runner-up"
		}
		records[i] = &kgo.Record{Topic: topic, Value: fmt.Appendf(nil, `{"order":"%x%x","customer":{"id":%q}}`, random.Uint64(), random.Uint64(), customer)}
		if keyed {
			records[i].Key = []byte(customer)
		}
	}
	require.NoError(t, client.ProduceSync(t.Context(), records...).FirstErr())
}

func (l lab) assertFindsPlanted(t *testing.T, args ...string) {
	result := l.keys(t, append(args, "--max-bytes", fmt.Sprint(byteCap))...)
	require.Len(t, result.Keys, 10)
	first, second := result.Keys[0], result.Keys[1]
	t.Logf("%s %.1f%%, %s %.1f%%, from %d records in %d bytes",
		first.Key, 100*first.Share, second.Key, 100*second.Share, result.Sample.Records, result.Sample.Bytes)
	assert.Equal(t, []string{"megacorp", "runner-up"}, []string{first.Key, second.Key})
	assert.InDelta(t, 0.3, first.Share, 0.05)
	assert.InDelta(t, 0.2, second.Share, 0.05)
	assert.LessOrEqual(t, result.Sample.Bytes, byteCap)
}

func (l lab) testEveryCodec(t *testing.T) {
	for name, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		t.Run(name, func(t *testing.T) {
			l.plant(t, "orders-"+name, codec, true)
			l.assertFindsPlanted(t, "--topic", "orders-"+name)
		})
	}
	t.Run("field", func(t *testing.T) {
		l.plant(t, "unkeyed", kgo.Lz4Compression(), false)
		l.assertFindsPlanted(t, "--topic", "unkeyed", "--field", "customer.id")
	})
}

func TestKeys(t *testing.T) {
	user := broker.User{Name: "oncall", Password: "secret"}
	l := startLab(t, broker.Options{Users: []broker.User{user}, AutoCreateTopics: true})
	l.testEveryCodec(t)

	t.Run("group", func(t *testing.T) {
		require.NoError(t, l.Commit(t.Context(), "billing", "orders-none", make([]int64, partitions)))
		worst := l.keys(t, "-g", "billing")
		assert.NotNil(t, worst.Partition)
		assert.Equal(t, "megacorp", worst.Keys[0].Key)
		assert.Equal(t, orders, l.keys(t, "-g", "billing", "--all-partitions").Sample.Records)
		groups, err := l.Admin.ListGroups(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"billing"}, groups.Groups())
	})

	t.Run("wrong topic", func(t *testing.T) {
		_, stderr, code := l.run(t, "-b", l.Addr(), "--topic", "unkeyd")
		assert.Equal(t, 3, code)
		assert.Contains(t, stderr, "did you mean unkeyed?")
		created, err := l.HasTopic(t.Context(), "unkeyd")
		require.NoError(t, err)
		assert.False(t, created)
	})

	t.Run("rights", func(t *testing.T) {
		login := filepath.Join(t.TempDir(), "client.properties")
		require.NoError(t, os.WriteFile(login, []byte(user.ClientProperties()), 0o600))
		args := []string{"-b", l.SASLAddr(), "--command-config", login, "--topic", "orders-gzip"}
		for _, next := range []kadm.ACLOperation{kadm.OpDescribe, kadm.OpRead} {
			_, stderr, code := l.run(t, args...)
			assert.Equal(t, 3, code)
			assert.Contains(t, stderr, "needs Read on the topic")
			require.NoError(t, l.Grant(t.Context(), user.Name, broker.Rights{Topics: []string{"orders-gzip"}, Operations: []kadm.ACLOperation{next}}))
		}
		stdout, stderr, code := l.run(t, args...)
		assert.Zero(t, code, stderr)
		assert.Contains(t, stdout, "megacorp")
		t.Log("\n" + stdout)
	})
}

func TestKeysOnKafka21(t *testing.T) {
	labtest.Long(t)
	l := startLab(t, broker.Options{Kafka21: true})
	l.testEveryCodec(t)
	t.Run("old message format", func(t *testing.T) {
		l.plant(t, "legacy", kgo.GzipCompression(), true, "message.format.version=0.10.2")
		l.assertFindsPlanted(t, "--topic", "legacy")
	})
}
