package session

import (
	"log"
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

const (
	// forgetProblemAfter is how long a problem must be gone before it is news again.
	forgetProblemAfter = 10 * time.Minute
	// problemsKept bounds the lines, should a problem's words change at every poll.
	problemsKept = 200
)

// HealthLog logs each change in a source's state, and each problem once.
type HealthLog struct {
	log     *log.Logger
	sources []Source
	states  map[string]report.SourceState // By the source's name.
	seen    map[string]time.Time
}

// NewHealthLog has logged nothing yet.
func NewHealthLog(logger *log.Logger, sources []Source) *HealthLog {
	return &HealthLog{log: logger, sources: sources, states: map[string]report.SourceState{}, seen: map[string]time.Time{}}
}

// Observe logs what is new in an Overview.
func (h *HealthLog) Observe(overview *report.Overview) {
	for _, source := range h.sources {
		state := source.Health(overview.Sources).State
		if state != h.states[source.Name] && state != report.SourceConnecting {
			h.log.Printf("%s is %s", source.Name, state)
		}
		h.states[source.Name] = state
	}
	for key, at := range h.seen {
		if overview.Time.Sub(at) > forgetProblemAfter {
			delete(h.seen, key)
		}
	}
	for _, problem := range overview.Problems {
		h.note(overview.Time, problem)
	}
	for _, r := range overview.Reports {
		h.note(overview.Time, r.Missing)
		for _, problem := range r.Problems {
			h.note(overview.Time, problem)
		}
	}
}

// note tells problems apart by their words and names, since their figures move.
func (h *HealthLog) note(now time.Time, problem text.Text) {
	var key string
	for _, span := range problem {
		key += span.String
	}
	_, known := h.seen[key]
	if key == "" || (!known && len(h.seen) >= problemsKept) {
		return
	}
	h.seen[key] = now
	if !known {
		h.log.Print("problem: ", problem)
	}
}
