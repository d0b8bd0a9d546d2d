// Package httplogin turns the --flink-* flags into a TLS config and headers.
package httplogin

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/whylag/whylag/internal/auth/secret"
)

// Options are the flags' values.
type Options struct {
	// CA, Cert and Key are paths.
	CA, Cert, Key string
	User          string
	// These are sources of secrets.
	Password, Token, CAPassword, KeyPassword string
	// Headers are "Name: value", where the value may be a source.
	Headers []string
}

// header has a value that is plain, or that ends in a secret.
type header struct {
	name, plain string
	secret      *secret.Secret
	wrap        func(secret string) string
}

func (h header) value() string {
	if h.secret == nil {
		return h.plain
	}
	return h.wrap(h.secret.Value())
}

// Header reads the secrets, and returns a flink.Config's Header, or nil if there is none to send.
func (o Options) Header(secrets *secret.Keeper) (func(refused bool) http.Header, error) {
	headers, err := o.headers(secrets)
	if err != nil || len(headers) == 0 {
		return nil, err
	}
	return func(refused bool) http.Header {
		if refused {
			secrets.Renew()
		}
		all := http.Header{}
		for _, h := range headers {
			all.Add(h.name, h.value())
		}
		return all
	}, nil
}

// SendsSecret says whether a header would hold something from a source of secrets. It reads none.
func (o Options) SendsSecret() bool {
	return o.Password+o.Token != "" || slices.ContainsFunc(o.Headers, func(text string) bool {
		h, _ := parseHeader(text) // Header reports a bad one.
		_, notSource := secret.Parse(h.plain)
		return notSource == nil
	})
}

const authorization = "Authorization"

func (o Options) headers(secrets *secret.Keeper) (headers []header, err error) {
	for _, text := range o.Headers {
		h, err := parseHeader(text)
		if _, notSource := secret.Parse(h.plain); err == nil && notSource == nil {
			h.secret, err = secrets.Read(h.plain)
			h.wrap = strings.TrimSpace
		}
		if err != nil {
			return nil, fmt.Errorf("--flink-header: %w", err)
		}
		headers = append(headers, h)
	}
	login, flag, source := header{name: authorization}, "--flink-token", o.Token
	switch {
	case o.User+o.Password+o.Token == "":
		return headers, nil
	case o.Token != "" && o.User+o.Password != "",
		slices.ContainsFunc(headers, func(h header) bool { return h.name == authorization }):
		return nil, errors.New("choose one of --flink-user, --flink-token and an Authorization header")
	case o.Token != "":
		login.wrap = func(token string) string { return "Bearer " + strings.TrimPrefix(strings.TrimSpace(token), "Bearer ") }
	case strings.Contains(o.User, ":"):
		return nil, errors.New("--flink-user takes no password, which others could see: use --flink-password")
	case o.User == "" || o.Password == "":
		return nil, errors.New("basic auth needs both --flink-user and --flink-password")
	default:
		flag, source = "--flink-password", o.Password
		login.wrap = func(password string) string {
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(o.User+":"+password))
		}
	}
	if login.secret, err = secrets.Read(source); err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return append(headers, login), nil
}

var namesASecret = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|key$|jwt`)

// parseHeader quotes no value in its errors.
func parseHeader(text string) (header, error) {
	name, value, found := strings.Cut(text, ":")
	h := header{name: http.CanonicalHeaderKey(strings.TrimSpace(name)), plain: strings.TrimSpace(value)}
	if !found || !httpguts.ValidHeaderFieldName(h.name) || !httpguts.ValidHeaderFieldValue(h.plain) {
		return header{}, errors.New(`write "Name: value", on one line`)
	}
	if _, err := secret.Parse(h.plain); err != nil && namesASecret.MatchString(h.name) {
		return header{}, fmt.Errorf("as the value of %s, %w", h.name, err)
	}
	return h, nil
}
