package e2e

import (
	"fmt"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
)

// jobRate is the input of each topic that a job on the shared cluster reads.
const jobRate = 40

// servers are a broker and a Flink cluster that many jobs share.
type servers struct {
	kafka *broker.Cluster
	flink *cluster.Cluster
}

func testJobs(t *testing.T) {
	shared := servers{labtest.Kafka(t, broker.Options{}), labtest.Flink(t, cluster.Options{})}
	awaitCoordinator(t, shared.kafka)
	sideBySide(t, shared, map[string]func(*testing.T, servers){
		"find_each_other":     testJobAndGroupFindEachOther,
		"several_sources":     testSeveralSources,
		"just_submitted":      testJustSubmitted,
		"sql":                 testSQLJob,
		"no_group":            testJobWithoutGroup,
		"flink_alone":         testFlinkAlone,
		"life_cycle":          testLifeCycle,
		"stalled_checkpoints": testStalledCheckpoints,
	})
}

// newJob gives an empty feed, and a job that would read it. The topic's name has a dot,
// which Flink's metrics spell otherwise.
func (s servers) newJob(t *testing.T) (feed, cluster.Spec) {
	t.Helper()
	name := path.Base(t.Name())
	f := feed{t: t, kafka: s.kafka, group: name + "-reader"}.withTopic("shop."+name, 4)
	return f, cluster.Spec{
		Name: name + "-job", Brokers: f.Addr, Group: f.group, Checkpoint: 5 * time.Second,
		Sources: []cluster.Source{{Topics: []string{f.Topic}}},
	}
}

func (s servers) flags(more ...string) []string {
	return append([]string{"-b", s.kafka.Addr(), "--flink", s.flink.URL}, more...)
}

// assertKeepsUp checks a healthy job, and that it is matched with its group.
func assertKeepsUp(t *testing.T, c checked, job *cluster.Job, topics int) {
	t.Helper()
	t.Logf("job %s, group %s after %s: %s", c.Job.Name, c.Group, c.took.Round(time.Second), c.Verdict.Summary)
	assert.Equal(t, job.ID, c.Job.ID)
	assert.Equal(t, job.Spec.Group, c.Group)
	assert.Equal(t, "healthy", c.Verdict.Cause)
	assert.Equal(t, exitOK, c.exit)
	assert.Empty(t, c.Problems)
	assertNear(t, float64(topics*jobRate), c.Rates.Input, 0.15, "input")
	assertNear(t, float64(topics*jobRate), c.Rates.Processing, 0.15, "processing")
	assert.Len(t, c.Partitions, 4*topics)
	for _, p := range c.Partitions {
		assert.Equal(t, "live", p.State, "%s/%d", p.Topic, p.Partition)
		assert.NotEmpty(t, p.Owner, "the subtask that reads %s/%d", p.Topic, p.Partition)
	}
}

// start submits a job and only then begins its input, so that no backlog is in its rates. It returns
// after a checkpoint, when Flink has metrics of the job at work.
func (s servers) start(t *testing.T, spec cluster.Spec, inputs ...feed) *cluster.Job {
	t.Helper()
	job := labtest.Job(t, s.flink, spec)
	for _, input := range inputs {
		input.produce(jobRate)
	}
	require.NoError(t, job.AwaitCheckpoint(t.Context()))
	_, err := job.Meter().Next(t.Context())
	require.NoError(t, err)
	return job
}

