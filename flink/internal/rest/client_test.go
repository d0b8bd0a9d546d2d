package rest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

func clientOf(t *testing.T, server *httptest.Server, prefix string) *Client {
	t.Cleanup(server.Close)
	endpoint, err := ParseEndpoint(server.URL+prefix, false)
	require.NoError(t, err)
	client := NewClient(endpoint, Options{Timeout: time.Minute})
	t.Cleanup(client.Close)
	return client
}

func TestManyValuesTakeShortRequestsOnFewConnections(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		assert.LessOrEqual(t, len("GET "+request.RequestURI+" HTTP/1.1"), maxRequestLine)
		var entries []string
		for id := range strings.SplitSeq(request.URL.Query().Get("get"), ",") {
			entries = append(entries, fmt.Sprintf(`{"id":%q,"value":"1"}`, id))
		}
		_, _ = fmt.Fprintf(writer, "[%s]", strings.Join(entries, ","))
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	client := clientOf(t, server, "/"+strings.Repeat("p", 1000))
	var ids []string
	for i := range 3000 {
		ids = append(ids, fmt.Sprintf("%d.Source__注文[1].pendingRecords", i))
	}

	values, failure := client.MetricValues(t.Context(), "/metrics", append(ids, strings.Repeat("x", maxRequestLine)))

	assert.Nil(t, failure)
	assert.Len(t, values, len(ids))
	assert.Equal(t, opt.Some[int64](1), values[ids[2999]])
	assert.Less(t, int(connections.Load()), 4*maxConcurrent, "for over 50 requests; the first few may race to dial")
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	client := clientOf(t, httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<20); ; {
			if _, err := writer.Write(chunk); err != nil {
				return
			}
		}
	})), "")

	_, failure := client.MetricIDs(t.Context(), "/metrics")

	assert.Equal(t, "the reply is larger than 32 MB", failure.Detail)
}

func TestFailuresToDial(t *testing.T) {
	for detail, cause := range map[string]error{
		"no such host":                         &net.DNSError{IsNotFound: true},
		"the host name could not be looked up": &net.DNSError{IsTimeout: true},
		"connection timed out":                 os.ErrDeadlineExceeded,
	} {
		err := &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: cause}}
		assert.Equal(t, newFailure(sample.FailureUnreachable, "flink:8081", detail), transportFailure(err, "flink:8081"))
	}
}

func FuzzSplitQuery(f *testing.F) {
	f.Add("0.a,1.b+c;é,2.d", 12)
	f.Fuzz(func(t *testing.T, list string, room int) {
		ids := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		var want, got []string
		for _, id := range ids {
			if len(url.QueryEscape(id)) <= room {
				want = append(want, id)
			}
		}
		for _, query := range splitQuery(ids, room) {
			assert.LessOrEqual(t, len(query), room)
			parsed, err := url.ParseQuery("get=" + query)
			require.NoError(t, err)
			got = append(got, strings.Split(parsed.Get("get"), ",")...)
		}
		assert.Equal(t, want, got)
	})
}
