package model_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model"
	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// moveClocks makes the wall clock run ahead of the truth, and the elapsed clock behind it, from now on.
func (s *sim) moveClocks(stepped, slept time.Duration) {
	s.alter = func(sample *Sample) {
		sample.Wall, sample.Elapsed = sample.Wall.Add(stepped), sample.Elapsed-slept
		if sample.Topology != nil {
			sample.Topology.At -= slept
		}
		if sample.JobList != nil {
			sample.JobList.At -= slept
		}
		for i := range sample.Members {
			sample.Members[i].At -= slept
		}
		for i := range sample.Commits {
			sample.Commits[i].At -= slept
		}
		for i := range sample.Offsets {
			sample.Offsets[i].At -= slept
		}
		for i := range sample.Jobs {
			sample.Jobs[i].At -= slept
		}
		// The reader gives a topic's settings only once a minute.
		if s.now%time.Minute != 0 {
			sample.Configs = nil
		}
	}
}

// sleep stops the elapsed clock, as a laptop's lid does. A poll that was made before it is handed in after it.
func (s *sim) sleep(d time.Duration) {
	s.advance()
	late := Sample{Commits: s.commits(), Offsets: s.offsets(OffsetEnd), Tick: true}
	s.skip(d)
	s.moveClocks(0, d)
	late.Commits[0].At += d
	for i := range late.Offsets {
		late.Offsets[i].At += d
	}
	s.apply(late)
}

// failing runs with some readings replaced by failures.
func (s *sim) failing(d time.Duration, alter func(*Sample, *Failure)) {
	s.alter = func(sample *Sample) { alter(sample, &Failure{Kind: FailureTimeout, Detail: "timed out"}) }
	s.run(d)
	s.alter = nil
}

// outages are what can befall whylag while its subject goes on as before.
func outages() map[string]func(*sim, time.Duration) {
	return map[string]func(*sim, time.Duration){
		"one broker":   func(s *sim, d time.Duration) { s.silentBroker = 1; s.run(d); s.silentBroker = 0 },
		"every broker": func(s *sim, d time.Duration) { s.kafkaDown = true; s.run(d); s.kafkaDown = false },
		"the coordinator": func(s *sim, d time.Duration) {
			s.failing(d, func(sample *Sample, failure *Failure) {
				for i := range sample.Commits {
					sample.Commits[i].Topics, sample.Commits[i].Failure = nil, failure
				}
				for i := range sample.Members {
					sample.Members[i] = Membership{At: s.now, Group: "g", Failure: failure}
				}
			})
		},
		"Flink": func(s *sim, d time.Duration) {
			if s.job != nil {
				s.job.silent = true
				s.run(d)
				s.job.silent = false
			}
		},
		"everything": func(s *sim, d time.Duration) {
			s.failing(d, func(sample *Sample, _ *Failure) {
				*sample = Sample{Wall: sample.Wall, Elapsed: sample.Elapsed, Tick: sample.Tick}
			})
		},
		"a suspension":   (*sim).skip,
		"a sleep":        (*sim).sleep,
		"a step forward": func(s *sim, d time.Duration) { s.moveClocks(d, 0) },
		"a step back":    func(s *sim, d time.Duration) { s.moveClocks(-d, 0) },
	}
}

// eachOutage runs a test on a sim of its own for each outage. The long tests add outages that outlast every window.
func eachOutage(t *testing.T, subjects map[string]func(*sim), test func(t *testing.T, s *sim, outage func())) {
	lengths := []time.Duration{37 * time.Second}
	if os.Getenv("WHYLAG_LONG") == "1" {
		lengths = append(lengths, 200*time.Second)
	}
	for subject, stage := range subjects {
		for name, outage := range outages() {
			for _, length := range lengths {
				t.Run(fmt.Sprintf("%s/%s/%s", subject, name, length), func(t *testing.T) {
					t.Parallel()
					s := newSim(t)
					stage(s)
					test(t, s, func() { outage(s, length) })
				})
			}
		}
	}
}

func smallTopic(s *sim, weights ...float64) *simTopic {
	return s.addTopic("orders", 4, time.Hour, steady(1200), weights...)
}

