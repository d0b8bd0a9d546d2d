package httpapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/sample"
)

// shop is a Service with nothing but its names.
var shop = Service{Name: "Shop", API: "the shop's API"}

func clientOf(t *testing.T, service Service, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := New(service, Config{URL: server.URL, Timeout: time.Minute})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func reply(status int, body string) http.HandlerFunc {
	return func(writer http.ResponseWriter, _ *http.Request) {
		writer.WriteHeader(status)
		_, _ = io.WriteString(writer, body)
	}
}

func TestADecoderChoosesTheFormat(t *testing.T) {
	client := clientOf(t, shop, func(writer http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(writer, request.URL.Path+" as "+request.Header.Get("Accept"))
	})
	var got string
	_, failure := client.Fetch(t.Context(), "/page", Decoder{Accept: "text/plain", Decode: func(body []byte) error {
		got = string(body)
		return nil
	}})
	assert.Nil(t, failure)
	assert.Equal(t, "/page as text/plain", got)
}

func TestFailuresNameTheServiceAndQuoteNoReply(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"the reply is not the shop's API":                        reply(http.StatusOK, "hunter2"),
		"HTTP 404: not the shop's API, or the wrong path prefix": reply(http.StatusNotFound, "hunter2"),
		"HTTP 502: a proxy cannot reach Shop":                    reply(http.StatusBadGateway, "hunter2"),
		"HTTP 500: a proxy's error page, not the shop's API":     reply(http.StatusInternalServerError, "<html>hunter2"),
	} {
		_, failure := clientOf(t, shop, handler).Fetch(t.Context(), "/", JSON(new(int)))
		require.NotNil(t, failure, want)
		assert.Equal(t, want, failure.Detail)
	}
}

func TestAServiceExplainsItsOwnErrorsButNotARefusedLogin(t *testing.T) {
	service := shop
	service.Explain = func(int, []byte) *sample.Failure { return &sample.Failure{Kind: sample.FailureMoved} }

	client := clientOf(t, service, reply(http.StatusConflict, ""))
	_, failure := client.Fetch(t.Context(), "/", JSON(new(int)))
	assert.Equal(t, &sample.Failure{Kind: sample.FailureMoved, Address: client.address}, failure)

	_, failure = clientOf(t, service, reply(http.StatusUnauthorized, "")).Fetch(t.Context(), "/", JSON(new(int)))
	assert.Equal(t, sample.FailureForbidden, failure.Kind)
}

func TestNoServiceGetsACredentialOverAGuessedHTTP(t *testing.T) {
	cookie := func(bool) http.Header { return http.Header{"Cookie": {"hunter2"}} }
	for _, config := range []Config{{URL: "sre:hunter2@shop.invalid"}, {URL: "shop.invalid", Header: cookie}} {
		_, err := New(shop, config)
		assert.Equal(t, GuessedHTTPError{"Shop"}, err)

		config.URL = "http://" + config.URL
		_, err = New(shop, config)
		assert.NoError(t, err)
	}
}
