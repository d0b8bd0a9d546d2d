// Package rest is what is particular to a JobManager's REST API: the URLs of its web UI, the wording
// of its errors, and its metric queries. The requests themselves are made by httpapi.
package rest

import (
	"context"
	"crypto/tls"

	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/sample"
)

// Service describes Flink to httpapi.
func Service() httpapi.Service {
	return httpapi.Service{
		Name: "Flink",
		API:  "Flink's REST API",
		Root: apiRoot,
		// This is the only one that Flink 1.20 offers unless security.ssl.algorithms is set.
		CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA},
		IsOwnError:   isOwnError,
		Explain:      explain,
	}
}

// Client calls one JobManager. It is safe for concurrent use.
type Client struct{ *httpapi.Client }

// NewClient contacts nobody.
func NewClient(config httpapi.Config) (*Client, error) {
	client, err := httpapi.New(Service(), config)
	if err != nil {
		return nil, err
	}
	return &Client{client}, nil
}

// Get decodes the JSON at a percent-encoded path, which may have a query, into the struct or slice
// that reply points to. After a failure the reply may be partly filled.
func (c *Client) Get(ctx context.Context, path string, reply any) *sample.Failure {
	_, failure := c.Fetch(ctx, path, httpapi.JSON(reply))
	return failure
}
