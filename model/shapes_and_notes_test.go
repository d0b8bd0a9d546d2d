package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

func TestEachShapeOfLag(t *testing.T) {
	t.Parallel()
	every2m := func(at time.Duration) bool { return at > 0 && at%(2*time.Minute) < 25*time.Second }
	for shape, stage := range map[Shape]func(*sim){
		ShapeFlat:         func(s *sim) { orders(s); s.addJob(4) },
		ShapeSawtooth:     func(s *sim) { orders(s) },
		ShapeStableHigh:   func(s *sim) { orders(s).fallBehind(time.Hour); s.addJob(4).fetchRate = 1200 },
		ShapeGrowing:      func(s *sim) { orders(s).fallBehind(time.Hour); members(s, 100, 100, 100, 100) },
		ShapeFalling:      func(s *sim) { orders(s).fallBehind(time.Hour); members(s, 400, 400, 400, 400) },
		ShapeOnePartition: func(s *sim) { orders(s).parts[3].limit = 0 },
		ShapeUnknown:      func(s *sim) { orders(s); s.kafkaDown = true },
		ShapeKnee:         func(s *sim) { orders(s); s.run(5 * time.Minute); members(s, 100, 100, 100, 100) },
		ShapeBursty: func(s *sim) {
			members(s, 600, 600, 600, 600)
			s.addTopic("orders", 12, time.Hour, func(at time.Duration) float64 { return map[bool]float64{true: 6000, false: 600}[every2m(at)] })
			s.run(7 * time.Minute)
		},
		ShapePauseSpikes: func(s *sim) {
			orders(s)
			for range 3 {
				members(s, 0, 0, 0, 0)
				s.run(20 * time.Second)
				members(s, 900, 900, 900, 900)
				s.run(time.Minute)
			}
		},
	} {
		s := newSim(t)
		stage(s)
		r := s.run(time.Minute)
		assert.Equal(t, shape, r.Lag.Shape)
		if shape == ShapeKnee {
			assert.Contains(t, words(r.Notes), "Lag was steady until 14:37 UTC")
		}
	}
}

func TestASteadyRiseIsCreepingAndAStepIsNot(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	s.addTopic("orders", 4, 6*time.Hour, func(at time.Duration) float64 { return 1000 + 60*at.Hours() })
	r := s.run(10 * time.Second)
	assert.Equal(t, []Cause{CauseCreeping}, r.Verdict.Also)
	assert.Contains(t, words(r.Notes), "Input has risen steadily")

	s = newSim(t)
	s.addTopic("orders", 4, 6*time.Hour, between(1000, 1400, -3*time.Hour, forever))
	assert.Empty(t, s.run(10*time.Second).Verdict.Also)

	s = newSim(t)
	s.addTopic("orders", 4, time.Hour, steady(1000))
	s.addJob(2).alter = func(r *JobReading) { r.Checkpoints.LastCompleted.StateBytes = 1e9 + 1e6*int64(s.now.Seconds()) }
	assert.Contains(t, words(s.run(21*time.Minute).Notes), "State size has risen steadily")
}

func TestThreadDumpsSayWhereTheTimeGoes(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	j := s.addJob(4)
	j.mapRate, j.chained = 150, true
	s.skip(time.Minute)
	assert.Contains(t, words(s.run(30*time.Second).Verdict.Actions), "its time goes to waiting for I/O in com.shop.Lookup.call")
}

func TestTheReadersOfASinkTopicAreLinked(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	s.settings.SinkTopics = []string{"enriched"}
	s.run(0)
	assert.True(t, s.model.Wants().Kafka.AllGroups)

	at := func(offset int64) []TopicOffsets {
		return []TopicOffsets{{Topic: "enriched", Partitions: []PartitionOffset{{Offset: offset}}}}
	}
	s.apply(Sample{Commits: []Commits{{Group: "billing", Topics: at(40)}}, Offsets: []LogOffsets{{Kind: OffsetEnd, Broker: 1, Topics: at(100)}}})
	assert.Contains(t, words(s.run(5*time.Second).Notes), "enriched is read by billing (lag 60)")
	assert.Equal(t, KafkaScope{Groups: []string{"billing", "g"}}, s.model.Wants().Kafka)
}
