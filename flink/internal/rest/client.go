// Package rest makes GET requests to a JobManager, with bounds on time, size and concurrency. A
// call that fails gives a model.Failure in plain words, which quotes nothing that was sent or
// received, since that may hold a password or a stack trace.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/whylag/whylag/model/sample"
)

const (
	// maxConcurrent is the most requests under way at once. Flink serves REST with four threads.
	maxConcurrent = 6
	// maxReplyBytes holds the metric ids of a source with some 5,000 subtasks. It counts after
	// any decompression.
	maxReplyBytes = 32 << 20
	// maxReplyValues keeps a reply of tiny values from becoming gigabytes of structs.
	maxReplyValues = 1_000_000
	maxErrorBytes  = 64 << 10
	maxRedirects   = 5
)

var errRedirectLoop = errors.New("too many redirects")

// Client calls one JobManager. It is safe for concurrent use.
type Client struct {
	endpoint  Endpoint
	address   string
	timeout   time.Duration
	transport *transport
	http      *http.Client
	slots     chan struct{}
	clock     func() time.Duration
	refusals  *refusals
}

// NewClient contacts nobody.
func NewClient(endpoint Endpoint, options Options) *Client {
	if options.Clock == nil {
		start := time.Now()
		options.Clock = func() time.Duration { return time.Since(start) }
	}
	transport := newTransport(endpoint, options)
	return &Client{
		endpoint:  endpoint,
		address:   endpoint.address(),
		timeout:   options.Timeout,
		transport: transport,
		http:      &http.Client{CheckRedirect: checkRedirect, Transport: transport},
		slots:     make(chan struct{}, maxConcurrent),
		clock:     options.Clock,
		refusals:  &refusals{clock: options.Clock, byPath: map[string]refusal{}},
	}
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.transport.closeIdle() }

// Get decodes the JSON at a percent-encoded path, which may have a query, into the struct or slice
// that reply points to. After a failure the reply may be partly filled.
func (c *Client) Get(ctx context.Context, path string, reply any) *sample.Failure {
	_, failure := c.GetTimed(ctx, path, reply)
	return failure
}

// GetTimed is Get that also says how long the server took to begin its reply, or was waited for in
// vain. That leaves out the wait for a turn, and the time that a long reply needs on a slow link.
func (c *Client) GetTimed(ctx context.Context, path string, reply any) (time.Duration, *sample.Failure) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return 0, transportFailure(ctx.Err(), c.address)
	}
	if failure := c.refusals.standing(path); failure != nil {
		return 0, failure
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.endpoint.base()+path, nil)
	if err != nil {
		return 0, newFailure(sample.FailureOther, c.address, "the URL is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "whylag")
	sent := c.clock()
	response, err := c.http.Do(request)
	took := c.clock() - sent
	if err != nil {
		return took, transportFailure(err, c.failedAddress(err))
	}
	defer func() { _ = response.Body.Close() }()
	failure := c.read(ctx, response, reply)
	c.refusals.learn(path, response, failure)
	return took, failure
}

// read takes the context that holds the call's deadline.
func (c *Client) read(ctx context.Context, response *http.Response, reply any) *sample.Failure {
	failure := decode(response, reply)
	if deadline, _ := ctx.Deadline(); failure == nil && time.Since(deadline) > c.timeout/4 {
		// The process was suspended, and the reply lay in the socket: it is not true for now.
		return transportFailure(context.DeadlineExceeded, c.address)
	}
	if failure == nil {
		return nil
	}
	if failure.Kind == sample.FailureForbidden || failure.Detail == detailLoginPage {
		c.transport.refused.Store(true)
	}
	if failure.Kind == sample.FailureForbidden && !c.endpoint.mayAuthenticate(response.Request.URL) {
		failure.Detail = "a redirect leads here, and credentials do not follow it: give this address if you trust it"
	}
	return failure
}

// NotFlink is the failure for a reply that is JSON, but lacks what Flink always sends.
func (c *Client) NotFlink() *sample.Failure { return c.Refusal(detailNotFlink) }

// Refusal is the failure for a reply that was read, and cannot be used.
func (c *Client) Refusal(detail string) *sample.Failure {
	return newFailure(sample.FailureOther, c.address, detail)
}

func decode(response *http.Response, reply any) *sample.Failure {
	address := addressOf(response.Request.URL)
	other := func(detail string) *sample.Failure { return newFailure(sample.FailureOther, address, detail) }
	if response.StatusCode != http.StatusOK {
		// The status says enough if the body breaks off.
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return statusFailure(response.StatusCode, body, address)
	}
	if response.ContentLength > maxReplyBytes {
		return other(detailTooLarge)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	isPage := bytes.HasPrefix(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("<"))
	switch redirected := response.Request.Response != nil; {
	case isPage && redirected:
		return other(detailLoginPage)
	case isPage:
		return other(detailPage)
	case errors.Is(err, context.DeadlineExceeded):
		return newFailure(sample.FailureTimeout, address, "the reply began, but did not end in time")
	case err != nil:
		return transportFailure(err, address)
	case len(body) > maxReplyBytes:
		return other(detailTooLarge)
	case bytes.Count(body, []byte(",")) >= maxReplyValues:
		return other("the reply has more than a million values")
	case json.Unmarshal(body, reply) != nil:
		return other(detailNotFlink)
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

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return errRedirectLoop
	}
	next.Header.Del("Referer")
	return nil
}
