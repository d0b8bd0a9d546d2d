package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/report"
)

// testFaultsOnTheWay stages faults that only whylag meets. Its subject is healthy throughout.
func testFaultsOnTheWay(t *testing.T, lab outageLab) {
	f := lab.placedFeed(t, "group", safeBroker, spread()).flowing()
	subtests := map[string]func(*testing.T, outageLab){
		"quota":     func(t *testing.T, _ outageLab) { testQuota(t, f.in(t)) },
		"sleep":     func(t *testing.T, _ outageLab) { testSleep(t, f.flags(), outageRate, kafkaRefresh, kafkaIsLive) },
		"only_gets": func(t *testing.T, lab outageLab) { testOnlyGETsReachFlink(t, lab.servers) },
		"sleep_with_flink": func(t *testing.T, lab outageLab) {
			testSleep(t, lab.jobFeed.flags("--flink", lab.flink.URL, "--job", lab.job.ID), jobRate, flinkRefresh, jobIsLive)
		},
	}
	type fault struct {
		garble  garble
		problem string
	}
	for name, fault := range map[string]fault{
		"hang_up": {hangUp, "closed the connection"}, "error_page": {errorPage, "HTTP"},
		"huge_reply": {hugeReply, "larger than 100 MB"}, "endless_reply": {endless, "timed out"},
	} {
		subtests["kafka_"+name] = func(t *testing.T, _ outageLab) { testGarbledKafka(t, f.in(t), fault.garble, fault.problem) }
	}
	for name, fault := range map[string]fault{
		"error_page": {errorPage, "a proxy cannot reach Flink"}, "login_page": {loginPage, "a web page"},
		"huge_reply": {hugeReply, "larger than 32 MB"}, "endless_reply": {endless, "did not end in time"},
	} {
		subtests["flink_"+name] = func(t *testing.T, lab outageLab) { testGarbledFlink(t, lab, fault.garble, fault.problem) }
	}
	sideBySide(t, lab, subtests)
}

// perSecond is the pace of a front's requests while whylag is watched for a span.
func perSecond[Request any](front *front[Request], watch func()) float64 {
	before, began := len(front.seen()), time.Now()
	watch()
	return float64(len(front.seen())-before) / time.Since(began).Seconds()
}

func testGarbledKafka(t *testing.T, f feed, garble garble, problem string) {
	front := newKafkaFront(t, f.kafka)
	p := admit(t, f.flags(front.flags...)...)
	usual := perSecond(&front.front, func() { p.during(5 * time.Second) })

	front.set(garble)
	p.until("the cause", func(r *report.Report) bool {
		return r.Sources.Kafka.State == report.SourceDown && hasProblem(problem)(r)
	})
	p.during(3 * time.Second)
	retries := perSecond(&front.front, func() {
		p.assertEvery(p.during(15*time.Second), func(r *report.Report) bool {
			return assert.False(t, r.Lag.Records.Known) && assert.Equal(t, report.StatusUnknown, r.Status) &&
				assert.Equal(t, report.SourceDown, r.Sources.Kafka.State)
		})
	})
	t.Logf("%.1f requests a second, then %.1f", usual, retries)
	assert.Less(t, retries, usual/2)

	front.set(passOn)
	through := time.Now()
	if garble == endless {
		through = through.Add(requestTimeout) // The replies that have begun never end, whatever new ones do.
	}
	p.assertRecovers(through, kafkaRefresh, kafkaIsLive)
	p.discharge(outageRate, truth{})
	assertOnlyReads(t, front)
}

// requestTimeout is how long whylag waits for one reply.
const requestTimeout = 4 * time.Second

func testGarbledFlink(t *testing.T, lab outageLab, garble garble, problem string) {
	front := newFlinkFront(t, lab.flink.URL)
	p := admit(t, lab.jobFeed.flags("--flink", front.url, "--job", lab.job.ID)...)

	front.set(garble)
	p.until("the cause", func(r *report.Report) bool {
		return r.Sources.Flink.State == report.SourceDown && hasProblem(problem)(r)
	})
	p.during(3 * time.Second)
	retries := perSecond(&front.front, func() {
		p.assertEvery(p.during(15*time.Second), func(r *report.Report) bool {
			return assert.True(t, r.Job.Stale) && assert.True(t, kafkaIsLive(r)) && assert.True(t, r.Rates.Input.Known) &&
				assert.Equal(t, report.AnswerUnknown, r.Questions.Sink.Answer)
		})
	})
	t.Logf("%.1f requests a second", retries)
	assert.Less(t, retries, 1.0)

	front.set(passOn)
	p.assertRecovers(time.Now(), flinkRefresh, jobIsLive)
	p.discharge(jobRate, truth{})
	assertOnlyGETs(t, front)
}

// testQuota gives whylag's user so little that every broker holds each of its requests back.
func testQuota(t *testing.T, f feed) {
	p := admit(t, f.describeOnlyFlags()...)
	require.NoError(t, f.kafka.LimitRequests(t.Context(), viewer().Name, 0.0001))
	p.until("the quota to be named", hasProblem("quota"))
	// A broker may count as silent until whylag has learnt its new pace.
	p.during(12 * time.Second)
	p.assertEvery(p.during(10*time.Second), func(r *report.Report) bool {
		return assert.True(t, kafkaIsLive(r)) && assert.True(t, hasProblem("quota")(r))
	})

	require.NoError(t, f.kafka.LimitRequests(t.Context(), viewer().Name, 0))
	p.assertRecovers(time.Now(), kafkaRefresh, kafkaIsLive)
	p.discharge(outageRate, truth{})
}

// testSleep suspends whylag for longer than the window of a rate. Both its clocks run on, as in a
// virtual machine that is paused. The model's own tests part them.
func testSleep(t *testing.T, flags []string, rate float64, refresh time.Duration, isLive func(*report.Report) bool) {
	p := admit(t, flags...)
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(35 * time.Second) // The length of the fault, not a wait for anything.
	woke := time.Now()
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGCONT))
	p.assertRecovers(woke, refresh, isLive)
	p.discharge(rate, truth{})
}
