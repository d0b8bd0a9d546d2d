package flink

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/sample"
)

func serve(t *testing.T, handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func hang(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

func TestPollGivesOneReadingForEachID(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)
	h.wait(time.Minute)

	assert.Equal(t, sample.Sample{JobList: &sample.JobList{
		At:   time.Minute,
		Jobs: []sample.JobEntry{{ID: flinktest.JobID, Name: "enrich-orders", State: "RUNNING", StartMillis: 1000}},
	}}, h.reader.Poll(t.Context(), nil))

	jobs := h.reader.Poll(t.Context(), []string{"gone", flinktest.JobID, "gone"}).Jobs
	require.Len(t, jobs, 2)
	assert.Equal(t, "RUNNING", jobs[0].State)
	assert.Equal(t, "gone", jobs[1].ID)
	assert.Equal(t, sample.FailureNotFound, jobs[1].Failure.Kind)
}

func TestFailuresNameTheirCauseAndNoSecret(t *testing.T) {
	reply := flinktest.Reply
	for _, test := range []struct {
		handler http.HandlerFunc
		kind    sample.FailureKind
		detail  string
	}{
		{reply(401, "hunter2 is wrong"), sample.FailureForbidden, "HTTP 401: the credentials are missing or wrong"},
		{reply(403, ""), sample.FailureForbidden, "HTTP 403: access is denied"},
		{reply(200, "<html>Sign in</html>"), sample.FailureOther, "the reply is a web page, not Flink's REST API: check the path prefix, and whether a proxy wants a login"},
		{reply(500, "<HTML>hunter2</HTML>"), sample.FailureOther, "HTTP 500: a proxy's error page, not Flink's REST API"},
		{reply(400, "<html>No required SSL certificate was sent</html>"), sample.FailureForbidden, "HTTP 400: the client certificate is missing or not trusted"},
		{reply(429, ""), sample.FailureOther, "HTTP 429: a proxy limits the rate of requests; poll less often"},
		{reply(200, `{"ok":true}`), sample.FailureOther, "the reply is not Flink's REST API"},
		{reply(404, "<html></html>"), sample.FailureOther, "HTTP 404: not Flink's REST API, or the wrong path prefix"},
		{reply(404, `{"errors":["Unable to load requested file /x."]}`), sample.FailureOther, "HTTP 404: wrong path prefix"},
		{reply(404, `{"errors":["Not found: /x/jobs"]}`), sample.FailureOther, "HTTP 404: wrong path prefix"},
		{reply(502, "<html>Bad Gateway</html>"), sample.FailureUnreachable, "HTTP 502: a proxy cannot reach Flink"},
		{reply(503, `{"errors":["due to an ongoing leader election."]}`), sample.FailureMoved, "the JobManager is electing a leader"},
		{reply(500, `{"errors":["java.lang.Error\n\tat hunter2"]}`), sample.FailureOther, "HTTP 500"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, sample.FailureUnreachable, "connection closed"},
		{http.RedirectHandler("/again", http.StatusFound).ServeHTTP, sample.FailureOther, "too many redirects"},
	} {
		t.Run(test.detail, func(t *testing.T) {
			address := serve(t, test.handler)
			reader := newReader(t, httpapi.Config{URL: "http://sre:hunter2@" + address})

			s := reader.Poll(t.Context(), []string{flinktest.JobID})
			s.Dumps = reader.Dump(t.Context(), flinktest.WorkerA).Dumps

			want := &sample.Failure{Kind: test.kind, Address: address, Detail: test.detail}
			_, want.Fix, _ = strings.Cut(want.Detail, "; ")
			assert.Equal(t, want, s.JobList.Failure)
			assert.Equal(t, want, s.Jobs[0].Failure)
			assert.Equal(t, want, s.Dumps[0].Failure)
			recorded, err := json.Marshal(s)
			require.NoError(t, err)
			assert.NotContains(t, string(recorded), "hunter2")
		})
	}
}

func TestFailuresToConnect(t *testing.T) {
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plain := serve(t, http.NotFound)
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()

	for url, detail := range map[string]string{
		stopped.URL:                     "connection refused",
		secure.URL:                      "the TLS certificate is not trusted: give its CA",
		secure.Listener.Addr().String(): "HTTP 400: the server speaks HTTPS, not HTTP",
		"https://" + plain:              "the server speaks HTTP, not HTTPS",
	} {
		assert.Equal(t, detail, newReader(t, httpapi.Config{URL: url}).Poll(t.Context(), nil).JobList.Failure.Detail)
	}
}

func TestASilentServerTimesOutHoweverManyCallsQueue(t *testing.T) {
	reader := newReader(t, httpapi.Config{URL: serve(t, hang), Timeout: 200 * time.Millisecond})
	reader.pollBudget = 300 * time.Millisecond
	var ids []string
	for length := range 600 {
		ids = append(ids, strings.Repeat("a", length+1))
	}

	sample := reader.Poll(t.Context(), ids)

	assert.Contains(t, sample.JobList.Failure.Detail, "timed out")
	for _, job := range sample.Jobs {
		assert.Contains(t, job.Failure.Detail, "timed out")
		assert.Less(t, job.At, 5*time.Second)
	}
}

func TestPollEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address := serve(t, func(writer http.ResponseWriter, request *http.Request) {
		cancel()
		hang(writer, request)
	})

	sample := newReader(t, httpapi.Config{URL: address, Timeout: time.Hour}).Poll(ctx, nil)

	assert.Equal(t, "cancelled", sample.JobList.Failure.Detail)
}

func TestCredentialsFollowRedirectsOnlyWithinTheServer(t *testing.T) {
	elsewhere := serve(t, func(writer http.ResponseWriter, request *http.Request) {
		assert.Empty(t, request.Header.Get("Authorization"))
		assert.Empty(t, request.Referer())
		flinktest.Reply(http.StatusOK, `{"jobs":[]}`)(writer, request)
	})
	redirects := map[string]string{"/proxy/app_1/jobs/overview": "/moved", "/moved": "http://" + elsewhere}
	address := serve(t, func(writer http.ResponseWriter, request *http.Request) {
		user, password, _ := request.BasicAuth()
		assert.Equal(t, "sre:p@ss/word", user+":"+password)
		http.Redirect(writer, request, redirects[request.URL.Path], http.StatusTemporaryRedirect)
	})
	reader := newReader(t, httpapi.Config{URL: "http://sre:p%40ss%2Fword@" + address + "/proxy/app_1/#/job/running"})

	assert.Nil(t, reader.Poll(t.Context(), nil).JobList.Failure)
}

func TestNewRefusesABadConfig(t *testing.T) {
	_, err := New(httpapi.Config{})
	require.EqualError(t, err, "the Flink URL is empty")
	_, err = New(httpapi.Config{URL: "flink:8081", Timeout: -1})
	require.EqualError(t, err, "the Flink timeout is negative")
}

func TestEveryJobOfManyIsReadInTurn(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)
	ids := make([]string, 100)
	for i := range ids {
		ids[i] = fmt.Sprintf("job-%03d", i)
	}
	for range 3 {
		var read []string
		for range 5 {
			jobs := h.reader.Poll(t.Context(), ids).Jobs
			assert.LessOrEqual(t, len(jobs), jobsPerPoll)
			for _, job := range jobs {
				read = append(read, job.ID)
			}
			h.wait(time.Second)
		}
		assert.Subset(t, read, ids)
	}
}