func TestAnOutageMakesNoFaultOfAHealthySubject(t *testing.T) {
	eachOutage(t, map[string]func(*sim){
		"members":       func(s *sim) { smallTopic(s) },
		"a busy broker": func(s *sim) { smallTopic(s, 10, 1, 1, 10) },
		"no members":    func(s *sim) { smallTopic(s); s.memberless, s.commitEvery = true, 20*time.Second },
		"a job":         func(s *sim) { smallTopic(s); s.addJob(4) },
		"a job by name": func(s *sim) { smallTopic(s); s.addJob(4); s.subject = Subject{Job: "enrich"} },
		"a tight SLO": func(s *sim) {
			smallTopic(s)
			s.addJob(4).alter = func(read *JobReading) { read.Checkpoints.IntervalMillis = Some[int64](5000) }
			s.settings.SLO, s.commitEvery = 15*time.Second, 5*time.Second
		},
		"Flink on its own": func(s *sim) { smallTopic(s); s.addJob(4); s.subject, s.settings.Kafka = Subject{Job: "enrich"}, false },
	}, func(t *testing.T, s *sim, outage func()) {
		require.Equal(t, StatusOK, s.run(69*time.Second).Status)
		first := len(s.ticks)
		outage()
		last := s.run(70 * time.Second)
		for _, r := range s.ticks[first:] {
			at := fmt.Sprintf("at %s: %s", r.Time.Sub(simStart), r.Verdict.Summary)
			require.Contains(t, []Cause{CauseHealthy, CauseUnknown}, r.Verdict.Cause, at)
			require.Empty(t, r.Verdict.Also, at)
			require.Empty(t, reds(r), at)
			require.NotEqual(t, StatusCritical, r.Status, at)
			require.Less(t, max(r.Rates.Input.Value, r.Rates.Processing.Value), 1.4*1200, at)
			require.False(t, slices.ContainsFunc(r.Events, func(e Event) bool { return e.Kind == EventReset || e.Kind == EventRestart }), at)
			for _, alert := range r.Alerts {
				require.Equal(t, AlertNoSignal, alert.Name, at)
			}
		}
		assert.Equal(t, StatusOK, last.Status, last.Verdict.Summary.String())
	})
}

func TestAnOutageNeitherResolvesNorForgetsAnAlert(t *testing.T) {
	behind := func(s *sim) *simTopic {
		s.settings.Alerts = AlertRules{}
		for name := range DefaultAlertRules() {
			s.settings.Alerts[name] = AlertRule{For: Some(5 * time.Second)}
		}
		topic := s.addTopic("orders", 4, 2*time.Hour, steady(1200))
		topic.config.RetentionMillis = Some((2 * time.Hour).Milliseconds())
		topic.fallBehind(90 * time.Minute)
		return topic
	}
	eachOutage(t, map[string]func(*sim){
		"slow members": func(s *sim) { behind(s); members(s, 150, 150, 150, 150) },
		"nobody":       func(s *sim) { behind(s); s.membersLeft = true },
		"a dead job": func(s *sim) {
			behind(s)
			s.memberless, s.capacity = true, []float64{600, 600, 600, 600}
			s.run(20 * time.Second)
			s.commitEvery = 0
		},
		"a job": func(s *sim) { behind(s); s.addJob(4).sinkRate = 600; s.commitEvery = 0; s.subject.Job = "enrich" },
	}, func(t *testing.T, s *sim, outage func()) {
		before := slices.DeleteFunc(slices.Clone(s.run(120*time.Second).Alerts), func(a Alert) bool { return a.State != AlertFiring })
		require.GreaterOrEqual(t, len(before), 3)
		first := len(s.ticks)
		outage()
		s.run(70 * time.Second)
		for _, r := range s.ticks[first:] {
			for _, was := range before {
				now := alertNamed(r, was.Name)
				require.Equal(t, AlertFiring, now.State, "%s at %s", was.Name, r.Time.Sub(simStart))
				require.Equal(t, was.Began, now.Began)
			}
		}
	})
}

