// Package service is what the lab's readers call over loopback: a database or a look-up service.
// Under a limit it serves its clients in turn, so that more clients get no more done. Under a
// latency each call waits by itself, so that they do.
package service

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Service takes each byte that it is sent as a call, and answers all but a zero with one byte.
type Service struct {
	port   int
	stop   context.CancelFunc
	served atomic.Int64

	mu           sync.Mutex
	gap, latency time.Duration
	freeAt       time.Time
}

// Start serves at most limit calls a second over all connections. Zero is no limit.
func Start(limit float64) (*Service, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	context.AfterFunc(running, func() { _ = listener.Close() })
	s := &Service{port: listener.Addr().(*net.TCPAddr).Port, stop: stop}
	s.SetLimit(limit)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(running, func() { _ = client.Close() })
			go s.serve(client)
		}
	}()
	return s, nil
}

// SetLimit changes the most calls a second. Zero is no limit.
func (s *Service) SetLimit(limit float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gap = 0
	if limit > 0 {
		s.gap = time.Duration(float64(time.Second) / limit)
	}
}

// SetLatency makes each call take that much longer, without holding up any other client.
func (s *Service) SetLatency(latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = latency
}

// Port is where it listens on 127.0.0.1.
func (s *Service) Port() int { return s.port }

// Served counts the calls served so far.
func (s *Service) Served() int64 { return s.served.Load() }

// Stop hangs up on every client. It may be called again.
func (s *Service) Stop() { s.stop() }

func (s *Service) serve(client net.Conn) {
	call := make([]byte, 1)
	for {
		if _, err := client.Read(call); err != nil {
			return
		}
		time.Sleep(time.Until(s.reserve()))
		s.served.Add(1)
		if call[0] == 0 {
			continue
		}
		if _, err := client.Write(call); err != nil {
			return
		}
	}
}

// reserve queues one call and returns when it will be done.
func (s *Service) reserve() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); s.freeAt.Before(now) {
		s.freeAt = now
	}
	s.freeAt = s.freeAt.Add(s.gap)
	return s.freeAt.Add(s.latency)
}
