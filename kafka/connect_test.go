package kafka_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func closedAddress(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// answering returns the address of a server that gives one connection this reply and hangs up.
func answering(t *testing.T, reply string) string {
	t.Helper()
	listener := listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 1024))
			_, _ = io.WriteString(conn, reply)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestUnreachableClusterGivesThePlainCause(t *testing.T) {
	t.Parallel()
	for detail, test := range map[string]struct {
		address string
		kind    sample.FailureKind
	}{
		"connection refused":               {closedAddress(t), sample.FailureUnreachable},
		"timed out":                        {listen(t).Addr().String(), sample.FailureTimeout},
		"this port expects TLS":            {answering(t, "\x15\x03\x03\x00\x02\x02\x50"), sample.FailureUnreachable},
		"did not answer as a Kafka broker": {answering(t, "HTTP/1.1 400 Bad Request\r\n\r\n"), sample.FailureUnreachable},
	} {
		s := newReader(t, kafka.Config{Bootstrap: []string{test.address}, Timeout: time.Second}).Poll(t.Context(), watchBilling)

		failure := s.Topology.Failure
		require.Equal(t, test.kind, kindOf(failure), detail)
		assert.Equal(t, test.address, failure.Address)
		assert.Contains(t, failure.Detail, detail)
		assert.Equal(t, sample.Sample{Topology: s.Topology}, s)
	}
}

func TestBootstrapAddressesAreTriedSideBySide(t *testing.T) {
	c := newCluster(t)
	reader := c.reader(withTimeout(time.Minute), func(config *kafka.Config) {
		config.Bootstrap = append([]string{listen(t).Addr().String(), closedAddress(t)}, config.Bootstrap...)
	})

	assert.Less(t, timed(func() { assert.Equal(t, seededEnds, ends(reader.Poll(t.Context(), watchBilling), "orders")) }), patience)
}

const password = "s3cret-word"

// newSecuredCluster has a user, monitor, who may describe orders and billing and nothing else.
func newSecuredCluster(t *testing.T) *cluster {
	t.Helper()
	describe := func(resource kmsg.ACLResourceType, name string) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationDescribe, Allow: true}
	}
	c := newEmptyCluster(t, []kgo.Opt{kgo.SASL(plain.Auth{User: "admin", Pass: "admin"}.AsMechanism())},
		kfake.EnableSASL(), kfake.EnableACLs(), kfake.Superuser("PLAIN", "admin", "admin"),
		kfake.User("PLAIN", "monitor", password, describe(kmsg.ACLResourceTypeTopic, "orders"), describe(kmsg.ACLResourceTypeGroup, "billing")))
	c.seed()
	return c
}

func loggingInWith(password string) func(*kafka.Config) {
	return func(config *kafka.Config) { config.SASL = kafka.SASL{User: "monitor", Password: password} }
}

func TestFailedLoginIsNamedWithoutTheSecret(t *testing.T) {
	c := newSecuredCluster(t)

	wrong := c.reader(loggingInWith("wrong-"+password)).Poll(t.Context(), watchBilling)
	absent := c.reader().Poll(t.Context(), watchBilling)

	assert.Equal(t, &sample.Failure{Kind: sample.FailureUnreachable, Address: c.ListenAddrs()[0], Detail: "closed the connection during the login; check the credentials", Fix: "check the credentials"}, wrong.Topology.Failure)
	assert.Contains(t, absent.Topology.Failure.Detail, "expects a SASL login; give --command-config with security.protocol SASL_PLAINTEXT and sasl.mechanism PLAIN or")
}

func TestDescribeRightsAreEnoughAndMissingOnesAreNamed(t *testing.T) {
	c := newSecuredCluster(t)
	c.createTopic("payments", 1)
	c.commit("fraud", "payments", 0)
	reader := c.reader(loggingInWith(password))
	scope := sample.KafkaScope{Groups: []string{"fraud", "billing"}, Topics: []string{"payments"}}
	forbidden := func(detail string) *sample.Failure {
		return &sample.Failure{Kind: sample.FailureForbidden, Detail: detail}
	}

	s := reader.Poll(t.Context(), scope)
	assert.Equal(t, seededCommits, offsets{}.add(s.Commits[0].Topics, "orders"))
	assert.Equal(t, seededEnds, ends(s, "orders"))
	assert.Equal(t, forbidden("needs Describe on the group"), s.Commits[1].Failure)
	assert.Equal(t, forbidden("needs Describe on the topic"), layout(t, s, "payments").Failure)

	survey := reader.Survey(t.Context(), scope)
	assert.Equal(t, "Empty", survey.Members[0].State)
	assert.Equal(t, forbidden("needs Describe on the group"), survey.Members[1].Failure)
	assert.Equal(t, forbidden("needs DescribeConfigs on the topic"), survey.Configs[0].Failure)
	assert.Equal(t, sample.FailureForbidden, kindOf(survey.Sizes[0].Failure))
	assert.Equal(t, opt.Some(int64(2)), reader.LookUp(t.Context(), []sample.Lookup{lookupAt(0, 2)}).Lookups[0].Offset)
}
