package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model"
	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// disturb makes one random thing happen.
func disturb(s *sim, random *rand.Rand) {
	topic := s.topics[random.IntN(len(s.topics))]
	p := topic.parts[random.IntN(len(topic.parts))]
	rate := func() float64 { return []float64{0, 0.2, 50, 3000, 1e6}[random.IntN(5)] }
	switch random.IntN(16) {
	case 0:
		topic.rate = steady(rate())
	case 1:
		s.capacity[random.IntN(len(s.capacity))] = rate()
	case 2:
		topic.fallBehind(time.Duration(random.IntN(1800)) * time.Second)
	case 3:
		s.kafkaDown = !s.kafkaDown
	case 4:
		s.silentBroker = int32(random.IntN(4))
	case 5:
		s.skip(time.Duration(random.IntN(300)) * time.Second)
	case 6:
		p.start = p.start + (p.end-p.start)*random.Float64()
	case 7:
		p.commit, p.owner = Opt[int64]{}, random.IntN(2)-1
	case 8:
		p.lastStable = Opt[int64]{Value: int64(p.end), Known: random.IntN(2) == 0}
	case 9:
		topic.id = []string{"", fmt.Sprint(random.Int())}[random.IntN(2)]
		for _, p := range topic.parts {
			*p = simPartition{weight: 1, owner: p.owner, leader: p.leader, limit: p.limit, commit: p.commit, ends: []simEnd{{at: s.now}}}
		}
	case 10:
		s.membersLeft, s.generation = random.IntN(2) == 0, s.generation+1
	case 11:
		topic.forbidden = !topic.forbidden
	default:
		if j := s.job; j != nil {
			[]func(){
				func() { j.fail(s) },
				func() { j.restart(s, 1+random.IntN(6)) },
				func() { j.silent = !j.silent },
				func() { j.sinkRate, j.mapRate = rate(), rate()+1 },
				func() { j.state = []string{"RUNNING", "RESTARTING", "CANCELED"}[random.IntN(3)] },
			}[random.IntN(5)]()
		}
	}
}

// signed are the only figures that may be negative.
var signed = map[string]bool{"Growth": true}

// checkNumbers walks a Report. No number is NaN, infinite or negative, and nothing unknown has a value.
func checkNumbers(path string, v reflect.Value, maySign bool) error {
	switch v.Kind() {
	case reflect.Float64:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) || (f < 0 && !maySign) {
			return fmt.Errorf("%s is %v", path, f)
		}
	case reflect.Int, reflect.Int32, reflect.Int64:
		if v.Int() < 0 {
			return fmt.Errorf("%s is %v", path, v.Int())
		}
	case reflect.Pointer:
		if !v.IsNil() {
			return checkNumbers(path, v.Elem(), maySign)
		}
	case reflect.Slice:
		for i := range v.Len() {
			if err := checkNumbers(path, v.Index(i), maySign); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && v.Type() != reflect.TypeFor[time.Time](); i++ {
			name := v.Type().Field(i).Name
			if err := checkNumbers(name, v.Field(i), maySign || signed[name]); err != nil {
				return fmt.Errorf("%s.%w", path, err)
			}
		}
	default:
	}
	return nil
}

func checkUnknownIsNotZero(r *Report) error {
	var sum int64
	var live, unknown int
	for _, p := range r.Partitions {
		switch {
		case p.State == PartitionLive:
			sum, live = sum+p.Lag.Value, live+1
		case (p.State == PartitionUnknown || p.State == PartitionNoPosition) && (p.Lag.Known || p.Behind.Known):
			return fmt.Errorf("%s/%d is %s, and has a lag", p.Topic, p.Partition, p.State)
		case p.State != PartitionAbandoned && p.End != p.Start && p.End != Some[int64](0):
			unknown++
		}
	}
	green := r.Status == StatusOK
	switch {
	case live > 0 && r.Lag.Records != Some(sum):
		return fmt.Errorf("the total is %v, and the live partitions sum to %d", r.Lag.Records, sum)
	case live == 0 && r.Job == nil && (r.Lag.Records.Known || r.Lag.Behind.Known || r.Rates.Processing.Known):
		return fmt.Errorf("nothing is live, yet lag is %+v", r.Lag)
	case green && (unknown > 0 || !r.Lag.Records.Known || r.Verdict.Cause != CauseHealthy):
		return fmt.Errorf("ok with %d unknown partitions, lag %v and cause %s", unknown, r.Lag.Records, r.Verdict.Cause)
	case r.Job == nil && (r.Questions.Sink.Answer != AnswerUnknown || r.Questions.Resources.Answer != AnswerUnknown) && r.Sources.Flink.State == SourceOff:
		return fmt.Errorf("sink or resources are answered without Flink")
	case r.Verdict.Summary == nil || r.Verdict.Advice == nil || r.Verdict.Scaling == "" || r.Lag.Shape == "":
		return fmt.Errorf("the verdict is incomplete: %+v", r.Verdict)
	}
	return nil
}

func randomHistory(t *testing.T, seed uint64) *sim {
	random := rand.New(rand.NewPCG(seed, 1))
	s := newSim(t)
	s.memberless, s.commitEvery = random.IntN(3) == 0, time.Duration(1+random.IntN(40))*time.Second
	s.settings.NoBackfill = random.IntN(4) == 0
	for _, name := range []string{"orders", "shop.refunds"}[:1+random.IntN(2)] {
		s.addTopic(name, 1+random.IntN(6), 30*time.Minute, steady(float64(random.IntN(2000))))
	}
	if random.IntN(2) == 0 {
		s.addJob(1 + random.IntN(4))
		if s.settings.Kafka = random.IntN(4) > 0; !s.settings.Kafka {
			s.subject = Subject{}
		}
	}
	for range 14 {
		s.run(time.Duration(random.IntN(30)) * time.Second)
		disturb(s, random)
	}
	return s
}

func TestRandomHistoriesGiveSoundFigures(t *testing.T) {
	t.Parallel()
	for seed := range uint64(propertySeeds) {
		s := randomHistory(t, seed)
		for i, r := range s.reports {
			require.NoError(t, checkUnknownIsNotZero(r), "seed %d, report %d", seed, i)
			shown := *r
			shown.History = r.History[max(len(r.History)-3, 0):] // The rest was checked when it was new.
			if i%50 == 5 {
				shown.History = r.History
			}
			require.NoError(t, checkNumbers("Report", reflect.ValueOf(shown), false), "seed %d, report %d", seed, i)
		}
	}
}

const propertySeeds = 80

func TestTheSameSamplesGiveTheSameReportsAfterAJourneyThroughJSON(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		s := randomHistory(t, seed)
		again := New()
		var reports []*Report
		for _, sample := range s.samples {
			encoded, err := json.Marshal(sample)
			require.NoError(t, err)
			var decoded Sample
			require.NoError(t, json.Unmarshal(encoded, &decoded))
			if again.Apply(decoded); decoded.Tick {
				reports = append(reports, again.Report(s.subject))
			}
		}
		require.True(t, reflect.DeepEqual(s.ticks, reports), "seed %d", seed)
	}
}
