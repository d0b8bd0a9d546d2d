package poller_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/whylag/whylag/flink"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/internal/session/poller"
	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// jobManager has no jobs.
type jobManager struct {
	clock func() time.Duration
	down  atomic.Bool
	polls atomic.Int64
}

func (j *jobManager) Dump(context.Context, string) sample.Sample { return sample.Sample{} }

func (j *jobManager) Poll(context.Context, []string) sample.Sample {
	list := &sample.JobList{At: j.clock()}
	if j.polls.Add(1); j.down.Load() {
		list.Failure = &sample.Failure{Kind: sample.FailureUnreachable}
	}
	return sample.Sample{JobList: list}
}

// run polls until stop is called.
func run(config poller.Config, focus sample.Focus) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	p, done := poller.New(config, focus), make(chan error, 1)
	go func() { done <- p.Run(ctx) }()
	return func() error { cancel(); return <-done }
}

func TestAFlinkThatIsDownIsPolledLessOftenUntilItIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, m := &jobManager{clock: poller.NewClock()}, monitor.New()
		j.down.Store(true)
		stop := run(poller.Config{Flink: j, Monitor: m, Clock: j.clock, Settings: sample.Settings{Interval: time.Second}}, sample.Focus{Fleet: true})
		time.Sleep(time.Minute + time.Second/2)
		assert.EqualValues(t, 17, j.polls.Swap(0), "at 0, 1, 3 and 7 s, and then every 4 s")
		assert.WithinDuration(t, time.Now(), m.Overview().Time, 2*time.Second, "ticks go on")

		j.down.Store(false)
		time.Sleep(10 * time.Second)
		assert.EqualValues(t, 8, j.polls.Load())
		assert.Equal(t, report.SourceOK, m.Overview().Sources.Flink.State)
		require.NoError(t, stop())
	})
}

// network counts the sockets that are open, and can spoil them all.
type network struct {
	open atomic.Int64
	// spoil, if set, takes the place of each read that has brought a reply.
	spoil atomic.Pointer[func(s *socket, buffer []byte) (int, error)]
}

type socket struct {
	net.Conn
	network *network
	closing sync.Once
	closed  chan struct{}
}

func (n *network) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, kind, address)
	if err != nil {
		return nil, err
	}
	n.open.Add(1)
	return &socket{Conn: conn, network: n, closed: make(chan struct{})}, nil
}

func (s *socket) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	if spoil := s.network.spoil.Load(); spoil != nil && err == nil {
		return (*spoil)(s, buffer)
	}
	return n, err
}

func (s *socket) Close() error {
	s.closing.Do(func() {
		s.network.open.Add(-1)
		close(s.closed)
	})
	return s.Conn.Close()
}

func TestOutagesLeakNoGoroutineAndNoSocket(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	brokers, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(6, "orders"))
	require.NoError(t, err)
	defer brokers.Close()
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(brokers.ListenAddrs()...))
	require.NoError(t, err)
	var commits kadm.Offsets
	commits.AddOffset("orders", 0, 0, -1)
	require.NoError(t, admin.CommitAllOffsets(t.Context(), "g", commits))
	admin.Close()
	jobManager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"jobs":[]}`) }))
	defer jobManager.Close()

	const timeout = 150 * time.Millisecond
	way, clock, m := &network{}, poller.NewClock(), monitor.New()
	kafkaReader, err := kafka.New(kafka.Config{Bootstrap: brokers.ListenAddrs(), Clock: clock, Timeout: timeout, Dial: way.dial})
	require.NoError(t, err)
	flinkReader, err := flink.New(httpapi.Config{URL: jobManager.URL, Clock: clock, Timeout: timeout, Dial: way.dial})
	require.NoError(t, err)
	stop := run(poller.Config{
		Kafka: kafkaReader, Flink: flinkReader, Monitor: m, Clock: clock, Settings: sample.Settings{Interval: 20 * time.Millisecond},
	}, sample.Focus{Watched: []sample.Subject{{Group: "g"}}})
	await := func(state report.SourceState, what string) {
		require.Eventually(t, func() bool {
			sources := m.Overview().Sources
			// Kafka reads partial until its next survey, but the figures do not wait for that.
			live := m.Report().Lag.Records.Known
			return live == (state == report.SourceOK) && (live || sources.Kafka.State == state) && sources.Flink.State == state
		}, 30*time.Second, 5*time.Millisecond, "%s after %s", state, what)
	}

	for name, spoil := range map[string]func(*socket, []byte) (int, error){
		"a reset": func(*socket, []byte) (int, error) { return 0, errors.New("reset") },
		"a web page": func(_ *socket, buffer []byte) (int, error) {
			return copy(buffer, "<html><body>502</body></html>\r\n"), nil
		},
		"silence": func(s *socket, _ []byte) (int, error) { <-s.closed; return 0, net.ErrClosed },
	} {
		await(report.SourceOK, "the outage before "+name)
		assert.LessOrEqual(t, way.open.Load(), int64(3*3+2), "one socket for each lane and broker, and Flink's")
		way.spoil.Store(&spoil)
		await(report.SourceDown, name)
		way.spoil.Store(nil)
	}
	await(report.SourceOK, "the last outage")

	require.NoError(t, stop())
	kafkaReader.Close()
	flinkReader.Close()
	assert.Eventually(t, func() bool { return way.open.Load() == 0 }, 10*time.Second, 5*time.Millisecond, "sockets are left open")
}
