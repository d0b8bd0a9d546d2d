package wire

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"

	"github.com/whylag/whylag/internal/advice"
)

// setGlobals stops sarama's meters, which cost time and a goroutine that never ends, and bounds
// its decompression.
var setGlobals = sync.OnceFunc(func() {
	metrics.UseNilMetrics = true
	sarama.MaxDecompressedBatchSize = largestBatch
})

// session is one socket and the sarama.Broker that speaks over it. The socket is ours because
// sarama's calls take no context: closing it is the only way to end one early.
type session struct {
	address string
	raw     net.Conn // Beneath any TLS.
	socket  *socket
	broker  *sarama.Broker

	versions    versions
	rawRequests uint16    // Counts the requests made outside sarama, for their correlation ids.
	served      bool      // It has answered a request.
	loggingIn   bool      // Credentials have been sent, and not yet accepted.
	renewAt     time.Time // Zero if the login lasts.
	// mechanismRefused says that the port does not take this kind of login.
	mechanismRefused bool
	// replyErrors are those in the reply to the last request.
	replyErrors replyErrors
}

// start agrees on versions and logs in.
func (s *session) start(ctx context.Context, options Options) error {
	var failure error
	err := s.run(ctx, func(*session) error {
		s.versions, failure = greet(s.socket)
		if failure == nil && options.Login != nil {
			failure = s.signIn(ctx, options.Login)
		}
		return failure
	})
	if _, plain := errors.AsType[advice.Error](failure); plain {
		return failure // It is more specific than the timeout.
	} else if err != nil {
		return err
	}
	setGlobals()
	config := sarama.NewConfig()
	config.ClientID = clientID
	config.Version = sarama.MaxVersion
	config.ApiVersionsRequest = false
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = s.socket
	// The context's deadline must come first, or sarama would carry on with a spoilt connection.
	config.Net.ReadTimeout = 2 * options.Timeout
	config.Net.WriteTimeout = 2 * options.Timeout
	return s.run(ctx, func(*session) error {
		if err := s.broker.Open(config); err != nil {
			return err
		}
		_, err := s.broker.Connected() // Waits for Open, which works in the background.
		return err
	})
}

// run calls send, and closes the session to cut it short if the context ends.
func (s *session) run(ctx context.Context, send func(*session) error) error {
	closed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		s.close()
		close(closed)
	})
	err := send(s)
	if !stop() {
		<-closed
		return ctx.Err()
	}
	return err
}

// clearDeadline comes before a request outside sarama, which leaves its last deadline in place.
func (s *session) clearDeadline() error { return s.socket.SetDeadline(time.Time{}) }

func (s *session) close() {
	// The socket goes first, since the broker waits for its call in flight. Both report an error
	// only when already closed.
	_ = s.raw.Close()
	_ = s.broker.Close()
}

// socket is a connected socket that poses as sarama's dialer.
type socket struct {
	net.Conn
	received atomic.Int64  // Bytes.
	first    atomic.Uint32 // The first of them.
	sent     atomic.Int64
}

func (s *socket) Dial(_, _ string) (net.Conn, error) { return s, nil }

func (s *socket) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	if s.received.Add(int64(n)) == int64(n) && n > 0 {
		s.first.Store(uint32(buffer[0]))
	}
	return n, err
}

func (s *socket) Write(buffer []byte) (int, error) {
	n, err := s.Conn.Write(buffer)
	s.sent.Add(int64(n))
	return n, err
}

// greeted says whether the peer has sent at least one response, which a TLS alert is too short for.
func (s *socket) greeted() bool { return s.received.Load() > responseHeaderBytes }

// beganWithTLSAlert recognises what a TLS port answers to plain text. As the start of a Kafka
// response, that byte would announce 350 MB.
func (s *socket) beganWithTLSAlert() bool { return s.first.Load() == 0x15 }
