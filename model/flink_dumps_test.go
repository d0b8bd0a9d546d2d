package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// dumpedJob computes at its limit, and would be dumped three times a minute.
type dumpedJob struct {
	*sim
	// took and failure are those of each dump.
	took    Opt[time.Duration]
	failure *Failure
	// worker is the TaskManager that runs the job.
	worker        string
	threads, heap int64
	// slept is added to the time of day.
	slept time.Duration
}

func newDumpedJob(t *testing.T) *dumpedJob {
	d := &dumpedJob{sim: newSim(t), worker: "tm-1", threads: 150, heap: 1 << 30}
	orders(d.sim)
	j := d.addJob(4)
	j.mapRate, j.computing, j.cores = 150, true, 3.5
	j.alter = func(read *JobReading) {
		if read.Metrics == nil {
			return
		}
		w := &read.Metrics.Workers[0]
		w.ID, w.Threads, w.HeapUsed, w.HeapMax = d.worker, Some(d.threads), Some(d.heap), Some(2*d.heap)
		for _, vertex := range read.Metrics.Vertices {
			for i := range vertex.Subtasks {
				vertex.Subtasks[i].Worker = d.worker
			}
		}
	}
	d.alter = func(sample *Sample) {
		sample.Wall = sample.Wall.Add(d.slept)
		for i := range sample.Dumps {
			dump := &sample.Dumps[i]
			if dump.Took, dump.Failure = d.took, d.failure; d.failure != nil {
				dump.Threads = nil
			}
		}
	}
	d.skip(time.Minute)
	return d
}

// dumpsOver watches for a while, and counts the dumps in that time.
func (d *dumpedJob) dumpsOver(span time.Duration) int {
	before := d.job.dumps
	d.run(span)
	return d.job.dumps - before
}

func TestTheDiagnosisGoesOnWithoutDumpsThatCouldHurt(t *testing.T) {
	t.Parallel()
	dumped := newDumpedJob(t)
	dumped.run(3 * time.Minute)
	for note, test := range map[string]struct {
		stage func(*dumpedJob)
		dumps int
	}{
		"one of tm-1 took 3s": {func(d *dumpedJob) { d.took = Some(3 * time.Second) }, 1},
		"one of tm-1 timed out": {func(d *dumpedJob) {
			d.took, d.failure = Some(time.Second), &Failure{Kind: FailureTimeout}
		}, 1},
		"Flink gave up": {func(d *dumpedJob) {
			d.took, d.failure = Some(time.Second), &Failure{Kind: FailureOther, Detail: "Flink gave up"}
		}, 3},
		"tm-1 has 5.0k threads":   {func(d *dumpedJob) { d.threads = 5000 }, 0},
		"tm-1 uses 60 GB of heap": {func(d *dumpedJob) { d.heap = 60 << 30 }, 0},
	} {
		t.Run(note, func(t *testing.T) {
			d := newDumpedJob(t)
			test.stage(d)
			assert.Equal(t, test.dumps, d.dumpsOver(3*time.Minute))
			r := d.run(0)
			assert.Equal(t, dumped.causes(), d.causes())
			assert.Equal(t, ScalingHelps, r.Verdict.Scaling)
			assert.Contains(t, words(r.Notes), note)
		})
	}
}

func TestOrdinaryDumpsGoOn(t *testing.T) {
	t.Parallel()
	for name, took := range map[string]Opt[time.Duration]{"under garbage collection": Some(1500 * time.Millisecond), "recorded with no time": {}} {
		d := newDumpedJob(t)
		d.took = took
		assert.Equal(t, 9, d.dumpsOver(3*time.Minute), name)
		assert.NotContains(t, words(d.run(0).Notes), "dump", name)
	}
}

func TestASlowDumpIsNeverForgottenAndSparesTheOtherTaskManagers(t *testing.T) {
	t.Parallel()
	d := newDumpedJob(t)
	d.took = Some(3 * time.Second)
	assert.Equal(t, 1, d.dumpsOver(time.Minute))
	d.took, d.slept = Some(time.Millisecond), 10*time.Second
	assert.Zero(t, d.dumpsOver(3*time.Minute), "after a clock jump")

	d.worker = "tm-2"
	assert.Zero(t, d.dumpsOver(3*time.Minute), "of the TaskManager that takes its place")
	d.skip(time.Hour)
	assert.Positive(t, d.dumpsOver(3*time.Minute), "of that one, an hour later")

	d.worker = "tm-1"
	d.run(30 * time.Second)
	assert.Zero(t, d.dumpsOver(3*time.Minute), "of the slow one, an hour later")

	d.worker, d.took = "tm-2", Some(3*time.Second)
	assert.Equal(t, 1, d.dumpsOver(3*time.Minute))
	d.worker = "tm-3"
	d.skip(2 * time.Hour)
	assert.Zero(t, d.dumpsOver(3*time.Minute), "of any, after a second slow dump")
}
