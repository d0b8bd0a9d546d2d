package tokens

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/kafka"
)

// Issuer is an OAuth token endpoint, asked with the client credentials grant.
type Issuer struct {
	URL, ClientID, Secret string
	Scope, Audience       string
	// Encode URL-encodes the id and secret in the header. The standard asks for it, but by default
	// Kafka's clients do not, and some issuers would not decode them.
	Encode bool
	// Roots is nil for the system's CAs.
	Roots *x509.CertPool
}

// Token implements kafka.TokenSource. It reaches the issuer the same way as the brokers.
func (i Issuer) Token(ctx context.Context, request kafka.TokenRequest) (kafka.Token, error) {
	transport := &http.Transport{DialContext: request.Dial, TLSClientConfig: &tls.Config{RootCAs: i.Roots}, DisableKeepAlives: true}
	if request.Dial == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	client := &http.Client{
		Transport: transport,
		// A redirect would take the secret elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if !i.Encode {
		client.Transport = rawLogin{transport, i.ClientID, i.Secret}
	}
	grant := clientcredentials.Config{
		TokenURL: i.URL, ClientID: i.ClientID, ClientSecret: i.Secret, Scopes: strings.Fields(i.Scope), AuthStyle: oauth2.AuthStyleInHeader,
	}
	if i.Audience != "" {
		grant.EndpointParams = url.Values{"audience": {i.Audience}}
	}
	granted, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return kafka.Token{}, explainIssuer(err)
	}
	if !bearerSyntax.MatchString(granted.AccessToken) {
		return kafka.Token{}, errNoToken
	}
	return dated(kafka.Token{Value: granted.AccessToken, Expires: granted.Expiry}), nil
}

type rawLogin struct {
	http.RoundTripper
	id, secret string
}

func (r rawLogin) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(r.id, r.secret)
	return r.RoundTripper.RoundTrip(request)
}

var errNoToken = advice.New("the token endpoint's reply holds no token", "check its URL")

func explainIssuer(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		switch status := refusal.Response.StatusCode; {
		case refusal.ErrorCode == "invalid_scope":
			return advice.New("the token endpoint refused the scope", "check it")
		case slices.Contains([]string{"unauthorized_client", "unsupported_grant_type"}, refusal.ErrorCode):
			return advice.New("the token endpoint refused the client", "check its id and secret, and that it may use client credentials")
		case refusal.ErrorCode == "invalid_client", status == http.StatusUnauthorized:
			return advice.New("the token endpoint refused the client id or secret", "check them")
		default:
			return advice.New(fmt.Sprintf("the token endpoint answered HTTP %d", status), "check its URL, the client and the scope")
		}
	}
	if _, ok := errors.AsType[*url.Error](err); !ok {
		return errNoToken
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return advice.New("the token endpoint's certificate is not trusted", "name its CA in https.ca.location, and check its host name")
	}
	cause := "no answer"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "no such host"
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		cause = errno.Error()
	}
	return advice.New(fmt.Sprintf("the token endpoint cannot be reached (%s)", cause), "check its URL, and note that it is reached the same way as the brokers")
}
