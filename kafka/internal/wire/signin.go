package wire

import (
	"context"
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/kafka/internal/login"
)

// The login is made here, on the bare socket, because sarama's cannot be cancelled while it waits for
// a token or a KDC, asks the KDC anew for each connection, and hides which mechanisms a broker offers.

const largestLoginReply = 1 << 20

var errRefused = errors.New("the login was refused")

// call makes a request of the greeting or the login. Its version must be one with the old, fixed headers.
func call(conn net.Conn, request kmsg.Request, response kmsg.Response) error {
	body, err := roundTrip(conn, request, firstCorrelation, largestLoginReply, nil)
	if err != nil {
		return err
	}
	response.SetVersion(request.GetVersion())
	if response.ReadFrom(body) != nil {
		return errNotKafka
	}
	return nil
}

var mechanismName = regexp.MustCompile(`^[A-Z0-9_-]{1,20}$`) // RFC 4422.

// propose names a mechanism, and returns the broker's verdict and those that it offers.
func propose(conn net.Conn, mechanism string) (verdict sarama.KError, offered string, err error) {
	var reply kmsg.SASLHandshakeResponse
	err = call(conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism}, &reply)
	names := slices.DeleteFunc(reply.SupportedMechanisms, func(name string) bool { return !mechanismName.MatchString(name) })
	slices.Sort(names)
	return sarama.KError(reply.ErrorCode), strings.Join(names[:min(len(names), 8)], " or "), err
}

// signIn logs in, or renews the login of an open connection.
func (s *session) signIn(ctx context.Context, as login.Login) error {
	if err := s.clearDeadline(); err != nil {
		return err
	}
	verdict, offered, err := propose(s.socket, as.Name())
	s.mechanismRefused = verdict != sarama.ErrNoError
	switch {
	case err != nil:
		return err
	case verdict == sarama.ErrUnsupportedSASLMechanism && offered != "":
		return advice.New(as.Name()+" is not enabled on this port", "set sasl.mechanism to "+offered+", or use another port")
	case verdict == sarama.ErrUnsupportedSASLMechanism:
		return advice.New(as.Name()+" is not enabled on this port", "check sasl.mechanism and the port")
	case verdict != sarama.ErrNoError:
		return advice.New("this port does not use SASL", "take SASL out of security.protocol, or use the SASL port")
	}

	conversation, message, err := as.Authenticate(ctx, s.address)
	if why, ok := errors.AsType[advice.Error](err); ok {
		return why
	} else if err != nil {
		return advice.Plain(err.Error())
	}
	s.loggingIn = true
	began := time.Now().Round(0)                                 // By the wall clock, which goes on while a laptop sleeps.
	version := min(max(s.versions[kmsg.SASLAuthenticate], 0), 1) // Version 1, of Kafka 2.2, tells how long a login lasts.
	var reply kmsg.SASLAuthenticateResponse
	for done := false; !done || len(message) > 0; {
		if err := call(s.socket, &kmsg.SASLAuthenticateRequest{Version: version, SASLAuthBytes: message}, &reply); err != nil {
			return err
		}
		if reply.ErrorCode != 0 {
			return errRefused
		}
		if done {
			break
		}
		// A token is refused by a further challenge, not by an error code.
		if done, message, err = conversation.Challenge(reply.SASLAuthBytes); err != nil {
			return errRefused
		}
	}
	s.loggingIn = false
	s.renewAt = time.Time{}
	if millis := min(reply.SessionLifetimeMillis, (24 * time.Hour).Milliseconds()); millis > 0 {
		s.renewAt = began.Add(time.Duration(millis) * time.Millisecond * 85 / 100)
	}
	return nil
}

// loginIsDue says that the broker will soon close the connection unless the login is renewed.
func (s *session) loginIsDue() bool { return !s.renewAt.IsZero() && time.Now().After(s.renewAt) }
