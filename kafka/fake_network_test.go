package kafka_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// gate stands in front of a fake broker. It records the reader's requests, and can hold back the
// answers to them. Other clients pass untouched.
type gate struct {
	net.Listener
	broker int32
	record func(request)

	mu     sync.Mutex
	frozen chan struct{} // Closed on thawing.
	delay  time.Duration
	conns  []net.Conn // The reader's.
}

// freeze makes the broker accept connections and requests, and answer none.
func (g *gate) freeze() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.frozen = make(chan struct{})
}

func (g *gate) thaw() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.frozen != nil {
		close(g.frozen)
		g.frozen = nil
	}
}

func (g *gate) slowBy(delay time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.delay = delay
}

// hangUp closes the reader's connections, as a broker does with idle ones.
func (g *gate) hangUp() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, conn := range g.conns {
		_ = conn.Close()
	}
}

func (g *gate) Accept() (net.Conn, error) {
	conn, err := g.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &gatedConn{Conn: conn, gate: g}, nil
}

type gatedConn struct {
	net.Conn
	gate     *gate
	unread   bytes.Buffer
	isReader bool // Guarded by the gate's lock.
}

func (c *gatedConn) Read(buffer []byte) (int, error) {
	if c.unread.Len() == 0 {
		if err := c.readRequest(); err != nil {
			return 0, err
		}
	}
	return c.unread.Read(buffer)
}

// readRequest reads a frame: length (4 bytes), key (2), version (2), correlation id (4), client id.
func (c *gatedConn) readRequest() error {
	if _, err := io.CopyN(&c.unread, c.Conn, 4); err != nil {
		return err
	}
	if _, err := io.CopyN(&c.unread, c.Conn, int64(binary.BigEndian.Uint32(c.unread.Bytes()))); err != nil {
		return err
	}
	frame := c.unread.Bytes()
	if !bytes.HasPrefix(frame[12:], []byte("\x00\x06whylag")) {
		return nil
	}
	c.gate.record(request{key: kmsg.Key(binary.BigEndian.Uint16(frame[4:])), broker: c.gate.broker})
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	if !c.isReader {
		c.isReader = true
		c.gate.conns = append(c.gate.conns, c.Conn)
	}
	return nil
}

func (c *gatedConn) Write(buffer []byte) (int, error) {
	c.gate.mu.Lock()
	isReader, frozen, delay := c.isReader, c.gate.frozen, c.gate.delay
	c.gate.mu.Unlock()
	if isReader {
		if frozen != nil {
			<-frozen
		}
		time.Sleep(delay)
	}
	return c.Conn.Write(buffer)
}
