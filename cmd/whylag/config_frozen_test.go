package main

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const configVersion1Keys = "testdata/config-version1-keys.yaml"

// These stand for the files that users keep, so they are never edited. A new format adds a file.
func TestFrozenConfigFilesAreUnchanged(t *testing.T) {
	for path, sum := range map[string]string{
		configVersion1:     "dc09cc114923e8cca160e240cc185bbe67af53529682145faecc82178b194351",
		configVersion1Keys: "314f956fd9f5e13e11b6e2fbe8d3c58d6709a5a3914b17ab055451d99180053d",
	} {
		assert.Equal(t, sum, fmt.Sprintf("%x", sha256.Sum256([]byte(readText(t, path)))), path)
	}
}

func TestEveryVersion1KeyMeansWhatItDid(t *testing.T) {
	content, got := readText(t, configVersion1Keys), map[string]string{}
	for _, args := range [][]string{{"plan", "--backlog", "1"}, {"check"}, {"snapshot"}, {"keys"}, {"replay", "file"}, {"report", "file"}, {"serve"}} {
		maps.Copy(got, mustConfigure(t, content, args...).flags)
	}
	assert.Equal(t, map[string]string{
		"backlog": "1", "brokers": "kafka.invalid:9092", // Not from keys of these names.
		"bootstrap-server": "[kafka.invalid:9092]", "group": "[orders]", "flink": "https://flink.invalid:8081", "job": "[enrich]",
		"record": "DIR/incident.whylag", "interval": "2s", "slo": "90s", "latency-slo": "20s", "normal-rate": "5000",
		"cpu-limit": "1.5", "no-backfill": "true", "no-thread-dumps": "true", "ignore-topic": "[audit,retries]",
		"sink-topic": "[enriched]", "lateness": "7m", "below": "5000", "within": "15m", "restart": "", "utilisation": "80%",
		"burst": "20m", "ascii": "true", "color": "never", "color-blind": "true", "timezone": "UTC", "redact": "true",
		"command-config": "DIR/prod.properties", "ssh": "sre@bastion.invalid", "ssh-config": "DIR/ssh_config",
		"socks5": "sre@proxy.invalid:1080", "socks5-password": "env:PROXY_PASSWORD", "address-map": "[a.invalid:9092=b.invalid:9092]",
		"flink-ca": "DIR/ca.p12", "flink-ca-password": "file:DIR/ca.password", "flink-cert": "DIR/client.crt",
		"flink-key": "DIR/client.key", "flink-key-password": "command:pass show flink", "flink-user": "sre",
		"flink-password": "env:FLINK_PASSWORD", "flink-token": "env:FLINK_TOKEN", "flink-header": "[X-Team:sre]",
		"for": "20s", "json": "true", "csv": "true", "topic": "orders", "partition": "3", "all-partitions": "true",
		"field": "customer.id", "top": "5", "max-bytes": "2.0MB", "what-if": "[12,24]", "processing": "12000",
		"capacity": "13000", "peak": "14000", "parallelism": "8", "partitions": "48", "max-parallelism": "128",
		"free-slots": "4", "speed": "10", "subject": "orders", "listen": "127.0.0.1:9778", "cluster-name": "prod",
		"diagnose": "20", "max-partition-series": "10000", "alert-for": "[behind=30s]", "alert-clear": "[2m]",
		"scale-up-above": "3m", "scale-down-below": "10s", "scale-down-after": "2h", "scale-cooldown": "10m",
		"webhook": "env:WEBHOOK", "webhook-on": "[firing,resolved]", "run": "[/opt/scale.sh,prod]", "run-on": "[resize]",
		"run-env": "[AWS_PROFILE]", "run-timeout": "30s", "dry-run": "true",
	}, got)

	rules := mustConfigure(t, content, "serve", "--context", "rules").settings
	assert.Equal(t, sample.AlertRules{
		"behind": {Off: opt.Some(false), For: opt.Some(5 * time.Minute), Clear: opt.Some(time.Minute)},
		"slow":   {Share: opt.Some(0.6)}, "expiry": {Margin: opt.Some(2 * time.Hour)},
	}, rules.Alerts)
	assert.Equal(t, []sample.Override{{
		Job: "enrich", SLO: 30 * time.Second, LatencySLO: 20 * time.Second, Lateness: 7 * time.Minute, NormalRate: opt.Some(5000.0),
		Target: sample.Target{Below: 100, Within: 15 * time.Minute, Restart: opt.Some(time.Minute), Utilisation: 0.8, Burst: 20 * time.Minute},
		Alerts: sample.AlertRules{"skew": {Off: opt.Some(true)}},
	}}, rules.Overrides)
	assert.Equal(t, []sample.Subject{{Group: "orders", Job: "enrich"}}, rules.Links)
}
