package flink

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/sample"
)

func noJobs(writer http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(writer, `{"jobs":[]}`)
}

func listFailure(t *testing.T, config httpapi.Config) *sample.Failure {
	return newReader(t, config).Poll(t.Context(), nil).JobList.Failure
}

// serveTLS returns a client's config that trusts the server, and has the same certificate.
func serveTLS(t *testing.T, config *tls.Config, handler http.HandlerFunc) (address string, client *tls.Config) {
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	client = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: server.TLS.Certificates}
	client.RootCAs.AddCert(server.Certificate())
	return server.Listener.Addr().String(), client
}

func TestClientCertificates(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		address, client := serveTLS(t, &tls.Config{MaxVersion: version, ClientAuth: tls.RequireAnyClientCert}, noJobs)
		assert.Nil(t, listFailure(t, httpapi.Config{URL: address, TLS: client}))
		assert.Contains(t, listFailure(t, httpapi.Config{URL: address, TLS: &tls.Config{RootCAs: client.RootCAs}}).Detail, "wants a client certificate")

		strict := &tls.Config{MaxVersion: version, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
		address, client = serveTLS(t, strict, noJobs)
		assert.Equal(t, "the server refused the client certificate", listFailure(t, httpapi.Config{URL: address, TLS: client}).Detail)
	}
}

func TestFlinksOldDefaultCipherIsSpoken(t *testing.T) {
	address, client := serveTLS(t, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}}, noJobs)
	assert.Nil(t, listFailure(t, httpapi.Config{URL: address, TLS: client}))
}

func TestTLSIsNeverDropped(t *testing.T) {
	_, err := New(httpapi.Config{URL: "http://flink.invalid", TLS: &tls.Config{}})
	assert.ErrorContains(t, err, "write https://")
}

type routeError string

func (e routeError) Error() string { return "hunter2" }
func (e routeError) Unwrap() error { return advice.Plain(string(e)) }

func TestADialGetsTheNameAndTLSStillChecksIt(t *testing.T) {
	address, client := serveTLS(t, nil, noJobs)
	config := httpapi.Config{URL: "flink.invalid:8081", TLS: client, Dial: func(ctx context.Context, network, name string) (net.Conn, error) {
		assert.Equal(t, "flink.invalid:8081", name)
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	assert.Contains(t, listFailure(t, config).Detail, "is for another name")

	config.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, routeError("the tunnel is down") }
	assert.Equal(t, &sample.Failure{Kind: sample.FailureUnreachable, Address: "flink.invalid:8081", Detail: "the tunnel is down"}, listFailure(t, config))
}

func TestARedirectToAnotherServerTakesNoHeaderAndNoCertificate(t *testing.T) {
	other, _ := serveTLS(t, &tls.Config{ClientAuth: tls.RequestClientCert}, func(writer http.ResponseWriter, request *http.Request) {
		assert.Empty(t, request.TLS.PeerCertificates)
		assert.NotContains(t, request.Header, "X-Api-Key")
		assert.NotContains(t, request.Header, "Authorization")
		assert.NotEqual(t, "flink.invalid", request.Host)
		writer.WriteHeader(http.StatusUnauthorized)
	})
	address, client := serveTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, func(writer http.ResponseWriter, request *http.Request) {
		assert.Equal(t, "hunter2", request.Header.Get("X-Api-Key"))
		assert.Equal(t, "flink.invalid", request.Host)
		http.Redirect(writer, request, "https://"+other, http.StatusTemporaryRedirect)
	})

	failure := listFailure(t, httpapi.Config{URL: address, TLS: client, Header: func(bool) http.Header {
		return http.Header{"x-api-key": {"hunter2"}, "Authorization": {"Bearer hunter2"}, "Host": {"flink.invalid"}}
	}})

	assert.Equal(t, other, failure.Address)
	assert.Contains(t, failure.Detail, "credentials do not follow")
}

func TestARefusalAsksForNewHeaders(t *testing.T) {
	loginPage := "http://" + serve(t, flinktest.Reply(http.StatusOK, "\n<!DOCTYPE html>"))
	for words, refuse := range map[string]http.Handler{
		"HTTP 401":              flinktest.Reply(http.StatusUnauthorized, ""),
		"a login may be needed": http.RedirectHandler(loginPage, http.StatusFound),
	} {
		address := serve(t, func(writer http.ResponseWriter, request *http.Request) {
			if request.Header.Get("X-Renewed") == "" {
				refuse.ServeHTTP(writer, request)
				return
			}
			noJobs(writer, request)
		})
		var renewals atomic.Int32
		reader := newReader(t, httpapi.Config{URL: address, Header: func(refused bool) http.Header {
			if refused {
				renewals.Add(1)
			}
			return http.Header{"X-Renewed": {strings.Repeat("y", int(renewals.Load()))}}
		}})
		assert.Contains(t, reader.Poll(t.Context(), nil).JobList.Failure.Detail, words)
		assert.Nil(t, reader.Poll(t.Context(), nil).JobList.Failure)
		assert.Nil(t, reader.Poll(t.Context(), nil).JobList.Failure)
		assert.EqualValues(t, 1, renewals.Load())
	}
}

func TestRepliesBeyondTheLimits(t *testing.T) {
	for detail, handler := range map[string]http.HandlerFunc{
		"the reply is larger than 32 MB": func(writer http.ResponseWriter, _ *http.Request) {
			writer.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(writer, gzip.NoCompression)
			for chunk := make([]byte, 1<<20); ; {
				if _, err := packed.Write(chunk); err != nil {
					return
				}
			}
		},
		"the reply has more than a million values": flinktest.Reply(http.StatusOK, `{"jobs":[`+strings.Repeat("{},", 1e6)+`{}]}`),
		"the reply's headers are larger than 64 kB": func(writer http.ResponseWriter, _ *http.Request) {
			writer.Header().Set("X-Long", strings.Repeat("x", 100<<10))
		},
	} {
		assert.Equal(t, detail, listFailure(t, httpapi.Config{URL: serve(t, handler), Timeout: time.Minute}).Detail)
	}
}

func TestAReplyThatNeverEndsTimesOut(t *testing.T) {
	address := serve(t, func(writer http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(writer, `{"jobs":[`)
		_ = http.NewResponseController(writer).Flush()
		hang(writer, request)
	})
	// On a busy machine the time may be up before the reply has begun.
	require.Eventually(t, func() bool {
		return listFailure(t, httpapi.Config{URL: address, Timeout: 100 * time.Millisecond}).Detail == "the reply began, but did not end in time"
	}, time.Minute, time.Millisecond)
}

func TestARedirectFromHTTPSToHTTPTakesNoCredential(t *testing.T) {
	received := make(chan http.Header, 1)
	plain := serve(t, func(w http.ResponseWriter, r *http.Request) {
		received <- r.Header
		_, _ = w.Write([]byte(`{"jobs":[]}`))
	})
	secure := httptest.NewTLSServer(http.RedirectHandler("http://"+plain+"/jobs/overview", http.StatusTemporaryRedirect))
	defer secure.Close()
	roots := x509.NewCertPool()
	roots.AddCert(secure.Certificate())
	reader := newReader(t, httpapi.Config{
		URL: "me:s3cret@" + secure.Listener.Addr().String(), TLS: &tls.Config{RootCAs: roots},
		Header: func(bool) http.Header { return http.Header{"Cookie": {"s3cret"}} },
	})

	require.Nil(t, reader.Poll(t.Context(), nil).JobList.Failure)
	assert.ElementsMatch(t, []string{"Accept", "Accept-Encoding", "User-Agent"}, slices.Collect(maps.Keys(<-received)))
}
