package broker

import (
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// relay stands between one broker and all of its clients, and can hold the replies back.
type relay struct {
	listener net.Listener
	broker   string
	delay    atomic.Int64 // Nanoseconds.
}

func startRelay(broker string) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener, broker: broker}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r, nil
}

// serve ends when either side hangs up, which the client then sees for itself.
func (r *relay) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	broker, err := net.Dial("tcp", r.broker)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(broker, client)
		_ = broker.Close()
	}()
	for chunk := range r.replies(broker) {
		time.Sleep(time.Until(chunk.due))
		if _, err := client.Write(chunk.bytes); err != nil {
			_ = broker.Close() // Ends the replies.
		}
	}
}

type delayedChunk struct {
	bytes []byte
	due   time.Time
}

// replies reads ahead, so that the delay is a latency and does not add up over chunks.
func (r *relay) replies(broker net.Conn) <-chan delayedChunk {
	chunks := make(chan delayedChunk, 256)
	go func() {
		defer close(chunks)
		buffer := make([]byte, 32<<10)
		for {
			n, err := broker.Read(buffer)
			if err != nil {
				return
			}
			chunks <- delayedChunk{append([]byte(nil), buffer[:n]...), time.Now().Add(time.Duration(r.delay.Load()))}
		}
	}()
	return chunks
}

// DelayReplies makes every reply of the broker named by Options.Relayed come that much later.
func (c *Cluster) DelayReplies(delay time.Duration) error {
	if c.relay == nil {
		return errors.New("no broker is relayed")
	}
	c.relay.delay.Store(int64(delay))
	return nil
}