func testJobAndGroupFindEachOther(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	twinSpec := spec
	twinSpec.Name, twinSpec.Group = "audit", "second-opinion"
	// The decoys have names closer to the job's than its own group has.
	live, idle := f, f
	live.group, idle.group = "audit", "audit-old"
	// One that commits in step with a job, at the same offsets, cannot be told from that job's group.
	live.consume(traffic.ConsumerOptions{Protocol: traffic.Memberless, CommitEvery: spec.Checkpoint * 3 / 4})
	twin := labtest.Job(t, s.flink, twinSpec)
	job := s.start(t, spec, f)
	idle.commit(f.ends()...)

	sideBySide(t, s, map[string]func(*testing.T, servers){
		"first_by_job":    func(t *testing.T, s servers) { assertKeepsUp(t, check(t, s.flags("--job", job.ID)...), job, 1) },
		"first_by_group":  func(t *testing.T, s servers) { assertKeepsUp(t, check(t, s.flags("-g", spec.Group)...), job, 1) },
		"second_by_job":   func(t *testing.T, s servers) { assertKeepsUp(t, check(t, s.flags("--job", twinSpec.Name)...), twin, 1) },
		"second_by_group": func(t *testing.T, s servers) { assertKeepsUp(t, check(t, s.flags("-g", twinSpec.Group)...), twin, 1) },
		"decoy": func(t *testing.T, s servers) {
			assert.Empty(t, check(t, s.flags("-g", live.group, "--for", "30s")...).Job.Name)
		},
		"wrong_job": func(t *testing.T, s servers) {
			assertRefused(t, twinSpec.Name, "check", "--flink", s.flink.URL, "--job", "audti")
			assertRefused(t, twinSpec.Name, s.flags("--job", "audti")...)
		},
	})
}

func testSeveralSources(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	refunds, payments := f.withTopic("shop.eu.refunds", 4), f.withTopic("card_payments", 4)
	spec.Sources = []cluster.Source{{Name: "shop", Topics: []string{f.Topic, refunds.Topic}}, {Topics: []string{payments.Topic}}}
	job := s.start(t, spec, f, refunds, payments)
	assertKeepsUp(t, check(t, s.flags("--job", spec.Name)...), job, 3)
}

// testJustSubmitted checks a job before Flink has metrics of it, as a deployment script would.
func testJustSubmitted(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	labtest.Job(t, s.flink, spec)
	f.produce(jobRate)
	c := check(t, s.flags("--job", spec.Name)...)
	t.Logf("after %s: %s", c.took.Round(time.Second), c.Verdict.Summary)
	assert.Equal(t, "healthy", c.Verdict.Cause)
	assert.Equal(t, exitOK, c.exit)
}

func testSQLJob(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	spec.SQL = true
	job := s.start(t, spec, f)
	assertKeepsUp(t, check(t, s.flags("--job", spec.Name)...), job, 1)
}

func testJobWithoutGroup(t *testing.T, s servers) {
	f, spec := s.newJob(t)
	spec.Group = ""
	job := s.start(t, spec, f)
	c := check(t, s.flags("--job", spec.Name)...)
	assertKeepsUp(t, c, job, 1)
	assert.Equal(t, "caught_up", c.Drain.State)
	assert.Contains(t, fmt.Sprint(c.Notes), "does not commit")
}

// testFlinkAlone holds Flink's own figures against the broker, which whylag is not shown. Those
// leave out the 2,000 or so records that the source has fetched ahead, so the backlog is far larger.
func testFlinkAlone(t *testing.T, s servers) {
	const sinkRate, backlog = jobRate / 2, 100_000
	f, spec := s.newJob(t)
	f.write(times(4, backlog/4)...)
	spec.Knobs.SinkGap = time.Second / sinkRate
	labtest.Job(t, s.flink, spec)
	f.produce(jobRate)

	w := watch(t, "--flink", s.flink.URL, "--job", spec.Name)
	// The count is taken first: it freezes, and is then unknown, whenever the source is fully blocked.
	r := w.until("a count of lag", func(r *report.Report) bool { return r.Lag.Records.Value > backlog/2 })
	var written int64
	for _, end := range f.ends() {
		written += end
	}
	t.Logf("after %s: lag %d of %d written, out %.1f/s", age(r), r.Lag.Records.Value, written, r.Rates.Processing.Value)
	assert.InEpsilon(t, written, r.Lag.Records.Value, 0.05)
	assert.True(t, hasNote("pendingRecords")(r), fmt.Sprint(r.Notes))
	r = w.until("slow_sink", hasCause(report.CauseSlowSink))
	assert.True(t, r.Job.RecordsLagMax.Known, "records-lag-max is known")
	assert.Equal(t, report.AnswerRed, r.Questions.Sink.Answer)
	// There is a watermark only once every partition has been read from.
	r = w.until("a watermark", func(r *report.Report) bool { return r.Job.WatermarkDelay.Known })
	assert.Greater(t, r.Job.WatermarkDelay.Value, age(r))
}
