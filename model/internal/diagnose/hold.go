package diagnose

import (
	"time"

	"github.com/whylag/whylag/model/report"
)

const (
	// holdTime is how long a change must last before it shows. It is longer than Flink's refresh
	// period, so that one odd reading changes nothing.
	holdTime = 12 * time.Second
	// holdLimit is the longest that an answer stays without being found again, as while rates warm
	// up after a rescale.
	holdLimit = time.Minute
)

// held is an answer that changes only when the change has lasted. The zero value has no answer.
type held[V report.Verdict | report.Question] struct {
	value V
	// key identifies the answer, and is empty while it is unknown.
	key string
	// since is when it began to show, and confirmedAt when it was last found.
	since, confirmedAt time.Duration
	rival              string
	rivalSince         time.Duration
}

// offer takes this tick's answer. A first answer shows at once, and so does the loss of the data
// behind one; an answer that is merely not ready yet, which is what pending means, changes nothing.
func (h *held[V]) offer(value V, key string, pending bool, now time.Duration) {
	switch {
	case key == h.key, h.key == "", key == "" && !pending, now-h.confirmedAt >= holdLimit:
	case pending:
		return
	case key != h.rival:
		h.rival, h.rivalSince = key, now
		return
	case now-h.rivalSince < holdTime:
		return
	}
	if key != h.key {
		h.since = now
	}
	h.value = value
	h.key = key
	h.confirmedAt = now
	h.rival = ""
}

// steady says that the answer was found at this tick.
func (h *held[V]) steady(now time.Duration) bool { return h.confirmedAt == now }
