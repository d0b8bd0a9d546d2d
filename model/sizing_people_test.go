package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// resizes lists the changes that were called for since a Report, without repeats.
func resizes(s *sim, from int) (sizes []int) {
	for _, r := range s.reports[from:] {
		if r.Sizing.Resize {
			sizes = append(sizes, r.Sizing.Recommended.Value)
		}
	}
	return slices.Compact(sizes)
}

func isFiring(r *Report, name AlertName) bool {
	return slices.ContainsFunc(r.Alerts, func(a Alert) bool { return a.Name == name && a.State == AlertFiring })
}

func TestNothingIsResizedBeforeAnAlertFiresOrInTheFirstCooldown(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ cooldown, hold time.Duration }{
		"the cooldown ends last": {3 * time.Minute, 0},
		"the alert fires last":   {10 * time.Second, 2 * time.Minute},
	} {
		s := risingInput(t)
		s.settings.Autoscale.Cooldown = c.cooldown
		s.settings.Alerts = AlertRules{AlertBehind: {For: Some(c.hold)}}
		s.run(200 * time.Second)
		first := slices.IndexFunc(s.reports, func(r *Report) bool { return r.Sizing.Recommended.Value > 4 })
		require.Positive(t, first, name)
		assert.True(t, isFiring(s.reports[first], AlertBehind), name)
		assert.GreaterOrEqual(t, s.reports[first].Time.Sub(simStart), c.cooldown, name)
	}
}

func TestOnlyWhatIsNamedOrOptedInIsResized(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		named     bool
		overrides []Override
		want      int
	}{
		"listed":           {want: 4},
		"another opted in": {overrides: []Override{{Group: "other", Autoscale: Some(true)}}, want: 4},
		"opted in":         {overrides: []Override{{Group: "g*", Autoscale: Some(true)}}, want: 8},
		"named":            {named: true, want: 8},
		"named, opted out": {named: true, overrides: []Override{{Group: "g", Autoscale: Some(false)}}, want: 4},
	} {
		s := risingInput(t)
		s.fleet, s.settings.Overrides = !c.named, c.overrides
		s.alter = func(sample *Sample) {
			if sample.Focus != nil && s.fleet {
				sample.Focus.Diagnose = 50
			}
		}
		s.run(2 * time.Minute)
		r := s.model.Overview().Reports[0]
		require.True(t, isFiring(r, AlertBehind), name)
		assert.Equal(t, Some(c.want), r.Sizing.Recommended, "%s: %s", name, r.Sizing.Reason)
		assert.Equal(t, c.want != 4, r.Sizing.Resize, name)
	}
}

func healthyEight(t *testing.T) *sim {
	s := newSim(t)
	s.addTopic("orders", 24, time.Hour, steady(1200))
	resize(s, 8, 300)
	s.run(30 * time.Second)
	return s
}

func TestRollingDeploysLeaveTheRecommendationAsItIs(t *testing.T) {
	t.Parallel()
	s := healthyEight(t)
	for range 5 {
		s.generation++
		resize(s, 10, 300)
		sizing := s.run(10 * time.Second).Sizing
		require.Equal(t, Sizing{Current: Some(10), Recommended: Some(8), Reason: sizing.Reason}, sizing)
		resize(s, 8, 300)
		require.Equal(t, Some(8), s.run(2*time.Minute).Sizing.Recommended)
	}
	assert.Equal(t, []int{8}, recommendations(s, 0))
	assert.Empty(t, resizes(s, 0))
}

func TestADeployThatOutlastsTheCooldownIsNotTakenForANewSize(t *testing.T) {
	t.Parallel()
	s := healthyEight(t)
	resize(s, 10, 300)
	for range 8 {
		s.generation++
		s.run(time.Minute)
	}
	resize(s, 8, 300)
	assert.Equal(t, Some(8), s.run(10*time.Second).Sizing.Recommended)
	assert.Equal(t, []int{8}, recommendations(s, 0))
}

