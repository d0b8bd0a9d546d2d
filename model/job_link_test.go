package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/whylag/whylag/model"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

func TestAJobAndItsGroupFindEachOther(t *testing.T) {
	t.Parallel()
	for _, subject := range []Subject{{}, {Job: "enrich"}, {Job: "job-1"}, {Group: "g"}} {
		s, _ := jobAt(t, 1000, 4)
		s.subject = subject
		r := s.run(15 * time.Second)
		assert.Equal(t, "g", r.Group)
		assert.Equal(t, "enrich", r.Job.Name)
		assert.Equal(t, "shop.orders", r.Partitions[0].Topic)
	}
}

func TestTheOnlyJobIsNotTakenForAnotherGroups(t *testing.T) {
	t.Parallel()
	s, j := jobAt(t, 1000, 4)
	j.alter = eachSubtask(func(_ int, sub *SubtaskReading) {
		for _, source := range sub.Sources {
			for i := range source.Partitions {
				source.Partitions[i].Committed.Value += 777
			}
		}
	})
	r := s.run(time.Minute)
	assert.False(t, slices.ContainsFunc(s.reports, func(r *Report) bool { return r.Job != nil }))
	assert.Contains(t, words(r.Problems), "--job")
}

func TestAJobIsFollowedByNameAcrossADeployment(t *testing.T) {
	t.Parallel()
	s, j := jobAt(t, 1000, 4)
	s.subject = Subject{Job: "job-1"}
	s.run(time.Minute)
	j.id, j.attempt = "job-2", -1
	j.restart(s, 2)
	r := s.run(time.Minute)
	assert.Equal(t, "job-2", r.Job.ID)
	assert.Contains(t, eventKinds(r), EventDeploy)
	assert.Equal(t, []Cause{CauseHealthy}, s.causes())
}

func TestAWrongNameGetsTheNearOnes(t *testing.T) {
	t.Parallel()
	s, _ := jobAt(t, 1000, 4)
	s.subject = Subject{Job: "enrcih"}
	assert.Equal(t, "no job has the name or id enrcih; did you mean enrich?", s.run(0).Missing.String())
}

func TestALinkJoinsAJobAndAGroupWhoseCommitsDoNotAgree(t *testing.T) {
	t.Parallel()
	for _, subject := range []Subject{{}, {Job: "job-1"}, {Group: "g"}} {
		s, j := jobAt(t, 1000, 4)
		s.subject, s.settings.Links = subject, []Subject{{Group: "other", Job: "billing"}, {Group: "g", Job: "enrich"}}
		j.alter = eachSubtask(func(_ int, sub *SubtaskReading) {
			for _, source := range sub.Sources {
				for i := range source.Partitions {
					source.Partitions[i].Committed.Value += 777
				}
			}
		})
		r := s.run(15 * time.Second)
		assert.Equal(t, "g", r.Group)
		assert.Equal(t, "enrich", r.Job.Name)
	}
}

func TestAJobThatAgreedByChanceIsGivenUp(t *testing.T) {
	s := newSim(t)
	orders(s)
	j := s.addJob(4)
	s.commitEvery = 5 * time.Second
	require.NotNil(t, s.run(5*time.Second).Job)
	j.alter = func(r *JobReading) {
		for i := 0; r.Metrics != nil && i < 4; i++ {
			partitions := r.Metrics.Vertices[0].Subtasks[i].Sources[0].Partitions
			for p := range partitions {
				partitions[p].Committed.Value -= 7
			}
		}
	}
	assert.Nil(t, s.run(10*time.Second).Job)

	s.run(time.Minute)
	j.alter = nil
	assert.NotNil(t, s.run(2*time.Minute).Job, "the only job is taken again once its commits agree")
}

// A source that is held up reports commits that were overwritten before any poll could see them.
func TestAJobThatIsBehindStaysPairedWhenItsCommitsComeInBursts(t *testing.T) {
	s := newSim(t)
	orders(s).fallBehind(5 * time.Minute)
	j := s.addJob(4)
	s.commitEvery, j.sinkRate = 5*time.Second, 600
	j.alter = func(r *JobReading) {
		for i := 0; r.Metrics != nil && i < 4; i++ {
			partitions := r.Metrics.Vertices[0].Subtasks[i].Sources[0].Partitions
			for p := range partitions {
				partitions[p].Committed.Value -= 7
			}
		}
	}
	r := s.run(time.Minute)
	require.NotNil(t, r.Job)
	assert.Equal(t, []Cause{CauseSlowSink}, s.causes())
}

func TestAJobThatReplaysPastADeadGroupIsNotItsJob(t *testing.T) {
	s := newSim(t)
	topic := s.addTopic("orders", 8, 3*time.Hour, steady(1000))
	topic.fallBehind(time.Hour)
	s.addJob(4).sinkRate, s.commitEvery = 3000, 5*time.Minute
	dead := topic.parts[0].commit.Value + 5001
	s.alter = func(sample *Sample) {
		for _, commits := range sample.Commits {
			for i := range commits.Topics[0].Partitions {
				commits.Topics[0].Partitions[i].Offset = dead
			}
		}
	}
	s.run(2 * time.Minute)
	for _, r := range s.reports[30:] {
		require.Nil(t, r.Job, r.Time)
	}
}

func TestRedeployedUnderANewName(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	j := s.addJob(4)
	s.run(time.Minute)
	j.id, j.silent = "job-2", false
	j.restart(s, 4)
	for range 180 { // The simulator's job list cannot hold two jobs.
		s.advance()
		scratch, samples, real := New(), len(s.samples), s.model
		s.model = scratch
		j.poll(s)
		sample := s.samples[samples]
		s.model = real
		sample.JobList = &JobList{At: s.now, Jobs: []JobEntry{{ID: "job-1", Name: "enrich", State: "CANCELED"}, {ID: "job-2", Name: "enrich-v2", State: "RUNNING"}}}
		sample.Jobs = append(sample.Jobs, JobReading{At: s.now, NowMillis: sample.Jobs[0].NowMillis, ID: "job-1", State: "CANCELED"})
		s.apply(sample)
		s.job, s.memberless = nil, true
		s.poll(s.now%(5*time.Second) == 0)
		s.job = j
	}
	assert.Equal(t, CauseHealthy, s.last().Verdict.Cause)
}

func TestAForbiddenTopicWithADot(t *testing.T) {
	t.Parallel()
	s := newSim(t)
	orders(s)
	payments := s.addTopic("shop.payments", 4, 2*time.Hour, steady(400))
	payments.fallBehind(time.Hour)
	payments.forbidden = true
	for _, p := range payments.parts {
		p.limit = 50
	}
	s.addJob(4)
	s.subject.Job = "enrich"
	s.run(time.Minute)
	assert.NotEqual(t, StatusOK, s.last().Status)
}
