package wire

import (
	"context"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// reply is a response with the time that it came, and the time that it took once connected.
type reply[Response any] struct {
	body     Response
	at, took time.Duration
	// offered is the broker's highest version of the request.
	offered int16
}

// timed makes one request, at the best version that the broker has.
func timed[Response any](ctx context.Context, c *Conn, wanted api, send func(*session, int16) (Response, error)) (reply[Response], *Fault) {
	var answer reply[Response]
	fault := c.do(ctx, wanted.key, func(s *session) error {
		version, err := s.versions.choose(wanted)
		if err != nil {
			return err
		}
		sent := c.options.Clock()
		began := time.Now()
		answer.body, err = send(s, version)
		answer.at = c.options.Clock()
		answer.offered = s.versions[wanted.key]
		answer.took = answer.at - sent
		if err == nil && time.Since(began) > c.options.Timeout {
			// The process was suspended, and the reply lay in the socket: it is not true for now.
			return context.DeadlineExceeded
		}
		if err == nil {
			c.options.Memory.timed(c.address, answer.took)
			addDecoded(&s.replyErrors, answer.body)
		}
		return err
	})
	return answer, fault
}

// exchange makes a request by a method of sarama.Broker. version points into the request.
func exchange[Request, Response any](
	ctx context.Context, c *Conn, wanted api, method func(*sarama.Broker, Request) (Response, error), request Request, version *int16,
) (reply[Response], *Fault) {
	return timed(ctx, c, wanted, func(s *session, chosen int16) (Response, error) {
		*version = chosen
		return method(s.broker, request)
	})
}

// exchangeRaw makes a request outside sarama, whose decoders are unexported and can be reached only
// through a Broker's own calls. read is handed the reply's body, in a buffer that is used again.
func exchangeRaw[Response any](ctx context.Context, c *Conn, wanted api, request kmsg.Request, read func(*decoder) Response) (reply[Response], *Fault) {
	return timed(ctx, c, wanted, func(s *session, version int16) (body Response, err error) {
		if err := s.clearDeadline(); err != nil {
			return body, err
		}
		buffer := c.options.Memory.borrowBuffer()
		defer c.options.Memory.returnBuffer(buffer)
		request.SetVersion(version)
		s.rawRequests++
		*buffer, err = roundTrip(s.socket, request, firstCorrelation+int32(s.rawRequests), largestReply, *buffer)
		if err != nil {
			return body, err
		}
		d := decoder{unread: *buffer, version: version, flexible: request.IsFlexible()}
		d.endStruct() // Of the header.
		body = read(&d)
		s.replyErrors = d.errors
		return body, d.err()
	})
}

// exchangeKmsg makes a request that sarama lacks, and has kmsg decode the reply into response.
func exchangeKmsg[Response kmsg.Response](ctx context.Context, c *Conn, wanted api, request kmsg.Request, response Response) (reply[Response], *Fault) {
	return exchangeRaw(ctx, c, wanted, request, func(d *decoder) Response {
		response.SetVersion(d.version)
		if response.ReadFrom(d.unread) != nil {
			d.fail()
		}
		return response
	})
}
