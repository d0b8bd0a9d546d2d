package e2etunnel

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/model/report"
)

const storePassword = "hunter2-store"

// secureFlink is real Flink with SSL and mutual authentication on its REST API. As in Flink's
// manual, one self-signed key store serves both ends, and the ciphers are Flink's defaults.
type secureFlink struct {
	*cluster.Cluster
	jobID               string
	store, passwordFile string
	client              *tls.Config
}

func newStore(t *testing.T) string {
	store := filepath.Join(t.TempDir(), "rest.keystore")
	out, err := exec.CommandContext(t.Context(), "keytool", "-genkeypair", "-alias", "flink.rest", "-keystore", store, "-storetype", "PKCS12",
		"-storepass", storePassword, "-keyalg", "RSA", "-dname", "CN=flink", "-ext", "SAN=dns:"+flinkName+",ip:127.0.0.1").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return store
}

func startSecureFlink(t *testing.T, version cluster.Version, kafka *broker.Cluster) secureFlink {
	f := secureFlink{store: newStore(t), passwordFile: filepath.Join(t.TempDir(), "password")}
	require.NoError(t, os.WriteFile(f.passwordFile, []byte(storePassword+"\n"), 0o600))
	source := "file:" + f.passwordFile
	var err error
	f.client, err = httpapi.Login{CA: f.store, CAPassword: source, Cert: f.store, KeyPassword: source}.TLS(t.Context())
	require.NoError(t, err)
	f.client.CipherSuites = []uint16{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_128_CBC_SHA}
	var config []string
	for key, value := range map[string]string{
		"enabled": "true", "authentication-enabled": "true", "keystore": f.store, "truststore": f.store,
		"keystore-password": storePassword, "key-password": storePassword, "truststore-password": storePassword,
	} {
		config = append(config, fmt.Sprintf("security.ssl.rest.%s: %s", key, value))
	}
	f.Cluster = labtest.Flink(t, cluster.Options{Version: version, Config: config, TLS: f.client})
	// With two jobs, only the URL can tell which is meant.
	for _, name := range []string{"other", "enrich-orders"} {
		spec := cluster.Spec{Name: name, Brokers: kafka.Addr(), Parallelism: 1, Chained: true, Sources: []cluster.Source{{Topics: []string{"orders"}}}}
		f.jobID = labtest.Job(t, f.Cluster, spec).ID
	}
	return f
}

func TestSecureFlink(t *testing.T) {
	labtest.Long(t)
	requireSSH(t)
	kafka := labtest.Kafka(t, broker.Options{}, broker.Topic{Name: "orders", Partitions: 1})
	for _, version := range cluster.Versions() {
		t.Run(string(version), func(t *testing.T) {
			f := startSecureFlink(t, version, kafka)
			for name, test := range map[string]func(*testing.T){
				"mTLS through ssh": f.testThroughSSH, "mistakes": f.testMistakes, "behind an ingress": f.testIngress,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(t)
				})
			}
		})
	}
}

func (f secureFlink) trust(store string) []string {
	return []string{"--flink-ca", store, "--flink-ca-password", "file:" + f.passwordFile}
}

func (f secureFlink) identify(store string) []string {
	return []string{"--flink-cert", store, "--flink-key-password", "file:" + f.passwordFile}
}

func (f secureFlink) page(base string) string {
	return base + "/#/job/running/" + f.jobID + "/overview"
}

func readsTheJob(r *report.Report) bool {
	return r.Sources.Flink.State == report.SourceOK && r.Job != nil && r.Job.Name == "enrich-orders" && r.Job.Age.Known
}

func (f secureFlink) testThroughSSH(t *testing.T) {
	address := flinkName + ":" + portOf(f.URL)
	b := startBastion(t, address)
	p := watch(t, append(append(b.flags("--flink", f.page("https://"+address)), f.trust(f.store)...), f.identify(f.store)...)...).start()
	p.until("the job's metrics", readsTheJob)
	b.cut()
	p.until("the reason", flinkProblemSays("the ssh tunnel"))
	b.mend()
	p.until("the job's metrics again", readsTheJob)
	p.stop(syscall.SIGINT)
	_, recorded := p.replay()
	assert.NotContains(t, recorded+p.output(), storePassword)
}

func (f secureFlink) testMistakes(t *testing.T) {
	stranger, port := newStore(t), portOf(f.URL)
	for want, flags := range map[string][]string{
		"the TLS certificate is not trusted":        append(f.identify(f.store), "--flink", f.URL),
		"the server wants a client certificate":     append(f.trust(f.store), "--flink", f.URL),
		"the server refused the client certificate": append(append(f.trust(f.store), f.identify(stranger)...), "--flink", f.URL),
		"the TLS certificate is for another name":   append(f.trust(f.store), "--flink", "other.invalid:"+port, "--address-map", "other.invalid=127.0.0.1"),
		"give its CA": {"--flink", "127.0.0.1:" + port}, // Flink redirects to HTTPS.
	} {
		printed, code := run(t, append([]string{"check"}, flags...)...)
		assert.Equal(t, 3, code)
		assert.Contains(t, printed, want)
		assert.Equal(t, 1, strings.Count(printed, "\n"), printed)
		assert.NotContains(t, printed, storePassword)
	}
}

// testIngress puts a proxy in front that wants a path prefix, a header and a token that changes.
func (f secureFlink) testIngress(t *testing.T) {
	target, err := url.Parse(f.URL)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, forward.ErrorLog = &http.Transport{TLSClientConfig: f.client}, log.New(io.Discard, "", 0)
	var token atomic.Pointer[string]
	var broken atomic.Bool
	ingress := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		assert.Equal(t, http.MethodGet, request.Method)
		switch {
		case broken.Load():
			http.Error(writer, "<html><h1>502 Bad Gateway</h1>"+request.Header.Get("Authorization"), http.StatusBadGateway)
		case request.Header.Get("Authorization") != "Bearer "+*token.Load(), request.Header.Get("X-Team") != "sre":
			http.Error(writer, "bad token: "+request.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			http.StripPrefix("/prod/orders", forward).ServeHTTP(writer, request)
		}
	}))
	t.Cleanup(ingress.Close)
	tokenFile := filepath.Join(t.TempDir(), "token")
	issue := func(value string) {
		require.NoError(t, os.WriteFile(tokenFile, []byte(value), 0o600))
		token.Store(&value)
	}

	issue("hunter2-first")
	p := watch(t, "--flink", f.page(ingress.URL+"/prod/orders"), "--flink-header", "X-Team: sre", "--flink-token", "file:"+tokenFile).start()
	p.until("the job's metrics", readsTheJob)
	broken.Store(true)
	p.until("the reason", flinkProblemSays("HTTP 502: a proxy cannot reach Flink"))
	issue("hunter2-second")
	broken.Store(false)
	p.until("the job's metrics, with the new token", readsTheJob)

	p.stop(syscall.SIGINT)
	_, recorded := p.replay()
	assert.False(t, strings.Contains(recorded+p.output(), "hunter2"), "a token has leaked")
}
