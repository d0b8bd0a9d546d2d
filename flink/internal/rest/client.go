// Package rest makes GET requests to a JobManager, with bounds on time, size and concurrency. A
// call that fails gives a model.Failure in plain words, which quotes nothing that was sent or
// received, since that may hold a password or a stack trace.
package rest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/whylag/whylag/model"
)

const (
	// maxConcurrent is the most requests under way at once. Flink serves REST with four threads.
	maxConcurrent = 6
	// maxReplyBytes holds the metric ids of a source with some 5,000 subtasks.
	maxReplyBytes = 32 << 20
	maxErrorBytes = 64 << 10
	maxRedirects  = 5
)

var errRedirectLoop = errors.New("too many redirects")

// Client calls one JobManager. It is safe for concurrent use.
type Client struct {
	endpoint Endpoint
	address  string
	timeout  time.Duration
	http     *http.Client
	slots    chan struct{}
}

// NewClient returns a Client that gives each call the timeout, not counting its wait for a turn.
func NewClient(endpoint Endpoint, timeout time.Duration) *Client {
	client := &Client{
		endpoint: endpoint,
		address:  addressOf(&url.URL{Scheme: endpoint.scheme, Host: endpoint.host}),
		timeout:  timeout,
		slots:    make(chan struct{}, maxConcurrent),
	}
	client.http = &http.Client{
		CheckRedirect: client.checkRedirect,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment,
			// Dialling gives up first, which tells an unreachable host from a silent server.
			DialContext:            (&net.Dialer{Timeout: timeout - timeout/10}).DialContext,
			TLSHandshakeTimeout:    timeout,
			MaxIdleConnsPerHost:    maxConcurrent,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: maxErrorBytes,
		},
	}
	return client
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Get decodes the JSON at a percent-encoded path, which may have a query, into the struct or slice
// that reply points to. After a failure the reply may be partly filled.
func (c *Client) Get(ctx context.Context, path string, reply any) *model.Failure {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return transportFailure(ctx.Err(), c.address)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint.base()+path, nil)
	if err != nil {
		return newFailure(model.FailureOther, c.address, "the URL is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "whylag")
	if user := c.endpoint.user; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return transportFailure(err, c.failedAddress(err))
	}
	defer func() { _ = response.Body.Close() }()
	return decode(response, reply)
}

// NotFlink is the failure for a reply that is JSON, but lacks what Flink always sends.
func (c *Client) NotFlink() *model.Failure {
	return newFailure(model.FailureOther, c.address, detailNotFlink)
}

func decode(response *http.Response, reply any) *model.Failure {
	address := addressOf(response.Request.URL)
	if response.StatusCode != http.StatusOK {
		// The status says enough if the body breaks off.
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return statusFailure(response.StatusCode, body, address)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return transportFailure(err, address)
	case len(body) > maxReplyBytes:
		return newFailure(model.FailureOther, address, "the reply is larger than 32 MB")
	case json.Unmarshal(body, reply) != nil:
		return newFailure(model.FailureOther, address, detailNotFlink)
	}
	return nil
}

// failedAddress is the address that a call had reached, after any redirects.
func (c *Client) failedAddress(err error) string {
	if call, ok := errors.AsType[*url.Error](err); ok {
		if target, err := url.Parse(call.URL); err == nil && target.Host != "" {
			return addressOf(target)
		}
	}
	return c.address
}

// checkRedirect is stricter than net/http, which trusts subdomains and other ports.
func (c *Client) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return errRedirectLoop
	}
	next.Header.Del("Referer")
	if !c.endpoint.mayAuthenticate(next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}
