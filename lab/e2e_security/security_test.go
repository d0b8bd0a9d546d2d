package e2esecurity

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/labtest"
)

// patience is each request's deadline. A JVM's first handshake of each kind is slow.
const patience = 30 * time.Second

func TestSecurity(t *testing.T) {
	l := startLab(t)
	t.Run("files that Kafka's tool accepts", l.testKafkasOwnFiles)
	t.Run("other spellings", l.testOtherSpellings)
	t.Run("plain causes", l.testPlainCauses)
	t.Run("hidden advertised address", l.testHiddenAddress)
	t.Run("renewal", l.testRenewal)
	t.Run("doctor", l.testDoctor)
}

func (l lab) via(listener, properties string) broker.Access {
	return broker.Access{Addr: l.ListenerAddr(listener), Properties: properties}
}

func (l lab) byIP(listener, properties string) broker.Access {
	return broker.Access{Addr: strings.Replace(l.ListenerAddr(listener), "localhost", "127.0.0.1", 1), Properties: properties}
}

func (l lab) testKafkasOwnFiles(t *testing.T) {
	cache, err := l.kdc.Kinit(t.Context(), "monitor")
	require.NoError(t, err)
	secrets := write(t, "password=plain-s3cret\n")
	cases := []struct {
		name string
		way  broker.Access
	}{
		{"TLS, JKS", l.via("TLS", l.file(t, "tls-jks"))},
		{"TLS 1.2, PKCS12", l.via("TLS", l.file(t, "tls-pkcs12"))},
		{"TLS, PEM", l.via("TLS", l.file(t, "tls-pem"))},
		{"TLS, common name only", l.via("COMMONNAME", l.file(t, "tls-pem"))},
		{"TLS, name unchecked", l.byIP("TLS", l.file(t, "tls-jks", "algorithm=https", "algorithm="))},
		{"mTLS, JKS", l.via("MTLS", l.file(t, "mtls-jks"))},
		{"mTLS, PKCS12", l.via("MTLS", l.file(t, "mtls-pkcs12"))},
		{"mTLS, OpenSSL's PKCS12", l.via("MTLS", l.file(t, "mtls-pkcs12-openssl"))},
		{"mTLS, PEM", l.via("MTLS", l.file(t, "mtls-pem"))},
		{"mTLS, inline PEM", l.via("MTLS", l.file(t, "mtls-pem-inline"))},
		{"PLAIN", l.via("PASSWORD", l.file(t, "plain"))},
		{"PLAIN, accents", l.via("PASSWORD", l.file(t, "plain", "'monitor'", "accents", "plain-", "pässwörd-"))},
		{"PLAIN, config provider", l.via("PASSWORD", l.file(t, "plain", "plain-s3cret", "${file:"+secrets+":password}", "sasl.mechanism",
			"config.providers=file\nconfig.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider\nsasl.mechanism"))},
		{"PLAIN, connection string", l.via("EVERY", l.file(t, "event-hubs", "sasl.mechanism", "ssl.truststore.location=stores/trust.jks\nsasl.mechanism"))},
		{"SCRAM-SHA-256", l.via("EVERY", l.file(t, "scram-256"))},
		{"SCRAM-SHA-512", l.via("EVERY", l.file(t, "scram-512"))},
		{"OAUTHBEARER", l.via("EVERY", l.file(t, "oauth"))},
		{"GSSAPI, keytab", l.via("EVERY", l.file(t, "gssapi"))},
		{"GSSAPI, ticket cache", l.via("EVERY", l.file(t, "gssapi", "useKeyTab=true", "useTicketCache=true", "storeKey=true", fmt.Sprintf("ticketCache=%q", cache),
			`keyTab="/etc/security/monitor.keytab"`, ""))},
	}
	var ways []broker.Access
	for _, c := range cases {
		ways = append(ways, c.way)
	}
	rows, refusals, err := l.DescribeGroupThrough(t.Context(), "billing", l.javaFlags, ways)
	require.NoError(t, err)

	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			require.NoError(t, refusals[i])
			assert.EqualValues(t, lag, rows[i][0].Lag)
			assert.EqualValues(t, lag, lagIn(t, open(t, c.way).Poll(t.Context(), billing)))
		})
	}
}

