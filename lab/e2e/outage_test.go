package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

const (
	// Broker 1 is the controller, and is left alone.
	safeBroker, slowBroker, doomedBroker int32 = 1, 2, 3

	outageRate = 60
	// Figures must be live again within three of these.
	kafkaRefresh, flinkRefresh = time.Second, 10 * time.Second
	// aftermath is watched after each outage. It outlasts the window of a rate.
	aftermath = 21 * time.Second
)

// outageLab is three brokers and Flink, with a healthy job whose topic and group are on the safe broker.
type outageLab struct {
	servers
	job     *cluster.Job
	jobFeed feed
}

func TestOutages(t *testing.T) {
	labtest.Long(t)
	lab := outageLab{servers: servers{
		labtest.Kafka(t, broker.Options{Brokers: 3, Relayed: int(slowBroker), Users: []broker.User{viewer()}}),
		labtest.Flink(t, cluster.Options{Config: []string{"heartbeat.interval: 1000"}}),
	}}
	awaitCoordinator(t, lab.kafka)
	lab.jobFeed = lab.placedFeed(t, "job", safeBroker, times(4, []int32{safeBroker}))
	lab.job = lab.start(t, cluster.Spec{
		Name: "outages", Brokers: lab.jobFeed.Addr, Group: lab.jobFeed.group, Checkpoint: 5 * time.Second,
		Sources: []cluster.Source{{Topics: []string{lab.jobFeed.Topic}}},
	}, lab.jobFeed)

	t.Run("on_the_way", func(t *testing.T) { testFaultsOnTheWay(t, lab) })
	sideBySide(t, lab, map[string]func(*testing.T, outageLab){"brokers": testBrokerFaults, "flink": testFlinkFaults})
}

// placedFeed has its partitions on given brokers, and a group with a given coordinator.
func (lab outageLab) placedFeed(t *testing.T, name string, coordinator int32, replicas [][]int32) feed {
	t.Helper()
	name = path.Base(t.Name()) + "-" + name
	f := feed{t: t, kafka: lab.kafka}.withTopic(name, len(replicas))
	require.NoError(t, lab.kafka.Place(t.Context(), f.Topic, replicas))
	for i := range 100 {
		if f.group = fmt.Sprint(name, "-reader-", i); f.coordinator() == coordinator {
			return f
		}
	}
	require.FailNow(t, "no group falls to the broker", "broker %d", coordinator)
	return f
}

func (f feed) coordinator() int32 {
	found := f.kafka.Admin.FindGroupCoordinators(f.t.Context(), f.group)[f.group]
	require.NoError(f.t, found.Err)
	return found.NodeID
}

// spread is six partitions with one replica each, two on each broker.
func spread() [][]int32 {
	return slices.Repeat([][]int32{{safeBroker}, {slowBroker}, {doomedBroker}}, 2)
}

// flowing gives the feed input and a member that keeps up.
func (f feed) flowing() feed {
	f.produce(outageRate)
	f.consume(traffic.ConsumerOptions{})
	f.awaitCommits(times[int64](len(f.ends()), 1)...)
	return f
}

// gotThrough waits until a new client can read the feed's log ends and commits, and says when that was.
func (f feed) gotThrough() time.Time {
	f.t.Helper()
	labtest.Until(f.t, "an independent client to get through", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		admin, err := kadm.NewOptClient(kgo.SeedBrokers(f.Addr), kgo.RequestRetries(0))
		if err != nil {
			return err
		}
		defer admin.Close()
		ends, endsErr := admin.ListEndOffsets(ctx, f.Topic)
		commits, commitsErr := admin.FetchOffsets(ctx, f.group)
		return errors.Join(endsErr, ends.Error(), commitsErr, commits.Error())
	})
	return time.Now()
}

// patient is a whylag that has seen its subject healthy, and is then put through faults.
type patient struct {
	*watcher
	// checked is the first Report that assertNothingFalse has not looked at.
	checked     int
	descriptors descriptors
}

func admit(t *testing.T, flags ...string) *patient {
	t.Helper()
	p := &patient{watcher: watch(t, flags...)}
	p.until("all to be well", func(r *report.Report) bool {
		return r.Status == report.StatusOK && hasRates(r) && (r.Job == nil || jobIsLive(r))
	})
	p.descriptors = p.openDescriptors()
	return p
}

// in fails a subtest in place of its parent, and passes over the Reports so far.
func (p *patient) in(t *testing.T) *patient {
	parent := p.t
	p.t, p.next = t, len(p.all())
	t.Cleanup(func() { p.t = parent })
	return p
}

func partitionsAreLive(r *report.Report) bool {
	return len(r.Partitions) > 0 && !slices.ContainsFunc(r.Partitions, func(p report.Partition) bool { return p.State != report.PartitionLive })
}

