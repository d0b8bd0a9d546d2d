package kafka

import (
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"github.com/whylag/whylag/kafka/internal/wire"
)

const defaultTimeout = 4 * time.Second

// Config says how to reach a cluster. Only Bootstrap is required.
type Config struct {
	// Bootstrap holds addresses as host:port, or as comma-separated lists of them. A missing port
	// means 9092.
	Bootstrap []string
	// Clock gives the elapsed time for every At, and paces the readings that are made rarely. It
	// is called from many goroutines. The default is the time since New.
	Clock func() time.Duration
	// Timeout is the deadline of each request, connecting included. The default is 4 s.
	Timeout time.Duration
	// Dial, if set, makes every connection, as a tunnel or proxy would. It gets the address as it was
	// given or advertised, unresolved, and TLS still checks that name. It must end when ctx does.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// SASL is the login. The zero value means none.
	SASL SASL
}

// SASL is a login by SASL/PLAIN. No error or Failure repeats any of it.
type SASL struct {
	User     string
	Password string
}

func (c Config) options() (wire.Options, error) {
	if c.Timeout < 0 {
		return wire.Options{}, errors.New("the Kafka timeout is negative: give a duration such as 4s")
	}
	if (c.SASL.User == "") != (c.SASL.Password == "") {
		return wire.Options{}, errors.New("a SASL login needs both a user and a password")
	}
	clock := c.Clock
	if clock == nil {
		start := time.Now()
		clock = func() time.Duration { return time.Since(start) }
	}
	dial := c.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	return wire.Options{
		Dial:     dial,
		Timeout:  cmp.Or(c.Timeout, defaultTimeout),
		Clock:    clock,
		User:     c.SASL.User,
		Password: c.SASL.Password,
	}, nil
}
