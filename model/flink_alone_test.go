package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

func TestFlinkAloneUsesTheSourcesOwnCount(t *testing.T) {
	t.Parallel()
	s, j := jobAt(t, 1000, 4)
	s.settings.Kafka, s.subject, j.sinkRate = false, Subject{}, 500
	s.skip(2 * time.Minute)
	r := s.run(40 * time.Second)
	assert.InDelta(t, 80_000, r.Lag.Records.Value, 8)
	assert.InDelta(t, 10_000, r.Lag.Max.Value, 1)
	assert.InDelta(t, 1000, r.Rates.Input.Value, 1)
	assert.False(t, r.Lag.Behind.Known)
	assert.Equal(t, StatusCritical, r.Status, "wait stands in for time behind")
	assert.Equal(t, CauseSlowSink, r.Verdict.Cause)
	assert.Equal(t, AnswerUnknown, r.Questions.Source.Answer)
}

func TestAFrozenPendingCountIsNotCaughtUp(t *testing.T) {
	t.Parallel()
	s, j := jobAt(t, 1000, 4)
	s.settings.Kafka, s.subject, j.sinkRate = false, Subject{}, 0
	j.alter = eachSubtask(func(_ int, sub *SubtaskReading) {
		for i := range sub.Sources {
			sub.Sources[i].Pending = Some[int64](0)
		}
	})
	r := s.run(40 * time.Second)
	assert.False(t, r.Lag.Records.Known)
	assert.Equal(t, CauseSlowSink, r.Verdict.Cause)
	assert.NotEqual(t, StatusOK, r.Status)
}

func TestFlinkAloneGoesByTheWorstSubtask(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	topic := s.addTopic("orders", 12, 2*time.Hour, steady(1200))
	s.addJob(12)
	s.settings.Kafka, s.subject = false, Subject{Job: "enrich"}
	p := topic.parts[0]
	p.seek(p.end - 60000) // Ten minutes.
	p.limit = 100
	s.run(2 * time.Minute)
	assert.Equal(t, StatusCritical, s.last().Status)
}

func TestFlinkAloneBusyButCaughtUp(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	j := s.addJob(4)
	j.chained, j.sinkRate = true, 1350
	s.settings.Kafka, s.subject = false, Subject{Job: "enrich"}
	s.run(2 * time.Minute)
	assert.Equal(t, CauseHealthy, s.last().Verdict.Cause)
}
