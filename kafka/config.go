package kafka

import (
	"cmp"
	"errors"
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
	return wire.Options{
		Timeout:  cmp.Or(c.Timeout, defaultTimeout),
		Clock:    clock,
		User:     c.SASL.User,
		Password: c.SASL.Password,
	}, nil
}