func (l lab) testOtherSpellings(t *testing.T) {
	token := write(t, l.issuer.token("kafka", 3600)+"\n")
	const head = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nssl.ca.location="
	bearer := func(line string) broker.Access { return l.via("EVERY", write(t, head+store(t, "ca.crt")+"\n"+line)) }
	for name, way := range map[string]broker.Access{
		"kcat, mTLS":             l.via("MTLS", l.file(t, "kcat-mtls")),
		"kcat, traditional key":  l.via("MTLS", l.file(t, "kcat-mtls", "client-aes", "client-traditional")),
		"kcat, SCRAM":            l.via("EVERY", l.file(t, "kcat-scram")),
		"kcat, OIDC":             l.via("EVERY", l.file(t, "kcat-oauth")),
		"kcat, nothing verified": l.via("EXPIRED", write(t, "security.protocol=ssl\nenable.ssl.certificate.verification=false")),
		"kcat, keytab": l.via("EVERY", l.file(t, "kcat-scram", "SCRAM-SHA-512", "GSSAPI", "sasl.username", "sasl.kerberos.principal",
			"sasl.password=scram-s3cret-512", "sasl.kerberos.keytab=/etc/security/monitor.keytab")),
		"token command": bearer(fmt.Sprintf(`sasl.oauthbearer.token.command=["cat", %q]`, token)),
		"token file":    bearer("sasl.oauthbearer.token.endpoint.url=file://" + token),
	} {
		t.Run(name, func(t *testing.T) { assert.EqualValues(t, lag, lagIn(t, open(t, way).Poll(t.Context(), billing))) })
	}
}

func (l lab) testPlainCauses(t *testing.T) {
	none, tlsOnly := write(t, ""), l.file(t, "tls-pem")
	showing := func(certificate string, more ...string) string {
		return l.file(t, "mtls-pem", append(more, "client.pem", certificate)...)
	}
	v12 := []string{"security.protocol", "ssl.enabled.protocols=TLSv1.2\nsecurity.protocol"}
	for _, c := range []struct {
		way   broker.Access
		step  kafka.Step
		cause string
	}{
		{l.via("TLS", none), kafka.StepTLS, "this port expects TLS"},
		{l.via("EVERY", l.file(t, "plain")), kafka.StepTLS, "this port expects TLS"},
		{l.via("PASSWORD", tlsOnly), kafka.StepTLS, "this port does not use TLS"},
		{l.via("TLS", l.file(t, "tls-pem", "ca.crt", "other-ca.crt")), kafka.StepTLS, "from an unknown CA"},
		{l.via("TLS", write(t, "security.protocol=SSL\nssl.endpoint.identification.algorithm=")), kafka.StepTLS, "from an unknown CA"},
		{l.byIP("TLS", tlsOnly), kafka.StepTLS, "for another host name"},
		{l.byIP("COMMONNAME", tlsOnly), kafka.StepTLS, "for another host name"},
		{l.via("EXPIRED", tlsOnly), kafka.StepTLS, "the broker's certificate expired on 2021-01-01"},
		{l.via("TLS", l.file(t, "tls-pkcs12", "ECDSA", "RSA")), kafka.StepTLS, "check ssl.enabled.protocols and ssl.cipher.suites"},
		{l.via("MTLS", tlsOnly), kafka.StepTLS, "asks for a client certificate"},
		{l.via("MTLS", l.file(t, "tls-pem", v12...)), kafka.StepTLS, "asks for a client certificate"},
		{l.via("MTLS", showing("client-expired.pem")), kafka.StepTLS, "the client certificate expired on 2021-01-01"},
		{l.via("MTLS", showing("client-expired.pem", v12...)), kafka.StepTLS, "the client certificate expired on 2021-01-01"},
		{l.via("MTLS", showing("client-stranger.pem")), kafka.StepTLS, "not from a CA that the broker accepts"},
		{l.via("MTLS", showing("broker-cn.pem")), kafka.StepTLS, "that the certificate is for client use"},
		{l.via("PASSWORD", none), kafka.StepLogin, "security.protocol SASL_PLAINTEXT and sasl.mechanism PLAIN"},
		{l.via("EVERY", tlsOnly), kafka.StepLogin, "security.protocol SASL_SSL and sasl.mechanism GSSAPI or OAUTHBEARER or PLAIN or"},
		{l.via("TLS", l.file(t, "scram-256")), kafka.StepLogin, "this port does not use SASL"},
		{l.via("PASSWORD", l.file(t, "scram-256", "SASL_SSL", "SASL_PLAINTEXT")), kafka.StepLogin, "SCRAM-SHA-256 is not enabled on this port; set sasl.mechanism to PLAIN"},
		{l.via("PASSWORD", l.file(t, "plain", "plain-s3cret", "wrong-s3cret")), kafka.StepLogin, "the user or password was refused"},
		{l.via("EVERY", l.file(t, "scram-512", "s3cret-512", "s3cret-256")), kafka.StepLogin, "that the user was made for SCRAM-SHA-512"},
		{l.via("EVERY", l.file(t, "oauth", "oauth+", "wrong+")), kafka.StepLogin, "refused the client id or secret"},
		{l.via("EVERY", l.file(t, "oauth", "/token", "/token?for=another")), kafka.StepLogin, "the token was refused"},
		{l.via("EVERY", l.file(t, "kcat-oauth", "https.ca.location=stores/", "https.ca.location=stores/other-")), kafka.StepLogin, "the token endpoint's certificate is not trusted"},
		{l.via("EVERY", l.file(t, "gssapi", "name=kafka", "name=kofka")), kafka.StepLogin, "does not know the broker's principal"},
		{l.via("EVERY", l.file(t, "gssapi", "name=kafka", "name=other")), kafka.StepLogin, "the Kerberos ticket was refused"},
		{l.via("EVERY", l.file(t, "gssapi", "monitor@", "nobody@")), kafka.StepLogin, "does not know the principal"},
		{l.via("EVERY", l.file(t, "gssapi", "monitor@", "other/localhost@")), kafka.StepLogin, "the keytab has no current key"},
		{l.via("EVERY", l.file(t, "gssapi", "@LAB.TEST", "@ELSE.TEST")), kafka.StepLogin, "no KDC is known for the realm"},
		{l.via("EVERY", l.file(t, "gssapi", "/etc/security/monitor.keytab", none)), kafka.StepLogin, "the keytab cannot be read"},
		{l.via("EVERY", l.file(t, "gssapi", "useKeyTab=true", `ticketCache="KEYRING:persistent:0"`)), kafka.StepLogin, "a KEYRING ticket cache cannot be read"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			reader := open(t, c.way)
			probe := reader.Probe(t.Context())[0]
			require.NotNil(t, probe.Failure)
			assert.Contains(t, probe.Failure.Detail, c.cause)
			assert.Equal(t, c.step, probe.Failed)
			assert.NotContains(t, probe.Failure.Detail, "s3cret")
			assert.Equal(t, probe.Failure, reader.Poll(t.Context(), billing).Topology.Failure, "every command gives the same cause")
		})
	}
}

