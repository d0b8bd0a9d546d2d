package httpapi

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseEndpointRefusesWithoutQuoting(t *testing.T) {
	for _, text := range []string{
		"ftp://sre:hunter2@shop", "sre:hunter2@", "sre:hunter2", "sre:hunter2@shop:99999", "sre:hunter2%zz@shop",
		"sre:123/hunter2@shop", "sre:123#hunter2@shop", "sre:a@hunter2?b@shop", "sre:hunter2://a@shop", ":8081",
	} {
		_, err := shop.ParseEndpoint(text, false)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	endpoint, err := shop.ParseEndpoint("https://sre:hunter2@shop.test", false)
	require.NoError(t, err)
	for text, want := range map[string]bool{
		"https://SHOP.test/a": true, "https://shop.test:443": true, "http://shop.test:443": false,
		"http://shop.test": false, "https://shop.test:8443": false, "https://a.shop.test": false,
	} {
		target, err := url.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, endpoint.mayAuthenticate(target), text)
	}
}

func FuzzParseEndpoint(f *testing.F) {
	for _, seed := range []string{"shop:8081", "https://a:b@shop/x/#/y", "[fe80::1%25eth0]:1/%2F?q", "a:1/b@c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		endpoint, err := shop.ParseEndpoint(text, false)
		if err != nil {
			return
		}
		request, err := url.Parse(endpoint.Base() + "/jobs")
		require.NoError(t, err)
		assert.Nil(t, request.User)
		assert.Equal(t, endpoint.host, request.Host)
		assert.True(t, strings.HasSuffix(request.Path, "/jobs"))
	})
}
