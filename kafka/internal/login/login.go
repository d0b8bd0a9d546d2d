// Package login holds what a SASL login proves itself with: a password, a token or a Kerberos
// ticket. All of a Reader's connections share one Login, so a token is fetched once for all.
package login

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/whylag/whylag/internal/advice"
)

// The mechanisms, as Kafka spells them.
const (
	Plain       = "PLAIN"
	Scram256    = "SCRAM-SHA-256"
	Scram512    = "SCRAM-SHA-512"
	OAuthBearer = "OAUTHBEARER"
	GSSAPI      = "GSSAPI"
)

// Login is one way of logging in. It is safe for concurrent use.
type Login interface {
	// Mechanism's errors on starting say why there is no token or ticket, and hold no secret.
	sasl.Mechanism
	// Refused drops whatever was kept for this broker, and says in plain words what it turned down.
	Refused(address string) advice.Error
	// Close ends any fetch under way.
	Close()
}

type password struct{ sasl.Mechanism }

// Password logs in by PLAIN or SCRAM. A delegation token's id and HMAC stand in for user and secret.
func Password(mechanism, user, secret string, delegated bool) Login {
	salted := scram.Auth{User: user, Pass: secret, IsToken: delegated}
	switch mechanism {
	case Scram256:
		return password{salted.AsSha256Mechanism()}
	case Scram512:
		return password{salted.AsSha512Mechanism()}
	}
	return password{plain.Auth{User: user, Pass: secret}.AsMechanism()}
}

func (p password) Refused(string) advice.Error {
	if p.Name() == Plain {
		return advice.New("the user or password was refused", "check them in the client properties")
	}
	// Kafka keeps a separate password for each hash.
	return advice.New("the user or password was refused", "check both, and that the user was made for "+p.Name())
}

func (password) Close() {}

// Token is a bearer token. Its fields are those of kafka.Token.
type Token struct {
	Value      string
	Expires    time.Time
	Extensions map[string]string
}

type bearer struct {
	fetch  func(ctx context.Context, address string) (Token, error)
	tokens *store[Token]
}

// Bearer logs in by OAUTHBEARER. One token serves every broker.
func Bearer(fetch func(ctx context.Context, address string) (Token, error)) Login {
	return bearer{fetch, newStore[Token]("token")}
}

func (bearer) Name() string { return OAuthBearer }

func (b bearer) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	token, err := b.tokens.get(ctx, "", func(ctx context.Context) (Token, time.Time, error) {
		token, err := b.fetch(ctx, address)
		return token, token.Expires, err
	})
	if err != nil {
		return nil, nil, err
	}
	return oauth.Auth{Token: token.Value, Extensions: token.Extensions}.AsMechanism().Authenticate(ctx, address)
}

func (b bearer) Refused(string) advice.Error {
	b.tokens.drop("")
	return advice.New("the token was refused", "check its issuer, audience and scope (on MSK, the IAM policy), and this machine's clock")
}

func (b bearer) Close() { b.tokens.close() }
