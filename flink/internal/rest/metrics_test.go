package rest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/opt"
)

func clientOf(t *testing.T, server *httptest.Server, prefix string) *Client {
	t.Cleanup(server.Close)
	client, err := NewClient(httpapi.Config{URL: server.URL + prefix, Timeout: time.Minute})
	require.NoError(t, err)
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
	assert.Less(t, int(connections.Load()), 4*httpapi.MaxConcurrent, "for over 50 requests; the first few may race to dial")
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

func FuzzSplitQuery(f *testing.F) {
	f.Add("0.a,1.b+c;é,2.d", 12)
	f.Fuzz(func(t *testing.T, list string, maxBytes int) {
		ids := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		var want, got []string
		for _, id := range ids {
			if len(url.QueryEscape(id)) <= maxBytes {
				want = append(want, id)
			}
		}
		for _, query := range splitQuery(ids, maxBytes) {
			assert.LessOrEqual(t, len(query), maxBytes)
			parsed, err := url.ParseQuery("get=" + query)
			require.NoError(t, err)
			got = append(got, strings.Split(parsed.Get("get"), ",")...)
		}
		assert.Equal(t, want, got)
	})
}
