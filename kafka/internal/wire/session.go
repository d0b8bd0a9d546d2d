package wire

import (
	"context"
	"net"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"
)

// responseHeaderBytes is the length and correlation id that open every response.
const responseHeaderBytes = 8

// setGlobals stops sarama's meters, which cost time and a goroutine that never ends, and bounds
// its decompression.
var setGlobals = sync.OnceFunc(func() {
	metrics.UseNilMetrics = true
	sarama.MaxDecompressedBatchSize = largestBatch
})

// session is one socket and the sarama.Broker that speaks over it. The socket is ours because
// sarama's calls take no context: closing it is the only way to end one early.
type session struct {
	socket *socket
	broker *sarama.Broker
}

// dial is the one place where sockets are made, and so where TLS and tunnels belong.
func dial(ctx context.Context, address string, options Options) (*session, error) {
	conn, err := options.Dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &session{socket: &socket{Conn: conn}, broker: sarama.NewBroker(address)}, nil
}

// handshake agrees on versions and logs in.
func (s *session) handshake(ctx context.Context, options Options) error {
	setGlobals()
	config := sarama.NewConfig()
	config.ClientID = "whylag"
	config.Version = sarama.MaxVersion
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = s.socket
	// The context's deadline must come first, or sarama would carry on with a spoilt connection.
	config.Net.ReadTimeout = 2 * options.Timeout
	config.Net.WriteTimeout = 2 * options.Timeout
	if options.User != "" {
		config.Net.SASL.Enable = true
		config.Net.SASL.Mechanism = sarama.SASLTypePlaintext
		config.Net.SASL.User = options.User
		config.Net.SASL.Password = options.Password
	}
	return s.run(ctx, func(broker *sarama.Broker) error {
		if err := broker.Open(config); err != nil {
			return err
		}
		_, err := broker.Connected() // Waits for Open, which works in the background.
		return err
	})
}

// run calls send, and closes the session to cut it short if the context ends.
func (s *session) run(ctx context.Context, send func(*sarama.Broker) error) error {
	closed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		s.close()
		close(closed)
	})
	err := send(s.broker)
	if !stop() {
		<-closed
		return ctx.Err()
	}
	return err
}

// greeted says whether the peer has sent at least one response, which a TLS alert is too short for.
func (s *session) greeted() bool { return s.socket.received.Load() > responseHeaderBytes }

func (s *session) close() {
	// The socket goes first, since the broker waits for its call in flight. Both report an error
	// only when already closed.
	_ = s.socket.Close()
	_ = s.broker.Close()
}

// socket is a connected socket that poses as sarama's dialer.
type socket struct {
	net.Conn
	received atomic.Int64 // Bytes.
}

func (s *socket) Dial(_, _ string) (net.Conn, error) { return s, nil }

func (s *socket) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	s.received.Add(int64(n))
	return n, err
}
