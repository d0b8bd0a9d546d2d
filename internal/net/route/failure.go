package route

import (
	"errors"
	"net"
	"syscall"
)

// failure is in our own words, and names no address.
type failure string

func (f failure) Error() string { return string(f) }

// Detail lets the readers pass the words on.
func (f failure) Detail() string { return string(f) }

type detailedError interface {
	error
	Detail() string
}

// plainly says why a connection could not be made.
func plainly(err error) string {
	if detailed, ok := errors.AsType[detailedError](err); ok {
		return detailed.Detail()
	}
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
