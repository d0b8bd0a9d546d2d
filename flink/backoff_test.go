package flink

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/model/opt"
)

func TestRefusedCallsBackOffAndRecover(t *testing.T) {
	for status, want := range map[int]struct {
		calls    int // Of each path, in 120 polls.
		recovery time.Duration
	}{
		http.StatusUnauthorized:       {8, 30 * time.Second},
		http.StatusForbidden:          {8, 30 * time.Second},
		http.StatusTooManyRequests:    {8, 30 * time.Second},
		http.StatusServiceUnavailable: {32, 4 * time.Second},
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			h := newHarness(t, ordersJob(1)...)
			h.Override("", flinktest.Reply(status, ""))
			for range 120 {
				require.Contains(t, h.poll().Failure.Detail, text(int64(status)))
			}
			assert.Len(t, h.TakeRequests(), 2*want.calls, "the list and the job")

			h.Override("", nil)
			h.wait(want.recovery)
			assert.Nil(t, h.poll().Failure)
		})
	}
}

func TestOneForbiddenPathHoldsNoOtherBack(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)
	h.Override("/backpressure", flinktest.Reply(http.StatusForbidden, ""))

	assert.NotEmpty(t, h.metricsOver(2*time.Minute))
	assert.LessOrEqual(t, h.countRequests("/backpressure"), 9)
	assert.Nil(t, h.poll().Failure)
}

func TestRetryAfterHoldsEveryCall(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"45":                            45 * time.Second,
		"Tue, 29 Dec 2026 12:01:00 GMT": time.Minute,
		"999999999":                     5 * time.Minute,
		"-5":                            0,
		"soon":                          0,
	} {
		h := newHarness(t, ordersJob(1)...)
		h.Override("", func(writer http.ResponseWriter, _ *http.Request) {
			writer.Header().Set("Date", "Tue, 29 Dec 2026 12:00:00 GMT")
			writer.Header().Set("Retry-After", header)
			writer.WriteHeader(http.StatusTooManyRequests)
		})
		h.reader.Poll(t.Context(), nil)
		h.Override("", nil)
		h.TakeRequests()

		for range int(want.Seconds()) {
			require.NotNil(t, h.poll().Failure, header)
		}
		assert.Empty(t, h.TakeRequests(), header)
		assert.Nil(t, h.poll().Failure, header)
	}
}

func TestADumpIsLiteAndTimed(t *testing.T) {
	h := newHarness(t, ordersJob(1)...)
	h.Override("/thread-dump", func(writer http.ResponseWriter, request *http.Request) {
		h.wait(3 * time.Second)
		flinktest.Reply(http.StatusOK, `{"threadInfos":[]}`)(writer, request)
	})

	dump := h.reader.Dump(t.Context(), flinktest.WorkerA).Dumps[0]

	assert.Equal(t, opt.Some(3*time.Second), dump.Took)
	assert.Equal(t, 1, h.countRequests("/thread-dump?mode=lite"))
}
