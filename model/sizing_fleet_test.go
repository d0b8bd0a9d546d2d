package model_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/sample"
)

// outgrownFleet is groups that keep up until a time, when the input of each triples and they read as before.
func outgrownFleet(t *testing.T, groups int, from time.Duration, overrides ...Override) *fleetSim {
	s := newFleetSim(t, groups, 10, Focus{Fleet: true, Diagnose: 50})
	for _, g := range s.groups {
		g.behind = fallingBehind(forever, 0)
	}
	s.apply(Sample{Settings: &Settings{
		Kafka: true, SLO: 10 * time.Second, Overrides: overrides,
		Autoscale: Autoscale{Cooldown: 20 * time.Second}, Alerts: AlertRules{AlertBehind: {For: Some(time.Duration(0))}},
	}})
	s.alter = func(sample *Sample) {
		for _, offsets := range sample.Offsets {
			for _, topic := range offsets.Topics {
				for i := range topic.Partitions {
					if offsets.Kind == OffsetEnd {
						topic.Partitions[i].Offset += 2 * (fleetEnd(max(s.now, from)) - fleetEnd(from))
					}
				}
			}
		}
	}
	return s
}

// resizedGroups runs a fleet, and lists the groups for which a change was called for at any tick.
func resizedGroups(s *fleetSim, d time.Duration) []string {
	resized := map[string]bool{}
	for end := s.now + d; s.now < end; {
		for _, r := range s.run(time.Second).Reports {
			if r.Sizing.Resize {
				resized[r.Group] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(resized))
}

func TestOfFiveHundredGroupsOnlyThoseOptedInAreResized(t *testing.T) {
	t.Parallel()
	s := outgrownFleet(t, 500, 10*time.Second)
	assert.Empty(t, resizedGroups(s, 2*time.Minute))
	reports := s.model.Overview().Reports
	require.Len(t, reports, 500)
	for _, r := range reports {
		require.True(t, isFiring(r, AlertBehind), r.Group)
	}

	resized := resizedGroups(outgrownFleet(t, 500, 10*time.Second, Override{Group: "*8", Autoscale: Some(true)}), 2*time.Minute)
	require.NotEmpty(t, resized)
	for _, group := range resized {
		assert.Regexp(t, "8$", group)
	}
}

func TestAGroupThatIsOptedInIsResizedHoweverManyAreWorse(t *testing.T) {
	t.Parallel()
	s := outgrownFleet(t, 500, 10*time.Second, Override{Group: "group-0499", Autoscale: Some(true)})
	assert.Equal(t, []string{"group-0499"}, resizedGroups(s, 2*time.Minute))
}
