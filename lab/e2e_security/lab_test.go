package e2esecurity

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/internal/auth/clientprops"
	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/kdc"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/model/sample"
)

const (
	samples = "../../internal/auth/clientprops/testdata"
	// hidden is an address that only the cluster's own network would know. No test looks it up.
	hidden = "broker-0.kafka.invalid:9092"
	// Group billing is this far behind in orders.
	lag = 7
)

var billing = sample.KafkaScope{Groups: []string{"billing"}}

func store(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join(samples, "stores", name))
	require.NoError(t, err)
	return path
}

// lab is a broker with ACLs, on which monitor may describe billing and orders and nothing else.
type lab struct {
	*broker.Cluster
	issuer    *issuer
	kdc       *kdc.KDC
	javaFlags []string
}

func startLab(t *testing.T) lab {
	labtest.Require(t)
	if err := kdc.CheckTools(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	realm, err := kdc.Start(t.Context(), "kafka/localhost", "other/localhost", "monitor")
	require.NoError(t, err)
	t.Cleanup(realm.Stop)
	t.Setenv("KRB5_CONFIG", realm.Config())
	t.Setenv("KAFKA_OPTS", "")

	l := lab{issuer: startIssuer(t), kdc: realm}
	l.javaFlags = []string{
		"-Djava.security.krb5.conf=" + realm.Config(),
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + l.issuer.tokenURL + "," + l.issuer.keysURL,
	}
	l.Cluster = labtest.Kafka(t, broker.Options{
		Users:     []broker.User{{Name: "stranger", Password: "s3cret"}},
		Listeners: l.listeners(t),
		JavaFlags: l.javaFlags,
		Properties: []string{
			"num.network.threads=1", "connection.failed.authentication.delay.ms=0",
			"sasl.kerberos.service.name=kafka", `ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/`,
			"sasl.oauthbearer.jwks.endpoint.url=" + l.issuer.keysURL, "sasl.oauthbearer.expected.audience=kafka", "sasl.oauthbearer.expected.issuer=lab",
		},
	}, broker.Topic{Name: "orders", Partitions: 1})

	for mechanism, password := range map[kadm.ScramMechanism]string{kadm.ScramSha256: "scram-s3cret-256", kadm.ScramSha512: "scram-s3cret-512"} {
		altered, err := l.Admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "monitor", Mechanism: mechanism, Iterations: 4096, Password: password}})
		require.NoError(t, err)
		require.NoError(t, altered.Error())
	}
	for _, user := range []string{"monitor", "$ConnectionString", "accents"} {
		require.NoError(t, l.Grant(t.Context(), user, broker.Rights{Topics: []string{"orders"}, Groups: []string{"billing"}}))
	}
	l.produce(t, slices.Repeat([]kgo.Record{{Topic: "orders"}}, 3+lag)...)
	require.NoError(t, l.Commit(t.Context(), "billing", "orders", []int64{3}))
	return l
}

func (l lab) produce(t *testing.T, records ...kgo.Record) {
	client, err := kgo.NewClient(kgo.SeedBrokers(l.Addr()), kgo.DisableIdempotentWrite())
	require.NoError(t, err)
	defer client.Close()
	for _, record := range records {
		require.NoError(t, client.ProduceSync(t.Context(), &record).FirstErr())
	}
}

func (l lab) listeners(t *testing.T) []broker.Listener {
	showing := func(certificate string) []string {
		return []string{"ssl.keystore.type=PEM", "ssl.keystore.location=" + store(t, certificate)}
	}
	const security = "org.apache.kafka.common.security."
	plain := []string{
		"sasl.enabled.mechanisms=PLAIN",
		"plain.sasl.jaas.config=" + security + `plain.PlainLoginModule required user_monitor="plain-s3cret" user_accents="pässwörd-s3cret"` +
			` user_$ConnectionString="Endpoint=sb://demo.invalid/;Key=a+b\\"c==";`,
	}
	every := slices.Concat(showing("broker.pem"), plain, []string{
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER,GSSAPI",
		"scram-sha-256.sasl.jaas.config=" + security + "scram.ScramLoginModule required;",
		"scram-sha-512.sasl.jaas.config=" + security + "scram.ScramLoginModule required;",
		"oauthbearer.sasl.jaas.config=" + security + "oauthbearer.OAuthBearerLoginModule required;",
		"oauthbearer.sasl.server.callback.handler.class=" + security + "oauthbearer.OAuthBearerValidatorCallbackHandler",
		fmt.Sprintf("gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab=%q principal=%q;",
			l.kdc.Keytab("kafka/localhost"), "kafka/localhost@"+kdc.Realm),
	})
	mutual := append(showing("broker.pem"), "ssl.client.auth=required", "ssl.truststore.type=PEM", "ssl.truststore.location="+store(t, "ca.crt"))
	return []broker.Listener{
		{Name: "TLS", Protocol: "SSL", Properties: showing("broker.pem")},
		{Name: "COMMONNAME", Protocol: "SSL", Properties: showing("broker-cn.pem")},
		{Name: "EXPIRED", Protocol: "SSL", Properties: showing("broker-expired.pem")},
		{Name: "MTLS", Protocol: "SSL", Properties: mutual},
		{Name: "PASSWORD", Protocol: "SASL_PLAINTEXT", Properties: plain},
		{Name: "EVERY", Protocol: "SASL_SSL", Properties: every},
		{Name: "BRIEF", Protocol: "SASL_SSL", Properties: append(slices.Clone(every), "connections.max.reauth.ms=2000")},
		{Name: "HIDDEN", Protocol: "SSL", Advertised: hidden, Properties: showing("broker.pem")},
	}
}

// file writes a sample with this lab's paths and addresses, and with each old text replaced by the new one.
func (l lab) file(t *testing.T, sample string, oldNew ...string) string {
	content, err := os.ReadFile(filepath.Join(samples, sample+".properties"))
	require.NoError(t, err)
	text := string(content)
	for pair := range slices.Chunk(oldNew, 2) {
		require.Contains(t, text, pair[0])
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return write(t, strings.NewReplacer(
		"stores/", store(t, "")+"/",
		"https://localhost:8443/token", l.issuer.tokenURL,
		"/etc/security/monitor.keytab", l.kdc.Keytab("monitor"),
	).Replace(text))
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "client.properties")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func open(t *testing.T, way broker.Access, adjust ...func(*kafka.Config)) *kafka.Reader {
	config, err := clientprops.Load(way.Properties)
	require.NoError(t, err)
	config.Bootstrap, config.Timeout = []string{way.Addr}, patience
	for _, change := range adjust {
		change(&config)
	}
	reader, err := kafka.New(config)
	require.NoError(t, err)
	t.Cleanup(reader.Close)
	return reader
}

// lagIn fails the test unless the Sample holds billing's commit and the log end.
func lagIn(t *testing.T, sample sample.Sample) int64 {
	t.Helper()
	if sample.Topology != nil {
		require.Nil(t, sample.Topology.Failure)
	}
	require.Len(t, sample.Commits, 1)
	require.Nil(t, sample.Commits[0].Failure)
	require.Len(t, sample.Offsets, 1)
	require.Nil(t, sample.Offsets[0].Failure)
	return sample.Offsets[0].Topics[0].Partitions[0].Offset - sample.Commits[0].Topics[0].Partitions[0].Offset
}