func TestAnAlertThatEndedInASleepResolvesAfterIt(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	topic := smallTopic(s)
	topic.parts[1].limit = 0
	require.Equal(t, AlertFiring, alertNamed(s.run(4*time.Minute), AlertBehind).State)
	topic.parts[1].limit = math.Inf(1)
	s.sleep(time.Hour)
	woken := s.ticks[len(s.ticks)-1]
	assert.True(t, alertNamed(woken, AlertBehind).Unchecked)
	assert.Contains(t, fmt.Sprint(woken.Events), "the clock jumped")
	assert.Equal(t, AlertResolved, alertNamed(s.run(time.Minute), AlertBehind).State)
}

func TestASleepKeepsTheAlertsOfAFleet(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	smallTopic(s).fallBehind(30 * time.Minute)
	s.fleet, s.capacity = true, []float64{100, 100, 100, 100}
	s.run(0)
	s.apply(Sample{Focus: &Focus{Fleet: true, Diagnose: 1}})
	s.run(150 * time.Second)
	before := alertNamed(s.model.Overview().Reports[0], AlertBehind)
	require.Equal(t, AlertFiring, before.State)
	s.sleep(10 * time.Minute)
	for range 45 {
		require.Len(t, s.model.Overview().Reports, 1)
		now := alertNamed(s.model.Overview().Reports[0], AlertBehind)
		require.Equal(t, AlertFiring, now.State)
		require.Equal(t, before.Began, now.Began)
		s.run(time.Second)
	}
}

// waitForSlots is how the adaptive scheduler shows a job that has lost its only TaskManager.
func (s *sim) waitForSlots() {
	s.job.state, s.commitEvery = "CREATED", 0
	s.job.alter = func(read *JobReading) { read.Metrics, read.Checkpoints.LastCompleted = nil, nil }
	s.alter = func(sample *Sample) {
		if sample.JobList != nil {
			sample.JobList.Jobs[0].StartMillis = simStart.Add(-time.Hour).UnixMilli()
		}
	}
}

func TestALostTaskManagerIsNeitherHealthNorSlowCheckpoints(t *testing.T) {
	for _, watched := range []time.Duration{0, time.Minute} {
		s := newSim(t)
		smallTopic(s)
		s.addJob(4)
		if watched > 0 {
			s.run(watched)
		}
		s.waitForSlots()
		r := s.run(12 * time.Second)
		assert.Equal(t, StatusUnknown, r.Status)
		assert.Contains(t, r.Verdict.Summary.String(), "not running")
		assert.Empty(t, alertNamed(r, AlertCheckpoints).State)
		assert.Equal(t, Some(0.0), r.Rates.Processing)
		assert.Equal(t, CauseRestarting, s.run(40*time.Second).Verdict.Cause)

		s.job.state, s.commitEvery, s.job.alter = "RUNNING", 30*time.Second, nil
		s.job.restart(s, 4)
		assert.Equal(t, StatusOK, s.run(time.Minute).Status)
		assert.Subset(t, []Cause{CauseHealthy, CauseUnknown, CauseRestarting, CauseDraining}, s.causes())
	}
}

func TestABoundedInputThatHasEndedIsNoLossOfTasks(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	smallTopic(s)
	s.addJob(4).alter = func(read *JobReading) { read.Vertices[0].Running, read.Vertices[0].Finished = 3, 1 }
	assert.Equal(t, CauseHealthy, s.run(70*time.Second).Verdict.Cause)
}

func TestAClockStepDoesNotEndACooldown(t *testing.T) {
	t.Parallel()
	s := risingInput(t)
	s.settings.Autoscale.Cooldown = 5 * time.Minute
	require.Equal(t, Some(8), s.run(310*time.Second).Sizing.Recommended)
	resize(s, 8, 250)
	s.run(10 * time.Second)
	s.moveClocks(10*time.Second, 0)
	sizing := s.run(90 * time.Second).Sizing
	assert.Equal(t, Some(8), sizing.Recommended)
	assert.Contains(t, sizing.Reason.String(), "Cooling down")
}

func TestAQuotaOnWhylagIsNamedWhileItLasts(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	smallTopic(s)
	s.alter = func(sample *Sample) {
		for i := range sample.Offsets {
			sample.Offsets[i].Throttled = time.Second
		}
	}
	r := s.run(30 * time.Second)
	assert.Contains(t, fmt.Sprint(r.Problems), "quota")
	assert.Equal(t, StatusOK, r.Status)
	s.alter = nil
	assert.Empty(t, s.run(15*time.Second).Problems)
}