func kafkaIsLive(r *report.Report) bool {
	return partitionsAreLive(r) && r.Sources.Kafka.State != report.SourceDown
}

func jobIsLive(r *report.Report) bool {
	return r.Sources.Flink.State == report.SourceOK && r.Job != nil && !r.Job.Stale && r.Job.State == "RUNNING" &&
		len(r.Job.Operators) > 0 && !slices.ContainsFunc(r.Job.Operators, func(op report.Operator) bool { return !op.Records.Known })
}

func hasProblem(words string) func(*report.Report) bool {
	return func(r *report.Report) bool {
		return slices.ContainsFunc(r.Problems, func(problem text.Text) bool { return strings.Contains(problem.String(), words) })
	}
}

// assertRecovers expects live figures within three refreshes of the time when another client got through.
func (p *patient) assertRecovers(through time.Time, refresh time.Duration, isLive func(*report.Report) bool) {
	p.t.Helper()
	r := p.until("live figures", func(r *report.Report) bool { return r.Time.After(through) && isLive(r) })
	p.t.Logf("live %s after an independent client got through", r.Time.Sub(through).Round(100*time.Millisecond))
	assert.LessOrEqual(p.t, r.Time.Sub(through), 3*refresh)
}

// truth is what a fault really does to the subject, and so may be shown besides healthy and unknown.
type truth struct {
	causes []report.Cause
	// pending are alerts whose condition holds for a while. No outage here lasts until one fires.
	pending []sample.AlertName
	// stalls says that producers or readers are held up, and then catch up in a burst.
	stalls bool
}

// assertNothingFalse looks at every Report since it was last called.
func (p *patient) assertNothingFalse(rate float64, truth truth) {
	p.t.Helper()
	reports := p.all()[p.checked:]
	p.checked += len(reports)
	causes := append([]report.Cause{report.CauseHealthy, report.CauseUnknown}, truth.causes...)
	var shown []report.Cause
	p.assertEvery(reports, func(r *report.Report) bool {
		shown = append(shown, r.Verdict.Cause)
		ok := assert.Contains(p.t, causes, r.Verdict.Cause) && assert.Subset(p.t, causes, r.Verdict.Also) &&
			assert.False(p.t, hasEvent(report.EventReset)(r) || hasEvent(report.EventTopic)(r), "a false event in %v", r.Events) &&
			assert.False(p.t, r.Status == report.StatusOK && !partitionsAreLive(r), "ok with partitions unread")
		for _, alert := range r.Alerts {
			ok = ok && assert.Equal(p.t, report.AlertPending, alert.State, alert.Name) &&
				assert.Contains(p.t, append([]sample.AlertName{sample.AlertNoSignal}, truth.pending...), alert.Name)
		}
		if truth.stalls {
			return ok
		}
		q := r.Questions
		return ok && assert.NotEqual(p.t, report.StatusCritical, r.Status) &&
			assert.NotContains(p.t, []report.Answer{q.Source.Answer, q.Sink.Answer, q.Skew.Answer, q.Resources.Answer}, report.AnswerRed) &&
			assert.Less(p.t, r.Rates.Input.Value, 1.5*rate, "input")
	})
	p.t.Logf("%d Reports showed %v", len(reports), slices.Compact(shown))
}

// descriptors counts a process's open files.
type descriptors struct{ sockets, others int }

func (p *patient) openDescriptors() (open descriptors) {
	if runtime.GOOS != "linux" {
		return open
	}
	dir := fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid)
	entries, err := os.ReadDir(dir)
	require.NoError(p.t, err)
	for _, entry := range entries {
		switch target, err := os.Readlink(path.Join(dir, entry.Name())); {
		case err != nil: // It was closed meanwhile.
		case strings.HasPrefix(target, "socket:"):
			open.sockets++
		default:
			open.others++
		}
	}
	return open
}

// assertNoLeak allows for connections that are opened only when needed: one for each of three lanes
// to each of three brokers, and six to Flink.
func (p *patient) assertNoLeak() {
	p.t.Helper()
	most, now := 3*3, p.openDescriptors()
	if slices.Contains(p.cmd.Args, "--flink") {
		most += 6
	}
	p.t.Logf("descriptors: %+v before, %+v after", p.descriptors, now)
	assert.LessOrEqual(p.t, now.sockets, most, "sockets")
	assert.Equal(p.t, p.descriptors.others, now.others, "other descriptors")
}

// discharge watches the aftermath, and expects all to end well.
func (p *patient) discharge(rate float64, truth truth) {
	p.t.Helper()
	p.during(aftermath)
	p.until("all to be well again", func(r *report.Report) bool { return r.Status == report.StatusOK && len(r.Problems)+len(r.Alerts) == 0 })
	p.assertNothingFalse(rate, truth)
	p.assertNoLeak()
}
