package route

import (
	"errors"
	"net"
	"syscall"

	"github.com/whylag/whylag/internal/advice"
)

// plainly says why a connection could not be made, and names no address.
func plainly(err error) advice.Error {
	if why, ok := errors.AsType[advice.Error](err); ok {
		return why
	}
	return advice.Plain(dialCause(err))
}

func dialCause(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name could not be looked up"
	}
	if timedOut(err) {
		return "timed out connecting"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return "could not connect"
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout()
}
