package e2e

import (
	"bytes"
	endian "encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
)

// A front is a proxy between one whylag and real servers. It notes each request, and can answer in
// their place. No other client notices, so whatever it does, the truth stays as it was.

// garble is what a front does in place of passing a reply on.
type garble int

const (
	passOn    garble = iota
	hangUp           // Closes each connection at its first request.
	errorPage        // An HTML page with status 502.
	loginPage        // An HTML page with status 200.
	hugeReply        // Announces a gigabyte.
	endless          // Begins a reply of a size that is allowed, and goes on slowly for ever.
)

const proxyPage = "<html><head><title>502 Bad Gateway</title></head><body>upstream is away</body></html>"

// front is what the two kinds share.
type front[Request any] struct {
	mu       sync.Mutex
	garble   garble
	requests []Request
}

func (f *front[Request]) set(g garble) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.garble = g
}

func (f *front[Request]) note(request Request) garble {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, request)
	return f.garble
}

func (f *front[Request]) seen() []Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.requests)
}

// trickle writes until the reader has gone.
func trickle(to io.Writer) {
	for ; ; time.Sleep(50 * time.Millisecond) {
		if _, err := to.Write(bytes.Repeat([]byte(" "), 8<<10)); err != nil {
			return
		}
	}
}

// kafkaFront has a port for each broker. Its requests are whole frames, less their length.
type kafkaFront struct {
	front[[]byte]
	// flags send whylag through it.
	flags []string
}

func newKafkaFront(t *testing.T, kafka *broker.Cluster) *kafkaFront {
	t.Helper()
	metadata, err := kafka.Admin.BrokerMetadata(t.Context())
	require.NoError(t, err)
	f := &kafkaFront{}
	for _, b := range metadata.Brokers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		address := (&net.TCPAddr{IP: net.ParseIP(b.Host), Port: int(b.Port)}).String()
		f.flags = append(f.flags, "--address-map", address+"="+listener.Addr().String())
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go f.serve(client, address)
			}
		}()
	}
	return f
}

// serve ends when either side hangs up.
func (f *kafkaFront) serve(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	for {
		var length uint32
		if endian.Read(client, endian.BigEndian, &length) != nil {
			return
		}
		request := make([]byte, length)
		if _, err := io.ReadFull(client, request); err != nil {
			return
		}
		replyHeader := func(size uint32) []byte { return append(endian.BigEndian.AppendUint32(nil, size), request[4:8]...) }
		switch f.note(request) {
		case passOn:
			if _, err := server.Write(append(endian.BigEndian.AppendUint32(nil, length), request...)); err == nil {
				continue
			}
		case errorPage, loginPage:
			_, _ = io.WriteString(client, "HTTP/1.1 502 Bad Gateway\r\nContent-Type: text/html\r\n\r\n"+proxyPage)
		case hugeReply:
			_, _ = client.Write(replyHeader(1 << 30))
			trickle(client)
		case endless:
			_, _ = client.Write(append(replyHeader(50<<20), 0))
			trickle(client)
		case hangUp:
		}
		return
	}
}

// flinkFront's requests are a method, a space and a path.
type flinkFront struct {
	front[string]
	url string
}

func newFlinkFront(t *testing.T, flinkURL string) *flinkFront {
	t.Helper()
	target, err := url.Parse(flinkURL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	f := &flinkFront{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch f.note(r.Method + " " + r.URL.RequestURI()) {
		case passOn:
			proxy.ServeHTTP(w, r)
		case hangUp:
			panic(http.ErrAbortHandler)
		case errorPage:
			http.Error(w, proxyPage, http.StatusBadGateway)
		case loginPage:
			_, _ = io.WriteString(w, strings.ReplaceAll(proxyPage, "502 Bad Gateway", "Sign in"))
		case hugeReply:
			w.Header().Set("Content-Length", "1000000000")
			trickle(w)
		case endless:
			_, _ = io.WriteString(w, `{"jobs":[`)
			trickle(w)
		}
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}
