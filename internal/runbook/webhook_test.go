package runbook

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/report"
)

const hostile = "<!channel> @here `*x*` [a](http://evil.example) <http://evil.example|b> &lt; $(touch pwned); \"'\n\x1b[2J\u202e"

func firingOn(group string) Event {
	return eventsOf(reportOn(group, 0, 4, 4, behind(report.AlertFiring, 0)))[0]
}

// hook retries at once.
func hook(t *testing.T, handler http.HandlerFunc) (*Webhook, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w, err := NewWebhook(server.URL + "/services/s3cret")
	require.NoError(t, err)
	w.client.RetryWaitMin, w.client.RetryWaitMax = time.Microsecond, time.Millisecond
	return w, server
}

func TestAPostIsRetriedUnchangedUntilItIsTaken(t *testing.T) {
	bodies, statuses := make(chan string, 3), []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusOK}
	w, _ := hook(t, func(reply http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		assert.Equal(t, "application/json", request.Header.Get("Content-Type"))
		reply.Header().Set("Retry-After", "86400")
		reply.WriteHeader(statuses[len(bodies)])
		bodies <- string(body)
	})
	require.NoError(t, w.post(t.Context(), firingOn("billing")))
	require.Len(t, bodies, 3)
	first := <-bodies
	assert.Equal(t, []string{first, first}, []string{<-bodies, <-bodies})
	assert.Contains(t, first, `"text":"FIRING behind on `+"`billing`: ")
	assert.Contains(t, first, `"lag_records":null`)
}

func TestFailuresSayWhyAndNeverWhere(t *testing.T) {
	var status, attempts atomic.Int32
	w, server := hook(t, func(reply http.ResponseWriter, request *http.Request) {
		attempts.Add(1)
		http.Redirect(reply, request, "/elsewhere", int(status.Load()))
	})
	for code, want := range map[int32]int32{404: 1, 307: 1, 503: retries + 1} {
		status.Store(code)
		assert.Regexp(t, `^it answered \d{3} [A-Za-z ]+$`, w.post(t.Context(), firingOn("billing")))
		assert.Equal(t, want, attempts.Swap(0), code)
	}
	server.Close()
	assert.EqualError(t, w.post(t.Context(), firingOn("billing")), "the connection was refused")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	assert.EqualError(t, w.post(stopped, firingOn("billing")), "whylag was stopped first")

	for _, address := range []string{"s3cret", "ftp://s3cret", "https://s3cret/%zz", "https:///s3cret"} {
		_, err := NewWebhook(address)
		require.Error(t, err, address)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func FuzzNamesStayTextInAChat(f *testing.F) {
	for _, name := range []string{hostile, "orders_v2.eu-west", "\xff\x00", strings.Repeat("@", 5000), "#general :smile: ~x~", "```"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" {
			return
		}
		body, err := json.Marshal(newPost(firingOn(name)))
		require.NoError(t, err)
		var got struct {
			Text, Group string
			Blocks      []block
		}
		require.NoError(t, json.Unmarshal(body, &got))
		assert.Equal(t, 2, strings.Count(got.Text, "`"), got.Text)
		for _, shown := range []string{got.Text, got.Blocks[0].Text.Text} {
			assert.NotRegexp(t, `[<>@#*~\[\]|\pC]|://`, shown)
			assert.Less(t, len(shown), longestBlock)
		}
		assert.Equal(t, "plain_text", got.Blocks[0].Text.Type)
		if utf8.ValidString(name) {
			assert.Equal(t, name, got.Group)
		}
	})
}
