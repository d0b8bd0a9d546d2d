package wire

import (
	"time"

	"github.com/whylag/whylag/internal/debuglog"
)

// logEntry is a request under way, on its way to the debug log.
type logEntry struct {
	conn  *Conn
	name  string
	began time.Time
	// socket is nil until there is one. sent and received are its counts before the request.
	socket         *socket
	sent, received int64
	errors         replyErrors
}

func (c *Conn) beginLog(name string, open *socket) logEntry {
	e := logEntry{conn: c, name: name, began: time.Now(), socket: open}
	if open != nil {
		e.sent, e.received = open.sent.Load(), open.received.Load()
	}
	return e
}

func (e *logEntry) end(fault *Fault) {
	request := debuglog.Request{Source: "Kafka", Name: e.name, Address: e.conn.address, Took: time.Since(e.began)}
	if e.socket != nil {
		request.Sent, request.Received = e.socket.sent.Load()-e.sent, e.socket.received.Load()-e.received
	}
	if fault != nil {
		request.Failure = fault.Failure
	} else {
		request.Errors = e.errors.String()
	}
	e.conn.options.Log.Add(request)
}
