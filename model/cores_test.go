package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

func TestALargerSizeNeedsCoresForTheNewSubtasks(t *testing.T) {
	t.Parallel()
	// Two computing subtasks on one TaskManager do 400/s, and input is three times that.
	for name, c := range map[string]struct {
		used         float64
		cores, slots int
		// free is the cluster's.
		free   Opt[int]
		want   int
		advice string
	}{
		"no core to spare":                     {used: 1, cores: 1, slots: 16, free: Some(14), want: 2, advice: "the CPU: add TaskManagers"},
		"a free slot here and many elsewhere":  {used: 1, cores: 1, slots: 3, free: Some(20), want: 2, advice: "the CPU: add TaskManagers"},
		"no free slot anywhere":                {used: 1, cores: 1, slots: 2, free: Some(0), want: 2, advice: "the CPU: add TaskManagers"},
		"slots unknown":                        {used: 1, cores: 1, want: 2, advice: "the CPU: add TaskManagers"},
		"a limit that Flink does not report":   {used: 1, cores: 64, slots: 16, free: Some(14), want: 2, advice: "the CPU: add TaskManagers"},
		"free slots only on other ones":        {used: 2, cores: 2, slots: 2, free: Some(6), want: 8, advice: "Going from 2 to 8"},
		"two cores to spare, and many slots":   {used: 2, cores: 4, slots: 16, free: Some(14), want: 4, advice: "cores for 4 subtasks"},
		"a core for each slot, and others too": {used: 2, cores: 4, slots: 4, free: Some(30), want: 11, advice: "Going from 2 to 11"},
	} {
		s := newSim(t)
		s.settings.Autoscale.Cooldown = 30 * time.Second
		s.settings.Alerts = AlertRules{AlertBehind: {For: Some(time.Duration(0))}}
		orders(s).fallBehind(2 * time.Minute)
		job := s.addJob(2)
		job.mapRate, job.computing, job.cores, job.reportedCores = 200, true, c.used, c.cores
		job.alter = func(r *JobReading) {
			if r.Metrics != nil {
				r.Metrics.FreeSlots, r.Metrics.Workers[0].Slots = c.free, c.slots
			}
		}
		r := s.run(90 * time.Second)
		require.Equal(t, ScalingHelps, r.Verdict.Scaling, name)
		assert.Equal(t, Some(c.want), r.Sizing.Recommended, "%s: %s", name, r.Sizing.Reason)
		assert.Contains(t, r.Sizing.Reason.String(), c.advice, name)
		if c.want == 2 {
			assert.Equal(t, CauseCPUBound, r.Verdict.Cause, name)
			assert.Equal(t, DrainNever, r.Plan.At(12).State, name)
		}
		for _, r := range s.ticks {
			require.LessOrEqual(t, r.Sizing.Recommended.Value, c.want, name)
			if r.Plan != nil {
				require.LessOrEqual(t, r.Plan.Parallelism.Value, c.want, "%s: %s", name, r.Plan.Advice)
			}
		}
	}
}
