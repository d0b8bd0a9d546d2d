package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

func TestTransactionMarkersAreNoStallAndLendNoAge(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	topic := still(s, "orders", 12, 0, 100, 101)
	r := s.run(10 * time.Minute)
	assert.Equal(t, []Cause{CauseHealthy}, s.causes())
	assert.Equal(t, Some(time.Duration(0)), r.Lag.Behind)
	assert.Equal(t, DrainCaughtUp, r.Drain.State)
	assert.Contains(t, words(r.Notes), "transaction markers")

	topic.rate = steady(120)
	assert.Less(t, s.run(2*time.Second).Lag.Behind.Value, 3*time.Second)
}

func TestLagBehindAnOpenTransactionIsHeldBack(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	p := s.addTopic("orders", 1, time.Hour, steady(0)).parts[0]
	p.end, p.ends = 500, []simEnd{{-time.Hour, 500}}
	p.seek(500)
	s.run(10 * time.Second)
	p.lastStable, s.topics[0].rate = Some[int64](500), between(0, 1000, s.now, s.now+9*time.Second)

	r := s.run(20 * time.Second)
	assert.Equal(t, Some[int64](9000), r.Lag.Records)
	assert.Equal(t, Some[int64](9000), r.Lag.HeldBack)
	assert.NotEqual(t, CauseOpenTransaction, r.Verdict.Cause)
	s.run(time.Minute)
	assert.Equal(t, []Cause{CauseHealthy, CauseUnknown, CauseOpenTransaction}, s.causes())
}

func TestMarkersOfSeveralProducers(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	topic := s.addTopic("orders", 12, 2*time.Hour, steady(0))
	for _, p := range topic.parts {
		p.end, p.limit = 1004, 0 // 1,000 records, and a commit marker from each of four producers.
		for i := 100; i < len(p.ends); i++ {
			p.ends[i].end = p.end
		}
		p.seek(1004)
	}
	s.addJob(4).alter = behindMarkers(4)
	s.run(2 * time.Minute)
	assert.NotEqual(t, StatusCritical, s.last().Status)
}

func TestExactlyOnceProducer(t *testing.T) {
	t.Parallel()
	for _, flink := range []bool{false, true} {
		for _, markers := range []int64{0, 4} {
			t.Run(fmt.Sprint(flink, markers), func(t *testing.T) {
				s := newSim(t)
				orders(s)
				if flink {
					s.addJob(4).alter = behindMarkers(markers)
				}
				each(s, 6*time.Minute, func() {
					if s.now%(45*time.Second) == time.Second {
						for _, p := range s.partitions() {
							p.lastStable = Some(int64(p.end))
						}
					}
				})
				assert.Equal(t, []Cause{CauseHealthy}, s.causes())
			})
		}
	}
}

// behindMarkers leaves Flink's offsets at the last record, while its Kafka client has passed the markers.
func behindMarkers(markers int64) func(*JobReading) {
	return eachSubtask(func(_ int, sub *SubtaskReading) {
		for _, source := range sub.Sources {
			for i := range source.Partitions {
				source.Partitions[i].Current.Value -= markers
			}
		}
	})
}
