package monitor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/report"
)

func TestTheRingStaysWithinItsBytesAndReachesBackToTheStart(t *testing.T) {
	var r ring
	partitions := make([]report.Partition, 1000)
	for i := range 5000 {
		r.add(&report.Report{Time: start.Add(time.Duration(i) * time.Second), Partitions: partitions})
		require.LessOrEqual(t, r.bytes, ringBytes)
	}
	assert.Equal(t, start, r.at(start.Add(time.Second)).Time)
	assert.Nil(t, r.at(start.Add(-time.Second)))
	assert.Equal(t, start.Add(4990*time.Second), r.at(start.Add(4990*time.Second)).Time, "the recent past is whole")
}

func TestAPastReportHasTheStepsUpToItsTime(t *testing.T) {
	var r ring
	var steps []report.Step
	var added []*report.Report
	for i := range 3 {
		now := start.Add(time.Duration(i) * time.Second)
		steps = append(steps, report.Step{Time: now})
		added = append(added, &report.Report{Time: now, Steps: steps, Partitions: []report.Partition{{Topic: "orders"}}})
		r.add(added[i])
	}
	for i, want := range added {
		require.Len(t, want.Steps, i+1, "a Report that was published is not written to")
		assert.Equal(t, want, r.at(want.Time))
	}

	r.add(&report.Report{Time: start.Add(time.Minute), Steps: steps})
	assert.Empty(t, r.at(start).Steps, "they are of other partitions")
}
