package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func runKeys(t *testing.T, args string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	code = run(t.Context(), append([]string{"keys"}, strings.Fields(args)...), &out, &errs)
	return out.String(), errs.String(), code
}

func TestKeysCommand(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	require.NoError(t, err)
	defer cluster.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("orders"))
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.ProduceSync(t.Context(), kgo.KeyStringRecord("\x1b[2J\u009b", ""), kgo.KeyStringRecord("\xff", ""),
		kgo.KeyStringRecord("\xff", ""), kgo.StringRecord("")).FirstErr())
	brokers := "-b " + cluster.ListenAddrs()[0] + " "

	t.Run("hostile keys", func(t *testing.T) {
		text, _, code := runKeys(t, brokers+"--topic orders")
		assert.Zero(t, code)
		assert.Contains(t, text, "50.0%        2  0           hex:ff\n")
		assert.Contains(t, text, `"\x1b[2J\u009b"`)
		assert.Contains(t, text, "2 distinct keys; 1 had no key.")

		document, _, _ := runKeys(t, brokers+"--topic orders --json")
		assert.NotContains(t, document, "\u009b")
		var result struct {
			Keys []struct{ Base64 []byte }
		}
		require.NoError(t, json.Unmarshal([]byte(document), &result))
		require.Len(t, result.Keys, 2)
		assert.Equal(t, []string{"\xff", "\x1b[2J\u009b"}, []string{string(result.Keys[0].Base64), string(result.Keys[1].Base64)})
	})

	t.Run("mistakes", func(t *testing.T) {
		for args, want := range map[string]string{
			"":                             "one of --topic TOPIC and -g GROUP",
			"--topic order":                "did you mean orders?",
			"--topic orders --partition 1": "the topic has 0 to 0",
			"--topic orders --top 0":       "--top must be",
			"--topic orders --max-bytes 8": "such as 500kB or 8MB",
			"-g billing --partition 0":     "--partition needs --topic",
			"-g nobody":                    "nobody",
		} {
			stdout, stderr, code := runKeys(t, brokers+args)
			assert.Equal(t, exitUnknown, code, args)
			assert.Contains(t, stderr, want)
			assert.Empty(t, stdout)
		}
	})
}

func FuzzSizeFlag(f *testing.F) {
	for text, want := range map[string]int64{"8MB": 8e6, "1.5 mb": 15e5, "64KiB": 65536, "2,000": 2000, "1g": 1e9} {
		var size int64
		require.NoError(f, maxBytesFlag(&size).Set(text))
		assert.Equal(f, want, size)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size int64
		err := maxBytesFlag(&size).Set(text)
		assert.Equal(t, err == nil, size >= 1000 && size <= 1<<30)
	})
}
