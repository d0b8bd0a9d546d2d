package main

import (
	"log"
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

const (
	// problemRests is how long a problem must be gone before it is news again.
	problemRests = 10 * time.Minute
	// problemsKept bounds the lines, should a problem's words change at every poll.
	problemsKept = 200
)

// healthLog logs each change in a source's state, and each problem once.
type healthLog struct {
	log    *log.Logger
	states [2]report.SourceState
	seen   map[string]time.Time
}

func (h *healthLog) observe(overview *report.Overview) {
	for i, source := range []report.Source{overview.Sources.Kafka, overview.Sources.Flink} {
		if source.State != h.states[i] && source.State != report.SourceConnecting {
			h.log.Printf("%s is %s", [...]string{"Kafka", "Flink"}[i], source.State)
		}
		h.states[i] = source.State
	}
	for key, at := range h.seen {
		if overview.Time.Sub(at) > problemRests {
			delete(h.seen, key)
		}
	}
	for _, problem := range overview.Problems {
		h.note(overview.Time, problem)
	}
	for _, report := range overview.Reports {
		h.note(overview.Time, report.Missing)
		for _, problem := range report.Problems {
			h.note(overview.Time, problem)
		}
	}
}

// note tells problems apart by their words and names, since their figures move.
func (h *healthLog) note(now time.Time, problem text.Text) {
	var key string
	for _, span := range problem {
		key += span.String
	}
	_, known := h.seen[key]
	if key == "" || (!known && len(h.seen) >= problemsKept) {
		return
	}
	if h.seen == nil {
		h.seen = map[string]time.Time{}
	}
	h.seen[key] = now
	if !known {
		h.log.Print("problem: ", problem)
	}
}
