package model_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/report"
)

func TestStepsKeepTheWorstMomentOfEachPartition(t *testing.T) {
	s := newSim(t)
	topic := orders(s)
	s.run(time.Minute)
	topic.parts[7].limit = 0
	during := s.run(2 * time.Minute)
	before := slices.Clone(during.Steps)
	topic.parts[7].limit = math.Inf(1)
	r := s.run(20 * time.Minute)

	assert.Equal(t, before, during.Steps, "a Report never changes")
	assert.Less(t, len(r.Steps), 160)
	var worst [12]float64
	for i, step := range r.Steps {
		if i > 0 {
			require.Equal(t, r.Steps[i-1].Time, step.Time.Add(-step.Span))
		}
		for p, figures := range step.Partitions {
			worst[p] = max(worst[p], figures.Behind().Value)
		}
	}
	assert.InDelta(t, 120, worst[7], 10)
	assert.Less(t, worst[6], 10.0)
}

func TestStepsFollowPartitionsThatAreAdded(t *testing.T) {
	s := newSim(t)
	orders(s)
	s.run(30 * time.Second)
	s.addTopic("audit", 2, time.Hour, steady(10))
	r := s.run(30 * time.Second)

	require.Equal(t, "audit", r.Partitions[0].Topic)
	early := r.Steps[10].Partitions
	require.Len(t, early, 14)
	assert.False(t, early[0].Input().Known, "it was not watched then")
	assert.InEpsilon(t, 100, early[2].Input().Value, 0.02)
}

func TestAnOpenedQuestionHasItsThresholdTrendAndRemedy(t *testing.T) {
	s := newSim(t)
	s.addTopic("orders", 12, 2*time.Hour, between(1200, 3600, time.Minute, forever))
	s.addJob(4).sinkRate = 2000
	q := s.run(3 * time.Minute).Questions

	assert.Contains(t, q.Source.Threshold.String(), "1.5× normal")
	ratios := q.Source.Gauge.Trend.Values
	assert.InDelta(t, 1, ratios[6].Value, 0.05)
	assert.InDelta(t, 3, ratios[len(ratios)-1].Value, 0.05)
	require.Equal(t, AnswerRed, q.Sink.Answer)
	assert.Contains(t, q.Sink.Actions[0].String(), "Warehouse")
	assert.False(t, q.Sink.Gauge.Trend.Values[0].Known, "Flink's first figures take two refreshes")
	assert.Empty(t, q.Skew.Actions)
}
