package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// echoing answers with a status and all that it was sent, in a header and in the body, as a proxy's error page may.
func echoing(t *testing.T, status int) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=planted-cookie")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, "planted-body", r.URL, r.Header)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func propertiesFile(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "client.properties")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

func TestTheDebugLogHasEachRequestAndNoSecret(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "planted-user", "planted-password"))
	require.NoError(t, err)
	defer cluster.Close()
	broker, garbled, refusing := cluster.ListenAddrs()[0], echoing(t, http.StatusOK), echoing(t, http.StatusUnauthorized)
	plain := func(password string) string {
		return propertiesFile(t, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=planted-user", "sasl.password="+password)
	}
	t.Setenv("TOKEN", "planted-token")
	path := filepath.Join(t.TempDir(), "debug.log")
	whylag("doctor", "--debug-log", path, "-b", broker, "--command-config", plain("planted-password"),
		"--flink", "http://planted-user:planted-password@"+garbled+"/planted-prefix?token=planted-query",
		"--metrics", "http://"+refusing+"/planted-path?token=planted-query", "--metrics-token", "env:TOKEN",
		"--connect", "http://"+refusing, "--connect-header", "X-Team:planted-header")
	whylag("doctor", "--debug-log", path, "-b", broker, "--command-config", plain("planted-wrong"))
	log := readText(t, path)

	assert.NotRegexp(t, `planted|cGxhbnRlZ`, log) // The second is the first in base64.
	for _, line := range []string{
		`msg=start version=\S+ command="whylag doctor"`,
		`source=Kafka request=connect address=` + broker + ` took=\S+ sent_bytes=\d+ received_bytes=\d+ outcome=answered`,
		`source=Kafka request=connect address=` + broker + ` .* outcome=unreachable detail=".+"`,
		`source=Kafka request=Metadata address=` + broker + ` took=\S+ sent_bytes=\d+ received_bytes=\d+ outcome=answered`,
		`source=Kafka request=ListGroups `,
		`source=Flink request=GET address=` + garbled + ` path=/jobs/overview took=\S+ received_bytes=\d+ status=200 outcome=other detail=".+"`,
		`source=metrics request=GET address=` + refusing + ` took=.* status=401 outcome=forbidden`,
		`source="Kafka Connect" request=GET address=` + refusing + ` path="/connectors\?.* status=401 outcome=forbidden`,
	} {
		assert.Regexp(t, line, log)
	}
}

func TestTheDebugLogHasTokensAndPostsButNotTheirAddresses(t *testing.T) {
	cluster := laggingCluster(t, 1, "billing")
	issuer, webhook := echoing(t, http.StatusUnauthorized), echoing(t, http.StatusForbidden)
	bearer, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL())
	require.NoError(t, err)
	defer bearer.Close()
	bearer.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return request.ResponseKind(), nil, true // kfake itself offers no OAUTHBEARER.
	})
	path := filepath.Join(t.TempDir(), "debug.log")
	whylag("doctor", "--debug-log", path, "-b", bearer.ListenAddrs()[0], "--command-config", propertiesFile(t,
		"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.method=oidc", "sasl.oauthbearer.client.id=planted-id",
		"sasl.oauthbearer.client.secret=planted-secret", "sasl.oauthbearer.token.endpoint.url=http://"+issuer+"/planted-path"))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan int)
	go func() {
		ended <- run(ctx, []string{"serve", "--debug-log", path, "-b", cluster.ListenAddrs()[0], "-g", "absent", "--interval", "100ms",
			"--alert-for", "0s", "--webhook", "http://" + webhook + "/planted-path", "--listen", "127.0.0.1:0", "--no-socket",
			"--state", filepath.Join(t.TempDir(), "state")}, io.Discard, io.Discard)
	}()
	assert.Eventually(t, func() bool { return strings.Contains(readText(t, path), "source=webhook") }, time.Minute, 20*time.Millisecond)
	stop()
	<-ended

	log := readText(t, path)
	assert.Regexp(t, `source=OAUTHBEARER request=token took=\S+ outcome=other detail="the token endpoint refused`, log)
	assert.Regexp(t, `source=webhook request=POST took=\S+ sent_bytes=\d+ status=403 outcome=other`, log)
	assert.NotRegexp(t, `planted|`+issuer+`|`+webhook, log)
}

func TestTheDebugLogCountsTheErrorCodesInEachKafkaReply(t *testing.T) {
	cluster := laggingCluster(t, 1, "billing", "shipping")
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.GroupAuthorizationFailed, Count: -1})
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: &kerr.Error{Code: 9999}, Count: -1})
	path := filepath.Join(t.TempDir(), "debug.log")
	whylag("snapshot", "--debug-log", path, "-b", cluster.ListenAddrs()[0])
	log := readText(t, path)
	assert.Regexp(t, `level=WARN .* request=DescribeGroups .* outcome=answered errors=GROUP_AUTHORIZATION_FAILED:2\n`, log)
	assert.Regexp(t, `level=WARN .* request=ListOffsets .* outcome=answered errors=CODE_9999:\d+\n`, log)
	assert.Regexp(t, `level=INFO .* request=OffsetFetch .* outcome=answered\n`, log)
}

func TestRedactMasksTheDebugLogWithTheOutputsAliases(t *testing.T) {
	path := filepath.Join(t.TempDir(), "debug.log")
	_, stdout, _ := whylag("doctor", "--redact", "--debug-log", path, "-b", laggingCluster(t, 1, "billing").ListenAddrs()[0], "--flink", echoing(t, http.StatusOK))
	log := readText(t, path)
	assert.NotRegexp(t, `127\.0\.0\.1|billing|orders`, log)
	assert.Regexp(t, `source=Kafka request=OffsetFetch address=host-1 `, log)
	assert.Regexp(t, `source=Flink request=GET address=host-2 path=/jobs/\.\.\. `, log)
	assert.Regexp(t, `(?s)Kafka at host-1.*REST API +At host-2`, stdout)
}