func TestWhatWasStoppedPagesAndIsNeverStarted(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*sim){
		"a group": func(s *sim) {
			s.run(time.Minute)
			s.membersLeft = true
		},
		"a group, one member at a time": func(s *sim) {
			s.run(time.Minute)
			for n := 3; n > 0; n-- {
				resize(s, n, 400)
				s.run(10 * time.Second)
			}
			s.membersLeft = true
		},
		"a cancelled job": func(s *sim) {
			job := s.addJob(4)
			s.run(time.Minute)
			job.state = "CANCELED"
		},
	} {
		s := newSim(t)
		orders(s)
		stop(s)
		s.run(5 * time.Second)
		from := len(s.reports)
		r := s.run(7 * time.Minute)
		assert.True(t, isFiring(r, AlertNoConsumer), name)
		assert.Equal(t, Some(0), r.Sizing.Current, name)
		assert.Empty(t, recommendations(s, from), name)
		assert.Empty(t, resizes(s, 0), name)
	}
}

func TestACutIsNotUndoneWhileTheIncidentLasts(t *testing.T) {
	t.Parallel()
	s := remembering(risingInput(t))
	resize(s, 12, 300)
	s.run(time.Minute)
	resize(s, 4, 300)
	s.run(5 * time.Second)
	from := len(s.reports)
	require.True(t, isFiring(s.run(5*time.Minute), AlertBehind))
	restartAfter(s, 5*time.Second)
	s.run(4 * time.Minute)
	restartAfter(s, 10*time.Minute)
	require.True(t, isFiring(s.run(4*time.Minute), AlertBehind))
	assert.Empty(t, recommendations(s, from))

	resize(s, 4, 1e6)
	assert.Equal(t, Some(4), s.run(3*time.Minute).Sizing.Recommended, "once it keeps up, 4 is its size")
	assert.Empty(t, resizes(s, 0))
}

func TestARiseThatAPersonTakesBackIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	s := outgrownGroup(t)
	resize(s, 8, 300)
	s.run(20 * time.Second)
	from := len(s.reports)
	resize(s, 4, 300)
	s.run(6 * time.Minute)
	assert.Empty(t, resizes(s, from))
}

func TestAPersonWhoChoosesAnotherSizeHasTheLastWord(t *testing.T) {
	t.Parallel()
	s := rememberedRise(t)
	resize(s, 6, 300)
	s.run(5 * time.Second)
	from := len(s.reports)
	s.run(4 * time.Minute)
	restartAfter(s, time.Second)
	r := s.run(4 * time.Minute)
	require.True(t, isFiring(r, AlertBehind))
	assert.Equal(t, Some(6), r.Sizing.Recommended)
	assert.Empty(t, resizes(s, from))
}

func TestASizeThatAPersonRaisedIsNotLowered(t *testing.T) {
	t.Parallel()
	for raised, want := range map[bool][]int{false: {12, 5, 3}, true: {12}} {
		s := remembering(newSim(t))
		s.settings.Autoscale = Autoscale{DownAfter: time.Minute, Cooldown: time.Minute}
		s.addTopic("orders", 12, 2*time.Hour, steady(1200))
		job := s.addJob(12)
		job.mapRate = 600
		if raised {
			job.restart(s, 4)
			s.run(30 * time.Second)
			job.restart(s, 12)
		}
		s.run(30 * time.Second)
		restartAfter(s, time.Second)
		assert.Equal(t, want, autoscale(s, 150*time.Second), "raised: %v", raised)
	}
}

func TestAFutileStepIsFoundWhenMembersJoinOneByOne(t *testing.T) {
	t.Parallel()
	s := outgrownGroup(t)
	for n := 5; n <= 8; n++ {
		resize(s, n, 1200/float64(n)) // They share one database.
		require.Equal(t, Some(8), s.run(10*time.Second).Sizing.Recommended)
	}
	sizing := s.run(4 * time.Minute).Sizing
	assert.Equal(t, []int{8}, resizes(s, 0))
	assert.Contains(t, sizing.Reason.String(), "from 4 to 8 added no throughput")
}
