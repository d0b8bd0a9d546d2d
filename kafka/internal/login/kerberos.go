package login

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/whylag/whylag/internal/advice"
)

// Kerberos says who logs in, and with what. Its fields are those of kafka.Kerberos.
type Kerberos struct {
	Service, Principal, Keytab, Cache, ConfigFile string
}

// ticket admits one principal to one broker.
type ticket struct {
	messages.Ticket
	key   types.EncryptionKey
	owner *credentials.Credentials
}

type kerberos struct {
	Kerberos
	tickets *store[ticket]
}

// WithKerberos logs in by GSSAPI. The files are read again for each new ticket, so a kinit in
// another terminal takes effect.
func WithKerberos(settings Kerberos) Login {
	return kerberos{settings, newStore[ticket]("Kerberos ticket")}
}

func (kerberos) Name() string { return GSSAPI }

func (k kerberos) servicePrincipal(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return k.Service + "/" + strings.ToLower(host)
}

func (k kerberos) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	service := k.servicePrincipal(address)
	held, err := k.tickets.get(ctx, service, func(ctx context.Context) (ticket, time.Time, error) {
		fetched, err := k.fetchUntil(ctx, service)
		return fetched, time.Time{}, err
	})
	if err != nil {
		return nil, nil, err
	}
	flags := []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}
	token, err := spnego.NewKRB5TokenAPREQ(&client.Client{Credentials: held.owner}, held.Ticket, held.key, flags, nil)
	if err != nil {
		return nil, nil, errEncryptionType
	}
	first, err := token.Marshal()
	if err != nil {
		return nil, nil, errEncryptionType
	}
	return held, first, nil
}

// fetchUntil leaves the library behind when ctx ends. It takes no context, and gives up on each KDC
// after five seconds.
func (k kerberos) fetchUntil(ctx context.Context, service string) (ticket, error) {
	var fetched ticket
	done := make(chan error, 1)
	go func() {
		defer func() {
			if recover() != nil { // The library indexes past the end of a truncated file.
				done <- advice.New("a Kerberos file is damaged", "check krb5.conf, and the keytab or ticket cache")
			}
		}()
		var err error
		fetched, err = k.fetch(service)
		done <- err
	}()
	select {
	case err := <-done:
		return fetched, err
	case <-ctx.Done():
		return ticket{}, errNoKDC
	}
}

func (k kerberos) fetch(service string) (ticket, error) {
	user, err := k.client()
	if err != nil {
		return ticket{}, err
	}
	defer user.Destroy()
	owner := credentials.NewFromPrincipalName(user.Credentials.CName(), user.Credentials.Domain())
	if err := user.Login(); err != nil {
		return ticket{}, explainKDC(err)
	}
	granted, key, err := user.GetServiceTicket(service)
	if err != nil {
		return ticket{}, explainKDC(err)
	}
	return ticket{granted, key, owner}, nil
}

// Challenge checks the broker's offer of security layers, and chooses none, as Kafka's client does.
func (t ticket) Challenge(offer []byte) (done bool, answer []byte, err error) {
	var wrapped gssapi.WrapToken
	if err := wrapped.Unmarshal(offer, true); err != nil {
		return false, nil, err
	}
	if genuine, err := wrapped.Verify(t.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !genuine {
		return false, nil, errors.Join(errors.New("the broker's answer is not genuine"), err)
	}
	choice, err := gssapi.NewInitiatorWrapToken([]byte{1, 0, 0, 0}, t.key)
	if err != nil {
		return false, nil, err
	}
	answer, err = choice.Marshal()
	return true, answer, err
}

func (k kerberos) Refused(address string) advice.Error {
	k.tickets.drop(k.servicePrincipal(address))
	return advice.New("the Kerberos ticket was refused", "check sasl.kerberos.service.name, the broker's host name and this machine's clock")
}

func (k kerberos) Close() { k.tickets.close() }
