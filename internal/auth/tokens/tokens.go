// Package tokens gets bearer tokens for OAUTHBEARER: from an OAuth issuer, a command, a file or AWS.
// The Kafka reader keeps and renews them. Errors are shown to the user, so they are in our own
// words, as a cause, a semicolon and a fix, and never repeat what a source said.
package tokens

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/kafka"
)

const largestToken = 256 << 10 // Bytes.

// Fixed is a token that never changes.
type Fixed string

// Token implements kafka.TokenSource.
func (f Fixed) Token(context.Context, kafka.TokenRequest) (kafka.Token, error) {
	if token, ok := parse([]byte(f)); ok {
		return token, nil
	}
	return kafka.Token{}, advice.New("the access token is malformed", "copy it again")
}

// File is the path of a token that something else keeps fresh, as Kubernetes does.
type File string

// Token implements kafka.TokenSource.
func (f File) Token(context.Context, kafka.TokenRequest) (kafka.Token, error) {
	file, err := os.Open(string(f))
	if err != nil {
		return kafka.Token{}, advice.New("the token file cannot be read", "check its path and permissions")
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, largestToken+1))
	if token, ok := parse(content); ok && err == nil {
		return token, nil
	} else if len(content) > largestToken {
		return kafka.Token{}, advice.New("the token file is larger than 256 kB", "it must hold the token alone")
	}
	return kafka.Token{}, advice.New("the token file holds no token", "it must hold the token alone")
}

// Extended adds SASL extensions to the tokens of a source.
type Extended struct {
	Source     kafka.TokenSource
	Extensions map[string]string
}

// Token implements kafka.TokenSource.
func (e Extended) Token(ctx context.Context, request kafka.TokenRequest) (kafka.Token, error) {
	token, err := e.Source.Token(ctx, request)
	token.Extensions = e.Extensions
	return token, err
}

var bearerSyntax = regexp.MustCompile(`^[A-Za-z0-9._~+/-]+=*$`) // RFC 6750.

// parse reads a bare token, or an issuer's JSON reply as curl would print it.
func parse(output []byte) (kafka.Token, bool) {
	if len(output) > largestToken {
		return kafka.Token{}, false
	}
	token := kafka.Token{Value: strings.TrimSpace(strings.TrimPrefix(string(output), "\ufeff"))}
	if strings.HasPrefix(token.Value, "{") {
		var reply struct {
			Token   string      `json:"access_token"`
			Seconds json.Number `json:"expires_in"`
		}
		if json.Unmarshal([]byte(token.Value), &reply) != nil {
			return kafka.Token{}, false
		}
		token.Value = reply.Token
		if life, err := time.ParseDuration(reply.Seconds.String() + "s"); err == nil && life > 0 {
			token.Expires = time.Now().Add(life)
		}
	}
	if !bearerSyntax.MatchString(token.Value) {
		return kafka.Token{}, false
	}
	return dated(token), true
}

// dated falls back on a JWT's own expiry. A lifetime from the issuer is better, since it does not
// depend on this machine's clock being right.
func dated(token kafka.Token) kafka.Token {
	parts := strings.Split(token.Value, ".")
	if !token.Expires.IsZero() || len(parts) != 3 {
		return token
	}
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	const farFuture = 1 << 33 // Seconds: the year 2242.
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err == nil && json.Unmarshal(payload, &claims) == nil && claims.Expiry > 0 && claims.Expiry < farFuture {
		token.Expires = time.Unix(int64(claims.Expiry), 0)
	}
	return token
}
