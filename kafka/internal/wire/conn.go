// Package wire holds every request that whylag sends to a broker, all of them reads, and turns
// the replies into model values. It is the only package that knows sarama.
//
// Each request goes at the highest version that both sides have, so no version is ever configured.
// Metadata, OffsetFetch and ListOffsets, whose replies grow with the partitions, are decoded here, and
// each of those decoders says what the libraries would cost. Other requests are left to sarama, on
// the same socket, except for the greeting and the login, which use kmsg.
package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/internal/debuglog"
	"github.com/whylag/whylag/kafka/internal/login"
	"github.com/whylag/whylag/model/sample"
)

// Options are the settings that all connections share.
type Options struct {
	// Timeout bounds one request, together with the connecting that it needs.
	Timeout time.Duration
	// Clock stamps replies.
	Clock func() time.Duration
	// Dial makes the sockets.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// TLS and Login are nil where there is none.
	TLS    *tls.Config
	Login  login.Login
	Memory *Memory
	// Log may be nil.
	Log *debuglog.Log
}

// Conn is a connection to one address. It connects on first use, and again after any failure.
// Concurrent requests take turns.
type Conn struct {
	address string
	options Options

	isOpen    atomic.Bool
	lastReply atomic.Pointer[time.Time]

	turn      chan struct{} // Guards the fields below. Unlike a mutex, it can be waited for with a deadline.
	session   *session
	handshake Handshake
}

// NewConn returns a Conn without contacting the address.
func NewConn(address string, options Options) *Conn {
	return &Conn{address: address, options: options, turn: make(chan struct{}, 1)}
}

// IsOpen says whether the next request can go out without connecting first.
func (c *Conn) IsOpen() bool { return c.isOpen.Load() }

// LastReply is when the address last answered, or the zero time.
func (c *Conn) LastReply() time.Time {
	if at := c.lastReply.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

// Fastest is the least time in which the address has answered on any connection, or 0 if it has not yet.
func (c *Conn) Fastest() time.Duration { return c.options.Memory.fastestReply(c.address) }

// Close waits for the request in flight, so cancel that first.
func (c *Conn) Close() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.disconnect()
}

func (c *Conn) disconnect() {
	if c.session != nil {
		c.session.close()
		c.session = nil
		c.isOpen.Store(false)
	}
}

// Connect opens the connection ahead of the first request, unless it is open.
func (c *Conn) Connect(ctx context.Context) *Fault { return c.do(ctx, kmsg.ApiVersions, nil) }

// do connects if need be, and calls send unless it is nil. key is the request that send makes.
func (c *Conn) do(ctx context.Context, key kmsg.Key, send func(*session) error) *Fault {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return c.fault(Connecting, sample.FailureTimeout, DetailNoAnswer)
	}

	reused := c.session != nil
	fault := c.attempt(ctx, key, send)
	if reused && fault != nil && fault.Failure.Kind == sample.FailureUnreachable {
		// Brokers and load balancers close idle connections, and a read is safe to repeat.
		return c.attempt(ctx, key, send)
	}
	return fault
}

func (c *Conn) attempt(ctx context.Context, key kmsg.Key, send func(*session) error) *Fault {
	if s := c.session; s != nil && s.loginIsDue() {
		c.renewLogin(ctx)
	}
	if c.session == nil {
		if fault := c.connect(ctx); fault != nil {
			return fault
		}
	}
	if send == nil {
		return nil
	}
	s := c.session // A request that fails disconnects.
	s.replyErrors = nil
	logged := c.beginLog(key.Name(), s.socket)
	fault := c.request(ctx, send)
	logged.errors = s.replyErrors
	logged.end(fault)
	return fault
}

// renewLogin disconnects if it fails: a fresh login will work, or say why not.
func (c *Conn) renewLogin(ctx context.Context) {
	logged := c.beginLog(kmsg.SASLAuthenticate.Name(), c.session.socket)
	var fault *Fault
	if c.session.run(ctx, func(s *session) error { return s.signIn(ctx, c.options.Login) }) != nil {
		fault = c.fault(Connecting, sample.FailureOther, "the login was not renewed")
		c.disconnect()
	}
	logged.end(fault)
}

func (c *Conn) request(ctx context.Context, send func(*session) error) *Fault {
	err := c.session.run(ctx, send)
	if err == nil {
		c.lastReply.Store(new(time.Now()))
		if !c.session.served {
			c.session.served = true
			c.options.Memory.answered(c.address)
		}
		return nil
	}
	if _, unencodable := errors.AsType[sarama.PacketEncodingError](err); unencodable || errors.Is(err, errUnsupported) {
		// Nothing was sent, so the connection is still good.
		return c.fault(Refused, sample.FailureUnsupported, detailUnsupported)
	}
	// The remainder of the reply may still come.
	c.disconnect()
	fault := c.transportFault(Waiting, err)
	if fault.Failure.Kind == sample.FailureUnreachable && c.options.Login == nil && !c.options.Memory.hasAnswered(c.address) {
		return cmp.Or(c.missingLogin(ctx), fault)
	}
	return fault
}
