package tunnel

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/whylag/whylag/internal/advice"
)

// The messages of OpenSSH's control socket, as its PROTOCOL.mux gives them.
const (
	muxVersion       = 4
	muxHello         = 0x00000001
	muxStdioForward  = 0x10000008
	muxSessionOpened = 0x80000006

	maxMessageBytes = 64 << 10
)

var (
	errBadAddress = advice.Plain("not a valid host name and port")
	errRefused    = advice.Plain("ssh refused the connection")
)

var hostName = regexp.MustCompile(`^[\w:][\w.:%-]*$`)

// longestHostName is checked apart, since a counted repeat takes 250 KB to compile at every start.
const longestHostName = 253

func send(control io.Writer, kind uint32, body []byte) error {
	message := binary.BigEndian.AppendUint32(nil, uint32(4+len(body)))
	_, err := control.Write(append(binary.BigEndian.AppendUint32(message, kind), body...))
	return err
}

// receive returns a message's kind. No reply has a body that we need.
func receive(control io.Reader) (kind uint32, err error) {
	var head [8]byte
	if _, err := io.ReadFull(control, head[:]); err != nil {
		return 0, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size < 4 || size > maxMessageBytes {
		return 0, errors.New("not ssh's control protocol")
	}
	_, err = io.CopyN(io.Discard, control, int64(size-4))
	return binary.BigEndian.Uint32(head[4:]), err
}

// within runs an exchange, and closes the connection if that fails or ctx ends first.
func within(ctx context.Context, control net.Conn, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = control.Close() })
	err := exchange()
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		_ = control.Close()
	}
	return err
}

func greet(ctx context.Context, socket string) (*net.UnixConn, error) {
	control, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	return control, within(ctx, control, func() error {
		if kind, err := receive(control); err != nil || kind != muxHello {
			return errors.Join(err, errors.New("no greeting from ssh"))
		}
		return send(control, muxHello, binary.BigEndian.AppendUint32(nil, muxVersion))
	})
}

// forward returns once the far end has connected.
func forward(ctx context.Context, socket, address string, heard *atomic.Int64) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 || len(host) > longestHostName || !hostName.MatchString(host) {
		return nil, errBadAddress
	}
	control, err := greet(ctx, socket)
	if err != nil {
		return nil, err
	}
	request := make([]byte, 8) // The request's id, and a reserved string.
	request = append(binary.BigEndian.AppendUint32(request, uint32(len(host))), host...)
	request = binary.BigEndian.AppendUint32(request, uint32(port))

	c := &conn{control: control, heard: heard}
	err = within(ctx, control, func() (err error) {
		if err = send(control, muxStdioForward, request); err != nil {
			return err
		}
		if c.out, err = handOver(control); err != nil {
			return err
		}
		if c.Conn, err = handOver(control); err != nil {
			return err
		}
		kind, err := receive(control)
		if err != nil {
			return err
		}
		heard.Store(time.Now().UnixNano())
		if kind != muxSessionOpened {
			return errRefused
		}
		return nil
	})
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// conn has a socket for each direction: ssh passes on the far end's close by closing its output,
// which we would not notice if its input were the same socket.
type conn struct {
	net.Conn // From ssh.
	out      net.Conn
	control  net.Conn // ssh keeps the channel for as long as this is open.
	heard    *atomic.Int64
}

func (c *conn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if n > 0 {
		c.heard.Store(time.Now().UnixNano())
	}
	return n, err
}

func (c *conn) Write(data []byte) (int, error) { return c.out.Write(data) }

func (c *conn) SetWriteDeadline(t time.Time) error { return c.out.SetWriteDeadline(t) }

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) Close() (err error) {
	for _, part := range []net.Conn{c.Conn, c.out, c.control} {
		if part != nil {
			err = errors.Join(err, part.Close())
		}
	}
	return err
}
