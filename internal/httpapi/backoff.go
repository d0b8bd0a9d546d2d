package httpapi

import (
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/whylag/whylag/model/sample"
)

// A refused call is repeated once at the usual pace, which is enough for a renewed token. After that
// the pause doubles.
const (
	firstPause   = 2 * time.Second
	longestPause = 30 * time.Second
	// longestUnavailablePause is short because 503 is also how a server answers while it starts.
	longestUnavailablePause = 4 * time.Second
	// longestRetryAfter bounds what a server may ask for, so that a wrong header cannot blind the reader.
	longestRetryAfter = 5 * time.Minute
)

// backoff holds back the calls that the server has turned down. It goes by path, because a proxy
// may allow some and not others. It is safe for concurrent use.
type backoff struct {
	clock func() time.Duration

	mu     sync.Mutex
	byPath map[string]refusal
	// everything is the last Retry-After, which holds for all paths.
	everything refusal
}

type refusal struct {
	status       int
	failure      *sample.Failure
	pause, until time.Duration
}

func withoutQuery(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path
}

// pending is the Failure to give in place of a call, or nil if the call may be made.
func (b *backoff) pending(path string) *sample.Failure {
	now := b.clock()
	b.mu.Lock()
	defer b.mu.Unlock()
	if now < b.everything.until {
		return b.everything.failure
	}
	if last := b.byPath[withoutQuery(path)]; now < last.until {
		return last.failure
	}
	return nil
}

// observe takes in a response, and the Failure that it was read as, if any.
func (b *backoff) observe(path string, response *http.Response, failure *sample.Failure) {
	now, status := b.clock(), response.StatusCode
	path = withoutQuery(path)
	b.mu.Lock()
	defer b.mu.Unlock()
	last, repeated := b.byPath[path]
	longest := longestPause
	switch {
	case status == http.StatusServiceUnavailable:
		longest = longestUnavailablePause
	case status == http.StatusTooManyRequests:
	case failure != nil && failure.Kind == sample.FailureForbidden:
	default:
		delete(b.byPath, path)
		if repeated && last.status != http.StatusTooManyRequests {
			// What has let this call through has probably mended the others too.
			maps.DeleteFunc(b.byPath, func(_ string, other refusal) bool { return other.status == last.status })
		}
		return
	}
	if wait := retryAfter(response); wait > 0 {
		b.everything = refusal{failure: failure, until: now + wait}
	}
	if now < last.until {
		return // Calls that were made side by side count once.
	}
	var pause time.Duration
	if repeated {
		pause = min(max(2*last.pause, firstPause), longest)
	} else {
		// Paths hold ids, so most are not called for ever.
		maps.DeleteFunc(b.byPath, func(_ string, other refusal) bool { return now-other.until > longestRetryAfter })
	}
	b.byPath[path] = refusal{status: status, failure: failure, pause: pause, until: now + pause}
}

// retryAfter is how long a 429 or 503 asks its client to wait. It is not above 0 where none does.
func retryAfter(response *http.Response) time.Duration {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	value := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestRetryAfter)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	sent, err := http.ParseTime(response.Header.Get("Date")) // The server's clock may differ from ours.
	if err != nil {
		sent = time.Now()
	}
	return min(until.Sub(sent), longestRetryAfter)
}