// testHiddenAddress stands a Dial in for the resolver and for a tunnel.
func (l lab) testHiddenAddress(t *testing.T) {
	way := l.via("HIDDEN", l.file(t, "tls-jks"))
	leadingTo := func(listener string) func(*kafka.Config) {
		return func(config *kafka.Config) {
			config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
				if address == hidden && listener == "" {
					return nil, &net.DNSError{IsNotFound: true}
				} else if address == hidden {
					address = l.ListenerAddr(listener)
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		}
	}

	failure := open(t, way, leadingTo("")).Poll(t.Context(), billing).Commits[0].Failure
	require.NotNil(t, failure)
	assert.Equal(t, hidden, failure.Address)
	assert.Regexp(t, "^no such host; .* --ssh, --socks5 or --address-map$", failure.Detail)

	assert.EqualValues(t, lag, lagIn(t, open(t, way, leadingTo("HIDDEN")).Poll(t.Context(), billing)))

	// This certificate is good for where the tunnel ends, but not for the advertised name.
	failure = open(t, way, leadingTo("COMMONNAME")).Poll(t.Context(), billing).Commits[0].Failure
	require.NotNil(t, failure)
	assert.Equal(t, hidden, failure.Address)
	assert.Contains(t, failure.Detail, "for another host name")
}

// testRenewal polls through several lives of a login, on a listener that ends each after two seconds.
func (l lab) testRenewal(t *testing.T) {
	labtest.Long(t)
	for name, properties := range map[string]string{
		"SCRAM":       l.file(t, "scram-512"),
		"GSSAPI":      l.file(t, "gssapi"),
		"OAUTHBEARER": l.file(t, "oauth", "/token", "/token?life=5"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var toBroker, toIssuer atomic.Int64
			reader := open(t, l.via("BRIEF", properties), func(config *kafka.Config) {
				config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
					if address == l.ListenerAddr("BRIEF") {
						toBroker.Add(1)
					} else {
						toIssuer.Add(1)
					}
					return new(net.Dialer).DialContext(ctx, network, address)
				}
			})
			// Kafka refuses a renewal within a second of the last, which a token's last moments can call for.
			allowed := map[string]int64{"OAUTHBEARER": 3}[name]
			for began := time.Now(); time.Since(began) < 11*time.Second; time.Sleep(50 * time.Millisecond) {
				require.EqualValues(t, lag, lagIn(t, reader.Poll(t.Context(), billing)))
			}
			assert.LessOrEqual(t, toBroker.Load(), 1+allowed, "the login is renewed on the open connection")
			if name == "OAUTHBEARER" {
				assert.InDelta(t, 4, l.issuer.shortLived.Load(), 1, "tokens are kept, and renewed")
				assert.Equal(t, l.issuer.shortLived.Load(), toIssuer.Load(), "the issuer is reached through Dial")
			}
			t.Logf("%d connections to the broker, %d to the issuer", toBroker.Load(), toIssuer.Load())
		})
	}
}
