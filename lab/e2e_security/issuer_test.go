package e2esecurity

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// issuer is an OAuth token endpoint. A request's query may set the tokens' life in seconds, and their audience.
type issuer struct {
	tokenURL, keysURL string
	key               *rsa.PrivateKey
	shortLived        atomic.Int64 // How many tokens were given a life by the query.
}

var encode = base64.RawURLEncoding.EncodeToString

func startIssuer(t *testing.T) *issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	certificate, err := tls.LoadX509KeyPair(store(t, "broker.pem"), store(t, "broker.pem"))
	require.NoError(t, err)
	i := &issuer{key: key}

	tokens := httptest.NewUnstartedServer(http.HandlerFunc(i.grant))
	tokens.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	tokens.StartTLS()
	t.Cleanup(tokens.Close)
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"1","use":"sig","alg":"RS256","e":"AQAB","n":%q}]}`, encode(key.N.Bytes()))
	}))
	t.Cleanup(keys.Close)
	i.tokenURL, i.keysURL = strings.Replace(tokens.URL, "127.0.0.1", "localhost", 1)+"/token", keys.URL
	return i
}

func (i *issuer) grant(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	if id != "monitor" || secret != "oauth+s3cret~" || r.FormValue("grant_type") != "client_credentials" || r.FormValue("scope") != "kafka" {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "no client has the secret "+secret)
		return
	}
	seconds, err := strconv.Atoi(r.FormValue("life"))
	if err == nil {
		i.shortLived.Add(1)
	}
	_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer"}`, i.token(cmp.Or(r.FormValue("for"), "kafka"), cmp.Or(seconds, 3600)))
}

func (i *issuer) token(audience string, seconds int) string {
	now := time.Now().Unix()
	signed := encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." +
		encode(fmt.Appendf(nil, `{"iss":"lab","sub":"monitor","aud":%q,"scope":"kafka","iat":%d,"exp":%d}`, audience, now, now+int64(seconds)))
	sum := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, i.key, crypto.SHA256, sum[:]) // Without one, the broker fails the test.
	return signed + "." + encode(signature)
}
