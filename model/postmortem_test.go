package model_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/output/postmortem"

	. "github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// figuresOf is the table at the top of the post-mortem of a run.
func figuresOf(s *sim) string {
	var incident postmortem.Incident
	for _, r := range s.reports {
		incident.Add(r)
	}
	var page strings.Builder
	require.NoError(s.t, incident.Write(&page, text.Style{}))
	figures, _, _ := strings.Cut(page.String(), "## Lag and rates")
	return figures
}

func TestASawtoothsTipDoesNotHideTheBacklogFromTheReport(t *testing.T) {
	s := newSim(t)
	s.commitEvery = 30 * time.Second
	topic := s.addTopic("orders", 12, 2*time.Hour, between(1200, 4800, 9*time.Minute, forever))
	s.run(time.Minute)
	topic.parts[5].limit = 0
	require.Equal(t, StatusCritical, s.run(5*time.Minute).Status)
	topic.parts[5].limit = math.Inf(1)
	s.run(6 * time.Minute)
	assert.NotContains(t, figuresOf(s), "There was no backlog")
}

func TestTheReportCountsTheTimeInWhichTheWorstPartitionWasUnseen(t *testing.T) {
	s := newSim(t)
	orders(s).parts[1].limit = 0
	s.run(3 * time.Minute)
	s.silentBroker = 2
	s.run(10 * time.Minute)
	assert.Contains(t, figuresOf(s), "Time in which lag could not be judged")
}

func TestTheReportDoesNotCallARelapseDrained(t *testing.T) {
	s := newSim(t)
	topic := orders(s)
	topic.fallBehind(5 * time.Minute)
	members(s, 900, 900, 900, 900)
	s.run(4 * time.Minute)
	members(s, 100, 100, 100, 100)
	require.Equal(t, StatusCritical, s.run(5*time.Minute).Status)
	assert.Contains(t, figuresOf(s), "Not drained")
}
