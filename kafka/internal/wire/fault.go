package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/IBM/sarama"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/model/sample"
)

// Stage is how far a failed request got. It tells a sick broker from one that dislikes a request.
type Stage int

// The stages of a request.
const (
	Connecting Stage = iota // The request was never sent.
	Waiting                 // It was sent, and no readable answer came.
	Refused                 // The broker is well, and lacks the call or said no to it.
)

// Fault is the failure of a whole request. Its words are always ours: an error's own text can
// repeat what the server said about a login, so it is never passed on.
type Fault struct {
	Stage   Stage
	Step    Step
	Failure *sample.Failure
}

// DetailNoAnswer is the Detail of every timeout on an open connection.
const DetailNoAnswer = "timed out waiting for an answer"

const detailUnsupported = "the broker does not support this request"

func (c *Conn) fault(stage Stage, kind sample.FailureKind, detail string) *Fault {
	return c.faultWithFix(stage, kind, advice.Plain(detail))
}

func (c *Conn) faultWithFix(stage Stage, kind sample.FailureKind, why advice.Error) *Fault {
	return &Fault{Stage: stage, Step: StepKafka, Failure: why.Failure(kind, c.address)}
}

// refusal is the Fault for an error code that covers a whole response.
func (c *Conn) refusal(code sarama.KError) *Fault {
	failure := codeFailure(code)
	failure.Address = c.address
	return &Fault{Stage: Refused, Step: StepKafka, Failure: failure}
}

// dialProblem lets a tunnel or proxy say for itself what went wrong.
func dialProblem(err error) advice.Error {
	if why, ok := errors.AsType[advice.Error](err); ok {
		return why
	}
	return advice.Plain(dialDetail(err))
}

func dialDetail(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "no such host"
		}
		return "the host name could not be looked up"
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return "timed out connecting"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error() // Such as "connection refused" and "no route to host".
	}
	return "could not connect"
}

func (c *Conn) transportFault(stage Stage, err error) *Fault {
	_, garbled := errors.AsType[sarama.PacketDecodingError](err)
	switch {
	case interrupted(err):
		return c.fault(stage, sample.FailureTimeout, DetailNoAnswer)
	case errors.Is(err, sarama.ErrDecompressedBatchTooLarge):
		return c.fault(Refused, sample.FailureOther, detailTooLarge)
	case misframed(err).Cause != "":
		return c.faultWithFix(stage, sample.FailureOther, misframed(err))
	case garbled, errors.Is(err, sarama.ErrInsufficientData), errors.Is(err, errNotKafka), errors.Is(err, errMalformed):
		return c.fault(stage, sample.FailureOther, errMalformed.Error())
	}
	return c.fault(stage, sample.FailureUnreachable, detailClosed)
}

// misframed explains a reply that was refused for its length, and is empty for any other error.
func misframed(err error) advice.Error {
	const http = 'H'<<24 | 'T'<<16 | 'T'<<8 | 'P'
	length, _ := errors.AsType[lengthError](err)
	if refusal, ok := errors.AsType[sarama.PacketDecodingError](err); ok {
		_, _ = fmt.Sscanf(refusal.Info, "message of length %d", &length) // Only its text has the length, if any.
	}
	switch {
	case length <= largestReply:
		return advice.Error{}
	case length == http:
		return advice.New("answered with HTTP, not as a Kafka broker", "check the port, and any proxy on the way")
	default:
		return advice.Plain("the answer is larger than 100 MB, or is not Kafka's")
	}
}

func interrupted(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}
