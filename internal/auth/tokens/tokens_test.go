package tokens

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/kafka"
)

func jwt(claims string) string {
	return "h." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".s"
}

func TestCommandGivesATokenAndItsExpiry(t *testing.T) {
	printing := func(output string) kafka.Token {
		token, err := Command{"echo", output}.Token(t.Context(), kafka.TokenRequest{})
		require.NoError(t, err)
		return token
	}
	assert.Equal(t, kafka.Token{Value: "opaque"}, printing("opaque"))
	assert.Equal(t, time.Unix(2000000000, 0), printing(jwt(`{"exp":2000000000}`)).Expires)
	for _, seconds := range []string{`60`, `"60"`} {
		assert.WithinDuration(t, time.Now().Add(time.Minute), printing(`{"access_token":"a","expires_in":`+seconds+`}`).Expires, 20*time.Second)
	}
}

func TestFailingSourceIsExplainedWithoutItsOutput(t *testing.T) {
	for want, source := range map[string]kafka.TokenSource{
		"failed (exit status 4)": Command{"sh", "-c", "echo s3cret; echo s3cret >&2; exit 4"},
		"cannot be started":      Command{"/no/such/s3cret"},
		"printed no token":       Command{"echo", "Your token is s3cret"},
		"must print the token":   Command{"echo", "$(echo s3cret)"},
		"more than 256 kB":       Command{"sh", "-c", "head -c 300000 /dev/zero | tr '\\0' a"},
		"file cannot be read":    File("/no/such/file"),
		"malformed":              Fixed("a\x01s3cret"),
	} {
		_, err := source.Token(t.Context(), kafka.TokenRequest{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := Command{"sleep", "60"}.Token(ctx, kafka.TokenRequest{})
	require.ErrorContains(t, err, "did not finish")
}

func TestIssuer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/echo":
			_, _ = fmt.Fprintf(w, `{"access_token":%q,"expires_in":60}`, strings.ReplaceAll(secret, "%", "_")+r.FormValue("audience"))
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusTemporaryRedirect)
		case "/scope":
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprint(w, `{"error":"invalid_scope"}`)
		case "/page":
			_, _ = fmt.Fprint(w, "<html>", secret)
		default:
			http.Error(w, secret, http.StatusUnauthorized)
		}
	}))
	ask := func(path string, encode bool) (kafka.Token, error) {
		return Issuer{URL: server.URL + path, ClientID: "i", Secret: "s3cret+", Audience: "k", Encode: encode}.Token(t.Context(), kafka.TokenRequest{})
	}
	for encode, want := range map[bool]string{false: "s3cret+k", true: "s3cret_2Bk"} {
		token, err := ask("/echo", encode)
		require.NoError(t, err)
		assert.Equal(t, want, token.Value)
		assert.WithinDuration(t, time.Now().Add(time.Minute), token.Expires, 20*time.Second)
	}
	for path, want := range map[string]string{"/moved": "HTTP 307", "/scope": "refused the scope", "/page": "holds no token", "/": "refused the client id or secret"} {
		_, err := ask(path, false)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	server.Close()
	_, err := ask("/echo", false)
	require.ErrorContains(t, err, "cannot be reached (connection refused)")
}

func FuzzParse(f *testing.F) {
	f.Add(jwt(`{"exp":1e9}`))
	f.Add(`{"access_token":"a","expires_in":"60"}`)
	f.Fuzz(func(t *testing.T, output string) {
		token, ok := parse([]byte(output))
		require.Equal(t, ok, token.Value != "")
		require.False(t, strings.ContainsAny(token.Value, "\x01 \n"), "that would end the SASL field")
	})
}
