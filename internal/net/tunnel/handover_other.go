//go:build !unix

package tunnel

import (
	"errors"
	"net"
)

// supported is false where ssh has no control socket.
const supported = false

func handOver(*net.UnixConn) (net.Conn, error) { return nil, errors.ErrUnsupported }
