package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// plainFlink has no jobs. It counts its requests.
func plainFlink(t *testing.T) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(`{"jobs":[]}`))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

func TestNoCredentialGoesOverAGuessedHTTP(t *testing.T) {
	t.Setenv("SECRET", "s3cret")
	for name, c := range map[string]struct{ args, variable, file string }{
		"password in the URL":  {args: "--flink me:s3cret@HOST"},
		"token as the user":    {args: "--flink s3cret@HOST"},
		"password":             {args: "--flink HOST --flink-user me --flink-password env:SECRET"},
		"token":                {args: "--flink HOST --flink-token env:SECRET"},
		"scheme in the query":  {args: "--flink HOST/?next=https://x --flink-token env:SECRET"},
		"header from a source": {args: "--flink HOST --flink-header X-Team:env:SECRET"},
		"typed header":         {args: "--flink HOST --flink-header X-Auth:s3cret"},
		"token in a variable":  {args: "--flink HOST", variable: "WHYLAG_FLINK_TOKEN=s3cret"},
		"header in a variable": {args: "--flink HOST", variable: "WHYLAG_FLINK_HEADER=Cookie: env:SECRET"},
		"URL in a variable":    {variable: "WHYLAG_FLINK=me:s3cret@HOST"},
		"context":              {file: "contexts: {prod: {flink: 'HOST', flink-header: {Cookie: {env: SECRET}}}}"},
		"context's token":      {args: "--flink HOST --context prod", file: "contexts: {prod: {flink: 'https://f.invalid', flink-token: {env: SECRET}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			address, requests := plainFlink(t)
			try := func(command, scheme string) (int, string) {
				fill := strings.NewReplacer("me:s3cret@HOST", scheme+"me:s3cret@"+address, "s3cret@HOST", scheme+"s3cret@"+address, "HOST", scheme+address).Replace
				if variable, value, ok := strings.Cut(fill(c.variable), "="); ok {
					t.Setenv(variable, value)
				}
				path := filepath.Join(t.TempDir(), "config.yaml")
				require.NoError(t, os.WriteFile(path, []byte(fill(c.file)), 0o600))
				code, stdout, stderr := whylag(strings.Fields(fmt.Sprint(command, " --config ", path, " ", fill(c.args)))...)
				return code, stdout + stderr
			}
			for _, command := range []string{"", "check", "doctor", "wait", "plan", "serve --listen 127.0.0.1:0"} {
				code, printed := try(command, "")
				assert.Equal(t, exitUnknown, code, command)
				assert.Contains(t, printed, "write https://, or http:// if that is meant", command)
				assert.NotContains(t, printed, "s3cret", command)
			}
			assert.Zero(t, requests.Load())

			_, printed := try("doctor", "http://")
			assert.Positive(t, requests.Load(), printed)
		})
	}
}

func TestAHeaderThatIsNoCredentialNeedsNoScheme(t *testing.T) {
	address, requests := plainFlink(t)
	_, stdout, stderr := whylag("doctor", "--flink", address, "--flink-header", "X-Team: sre", "--flink-header", "Host: flink.example.com")
	assert.Positive(t, requests.Load(), stdout+stderr)
}

func TestAWebhookWithNoSchemeIsRefused(t *testing.T) {
	address, requests := plainFlink(t)
	for _, url := range []string{address + "/s3cret", "me:s3cret@" + address, "//" + address + "/s3cret"} {
		code, _, stderr := whylag("serve", "-b", hangsUp(t), "--listen", "127.0.0.1:0", "--webhook", url)
		assert.Equal(t, exitUnknown, code)
		assert.Contains(t, stderr, "begins with https:// or http://")
		assert.NotContains(t, stderr, "s3cret")
	}
	assert.Zero(t, requests.Load())
}
