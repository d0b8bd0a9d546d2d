package httpapi

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpguts"

	"github.com/whylag/whylag/internal/auth/secret"
)

const stores = "../auth/clientprops/testdata/stores/"

func keeper(t *testing.T) *secret.Keeper {
	k := secret.NewKeeper(t.Context())
	t.Cleanup(k.Close)
	return k
}

func TestHeaders(t *testing.T) {
	t.Setenv("SECRET", "p:ss w")
	t.Setenv("TOKEN", "Bearer abc ")
	for _, test := range []struct {
		login Login
		want  http.Header
	}{
		{Login{User: "sre", Password: "env:SECRET"}, http.Header{"Authorization": {"Basic c3JlOnA6c3Mgdw=="}}},
		{Login{Token: "env:TOKEN"}, http.Header{"Authorization": {"Bearer abc"}}},
		{Login{Headers: []string{"x-team:a, b", "Cookie: env:SECRET"}}, http.Header{"X-Team": {"a, b"}, "Cookie": {"p:ss w"}}},
	} {
		header, err := test.login.header(keeper(t))
		require.NoError(t, err)
		assert.Equal(t, test.want, header(false))
	}
}

func TestARefusedTokenIsReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	header, err := Login{Token: "file:" + path}.header(keeper(t))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("new"), 0o600))

	assert.Equal(t, "Bearer old", header(false).Get("Authorization"))
	assert.Eventually(t, func() bool { return header(true).Get("Authorization") == "Bearer new" }, time.Minute, time.Millisecond)
}

func TestMistakesQuoteNoSecret(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for want, login := range map[string]Login{
		"--api-token: give file:PATH":    {Token: "hunter2"},
		"--api-password: give file:PATH": {User: "sre", Password: "hunter2"},
		"--api-user takes no password":   {User: "sre:hunter2"},
		"needs both":                     {Password: "env:SECRET"},
		"choose one of --api-user":       {User: "sre", Token: "env:SECRET"},
		"an Authorization header":        {Token: "env:SECRET", Headers: []string{"authorization: env:SECRET"}},
		"as the value of X-Api-Key":      {Headers: []string{"X-API-Key: hunter2"}},
		`write "Name: value"`:            {Headers: []string{"Bearer hunter2"}},
		"on one line":                    {Headers: []string{"X-A: b\r\nX-B: hunter2"}},
	} {
		login.Flag = "--api"
		_, err := login.header(keeper(t))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestStores(t *testing.T) {
	t.Setenv("STORE", "store-s3cret")
	t.Setenv("KEY", "key-s3cret")
	for _, login := range []Login{
		{CA: stores + "ca.crt", Cert: stores + "client.crt", Key: stores + "client.key"},
		{CA: stores + "trust.jks", Cert: stores + "client.pem", KeyPassword: "env:KEY"},
		{CA: stores + "trust.p12", CAPassword: "env:STORE", Cert: stores + "client.p12", KeyPassword: "env:STORE"},
	} {
		config, err := login.TLS(t.Context())
		require.NoError(t, err, login)
		assert.NotNil(t, config.RootCAs)
		assert.Equal(t, "monitor", config.Certificates[0].Leaf.Subject.CommonName)
	}
	for want, login := range map[string]Login{
		"no such file":             {CA: stores + "none"},
		"check --api-ca-password":  {CA: stores + "trust.p12"},
		"check --api-key-password": {Cert: stores + "client.p12", KeyPassword: "env:KEY"},
		"there is no private key":  {Cert: stores + "client.crt"},
		"does not belong":          {Cert: stores + "ca.crt", Key: stores + "client.key"},
	} {
		login.Flag = "--api"
		_, err := login.TLS(t.Context())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func FuzzParseHeader(f *testing.F) {
	f.Add("X-Team: sre")
	f.Add("cookie:env:A")
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := parseHeader(text); err == nil {
			require.True(t, httpguts.ValidHeaderFieldName(h.name) && httpguts.ValidHeaderFieldValue(h.plain))
		}
	})
}
