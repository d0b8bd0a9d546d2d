package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

func TestLiteDumpsOnFlink22(t *testing.T) {
	labtest.Long(t)
	testLiteDumps(t, cluster.Flink22)
}

func TestLiteDumpsOnFlink120(t *testing.T) {
	labtest.Long(t)
	testLiteDumps(t, cluster.Flink120)
}

// testLiteDumps has a slow sink inside a chain, where only the stacks tell it from a slow dependency.
func testLiteDumps(t *testing.T, version cluster.Version) {
	s := servers{labtest.Kafka(t, broker.Options{}), labtest.Flink(t, cluster.Options{Version: version})}
	awaitCoordinator(t, s.kafka)
	f, spec := s.newJob(t)
	f.write(times(4, 5000)...)
	spec.Chained, spec.Knobs = true, cluster.Knobs{SinkGap: 2 * time.Second / jobRate}
	job := labtest.Job(t, s.flink, spec)
	f.produce(jobRate)
	front := newFlinkFront(t, s.flink.URL)

	w := watch(t, "-b", f.Addr, "--flink", front.url, "--job", job.ID)
	report := w.until("the slow sink", func(r *report.Report) bool { return r.Verdict.Cause == report.CauseSlowSink })
	w.stop(syscall.SIGTERM)
	t.Log(report.Verdict.Summary)

	requests := slices.DeleteFunc(front.seen(), func(request string) bool { return !strings.Contains(request, "/thread-dump") })
	require.NotEmpty(t, requests)
	for _, request := range requests {
		assert.Contains(t, request, "/thread-dump?mode=lite")
	}
	var frames []string
	_, err := recording.ReadFile(w.recording, func(sample sample.Sample) error {
		for _, dump := range sample.Dumps {
			t.Logf("a dump of %d task threads took %s", len(dump.Threads), dump.Took.Value)
			assert.Nil(t, dump.Failure)
			for _, thread := range dump.Threads {
				frames = append(frames, thread.Frames...)
			}
		}
		return nil
	})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(frames, " "), "SinkWriterOperator")
}
