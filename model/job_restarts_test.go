package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

func TestAnIncompleteZeroIsNoRestart(t *testing.T) {
	t.Parallel()
	s, j := jobAt(t, 5000, 1)
	s.run(30 * time.Second)
	j.alter = eachSubtask(func(_ int, sub *SubtaskReading) {
		*sub = SubtaskReading{Index: sub.Index, Status: sub.Status, Worker: sub.Worker}
	})
	s.run(10 * time.Second)
	j.alter = nil
	r := s.run(10 * time.Second)
	assert.InDelta(t, 5000, r.Job.Operators[1].Records.Value, 1)
	assert.NotContains(t, eventKinds(r), EventRestart)
	assert.Equal(t, []Cause{CauseHealthy}, s.causes())
}

// Each vertex is read by a call of its own, so one round may show a restart in only some of them.
func TestOneRestartSeenOverSeveralRoundsCountsOnce(t *testing.T) {
	t.Parallel()
	unread := func(r *JobReading) {
		if r.Metrics != nil {
			r.Metrics.Vertices[2] = VertexMetrics{ID: r.Metrics.Vertices[2].ID, Failure: &Failure{Kind: FailureTimeout}}
		}
	}
	cached := eachSubtask(func(vertex int, sub *SubtaskReading) {
		if vertex == 2 {
			*sub = SubtaskReading{Index: sub.Index, Attempt: sub.Attempt - 1, Status: sub.Status, Worker: sub.Worker}
		}
	})
	for name, late := range map[string]struct {
		alter func(*JobReading)
		span  time.Duration
	}{"a reply from before it": {cached, 10 * time.Second}, "calls that fail": {unread, 30 * time.Second}} {
		s, j := jobAt(t, 5000, 1)
		s.run(30 * time.Second)
		j.fail(s)
		j.alter = late.alter
		s.run(late.span)
		j.alter = nil
		assert.Equal(t, 1, countRestarts(s.run(time.Minute)), name)
		assert.NotContains(t, s.causes(), CauseRestarting, name)
	}
}

func TestRestartsThatFollowCloselyOrInAnotherRegionAllCount(t *testing.T) {
	t.Parallel()
	s, j := jobAt(t, 5000, 1)
	s.run(30 * time.Second)
	for range 3 {
		j.restart(s, j.parallelism)
		s.run(10 * time.Second)
	}
	assert.Equal(t, 3, countRestarts(s.run(10*time.Second)))

	s, j = jobAt(t, 5000, 2)
	s.run(30 * time.Second)
	for restarted := range 2 {
		j.alter = eachSubtask(func(_ int, sub *SubtaskReading) {
			if sub.Index <= restarted {
				sub.Attempt++
			}
		})
		s.run(20 * time.Second)
	}
	r := s.run(20 * time.Second)
	assert.Equal(t, 2, countRestarts(r))
	assert.Equal(t, CauseRestarting, r.Verdict.Cause)
}

func countRestarts(r *Report) int {
	return len(slices.DeleteFunc(eventKinds(r), func(kind EventKind) bool { return kind != EventRestart }))
}
