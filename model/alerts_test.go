package model_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// fired lists the alerts that have fired so far.
func (s *sim) fired() (names []AlertName) {
	for _, r := range s.reports {
		for _, a := range r.Alerts {
			if a.State == AlertFiring && !slices.Contains(names, a.Name) {
				names = append(names, a.Name)
			}
		}
	}
	return names
}

func alertNamed(r *Report, name AlertName) Alert {
	for _, a := range r.Alerts {
		if a.Name == name {
			return a
		}
	}
	return Alert{}
}

func TestEachAlertFiresOnItsFaultAlone(t *testing.T) {
	for name, c := range map[string]struct {
		stage func(*sim)
		want  []AlertName
	}{
		"too slow":          {func(s *sim) { orders(s); members(s, 150, 150, 150, 150) }, []AlertName{AlertBehind, AlertSlow}},
		"a little too slow": {func(s *sim) { orders(s); members(s, 290, 290, 290, 290) }, nil},
		"one partition":     {func(s *sim) { orders(s).parts[5].limit = 0 }, []AlertName{AlertBehind, AlertSkew}},
		"one of only two":   {func(s *sim) { s.addTopic("orders", 2, time.Hour, steady(1200), 9, 1).parts[1].limit = 0 }, []AlertName{AlertBehind}},
		"nobody reads":      {func(s *sim) { orders(s); s.membersLeft = true }, []AlertName{AlertBehind, AlertSlow, AlertNoConsumer}},
		"input gone":        {func(s *sim) { s.addTopic("orders", 12, 2*time.Hour, between(1200, 0, 0, forever)) }, []AlertName{AlertInputGone}},
		"a silent broker":   {func(s *sim) { orders(s); s.run(time.Minute); s.silentBroker = 2 }, []AlertName{AlertNoSignal}},
		"no answer at all":  {func(s *sim) { orders(s); s.run(time.Minute); s.kafkaDown = true }, []AlertName{AlertNoSignal}},
		"a stalled watermark": {func(s *sim) { s.settings.Lateness = time.Minute; orders(s); s.addJob(4).stalled = true },
			[]AlertName{AlertWatermark}},
		"no checkpoints": {func(s *sim) { orders(s); s.addJob(4); s.commitEvery = 0 }, []AlertName{AlertCheckpoints}},
		"latency": {func(s *sim) {
			s.settings.SLO, s.settings.LatencySLO = time.Hour, 5*time.Second
			orders(s)
			s.addJob(4).sinkRate = 1100
		}, []AlertName{AlertLatency}},
		"a slow drain": {func(s *sim) {
			s.settings.Target = Target{Below: 5000, Within: 15 * time.Minute}
			orders(s).fallBehind(time.Hour)
			members(s, 600, 600, 600, 600)
		}, []AlertName{AlertBehind, AlertOffCourse}},
		"retention is near": {func(s *sim) {
			topic := orders(s)
			topic.config.RetentionMillis = Some((2 * time.Hour).Milliseconds())
			topic.fallBehind(90 * time.Minute)
			members(s, 400, 400, 400, 400)
		}, []AlertName{AlertBehind, AlertExpiry}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSim(t)
			c.stage(s)
			s.run(7 * time.Minute)
			assert.ElementsMatch(t, c.want, s.fired())
		})
	}
}

func TestASawtoothAndARebalanceRaiseNoAlert(t *testing.T) {
	for name, run := range map[string]func(*sim){
		"a job":           func(s *sim) { s.addJob(4); s.commitEvery = 10 * time.Minute; s.run(21 * time.Minute) },
		"its group alone": func(s *sim) { s.memberless, s.commitEvery = true, 10*time.Minute; s.run(21 * time.Minute) },
		"a rebalance": func(s *sim) {
			s.run(time.Minute)
			s.state, s.capacity = "PreparingRebalance", make([]float64, 4)
			s.run(30 * time.Second)
			s.state, s.generation = "Stable", 1
			members(s, 1e6, 1e6, 1e6, 1e6)
			s.run(4 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSim(t)
			s.settings.Target = Target{Within: 5 * time.Minute}
			orders(s)
			run(s)
			assert.Empty(t, s.fired())
		})
	}
}

func TestAnAlertGoesFromPendingToResolved(t *testing.T) {
	s := newSim(t)
	topic := orders(s)
	s.run(time.Minute)
	topic.parts[5].limit = 0
	assert.Equal(t, AlertPending, alertNamed(s.run(2*time.Minute), AlertBehind).State)
	assert.Equal(t, AlertFiring, alertNamed(s.run(2*time.Minute), AlertBehind).State)

	s.kafkaDown = true
	blind := alertNamed(s.run(2*time.Minute), AlertBehind)
	assert.Equal(t, AlertFiring, blind.State, "an outage resolves nothing")
	assert.True(t, blind.Unchecked)

	s.kafkaDown, topic.parts[5].limit = false, 700
	resolved := alertNamed(s.run(2*time.Minute), AlertBehind)
	require.Equal(t, AlertResolved, resolved.State)
	assert.InEpsilon(t, 36_000, resolved.PeakLag.Value, 0.15)
	assert.InDelta(t, 50, resolved.DrainTime.Value.Seconds(), 10)

	topic.parts[5].limit = math.Inf(1)
	assert.Empty(t, s.run(16*time.Minute).Alerts)
}

func TestAnOverrideAppliesToItsGroupsOnly(t *testing.T) {
	for pattern, want := range map[string][]AlertName{"g*": {AlertSlow}, "other": nil} {
		s := newSim(t)
		s.settings.Overrides = []Override{{Group: pattern, SLO: 2 * time.Minute, Alerts: AlertRules{AlertSlow: {For: Some(10 * time.Second)}}}}
		orders(s)
		members(s, 150, 150, 150, 150)
		s.run(90 * time.Second)
		assert.Equal(t, want, s.fired())
	}
}
