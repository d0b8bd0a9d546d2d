package route

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strings"

	"golang.org/x/net/proxy"

	"github.com/whylag/whylag/internal/advice"
)

type socks struct {
	address string
	auth    *proxy.Auth
}

// parseSOCKS returns nil for no proxy. Its errors do not quote the text, which may hold a password.
func parseSOCKS(text, password string) (*socks, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	for _, scheme := range []string{"socks5://", "socks5h://"} {
		text = strings.TrimPrefix(text, scheme)
	}
	var user string
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		user = text[:at]
		text = text[at+1:]
	}
	server, isValid := parseAddress(strings.TrimSuffix(text, "/"))
	switch {
	case !isValid, strings.Contains(user, "://"):
		return nil, errors.New("--socks5 takes [user@]host[:port]")
	case strings.Contains(user, ":"):
		return nil, errors.New("--socks5 takes no password, which others could see: use --socks5-password")
	case (user == "") != (password == ""):
		return nil, errors.New("a SOCKS login needs both --socks5 USER@HOST and --socks5-password")
	case len(user) > 255, len(password) > 255:
		return nil, errors.New("a SOCKS user or password has 255 bytes at most")
	}
	s := &socks{address: net.JoinHostPort(server.host, cmp.Or(server.port, "1080"))}
	if user != "" {
		s.auth = &proxy.Auth{User: user, Password: password}
	}
	return s, nil
}

// toProxy is how the library reaches the proxy.
type toProxy Dial

func (d toProxy) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d toProxy) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := d(ctx, network, address)
	if err != nil {
		return nil, plainly(err).After("the SOCKS proxy cannot be reached: ")
	}
	return conn, nil
}

func (s *socks) over(dial Dial) Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer, err := proxy.SOCKS5("tcp", s.address, s.auth, toProxy(dial))
		if err != nil {
			return nil, err
		}
		conn, err := dialer.(proxy.ContextDialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, socksFailure(err)
		}
		return conn, nil
	}
}

func socksFailure(err error) advice.Error {
	if unreachable, ok := errors.AsType[advice.Error](err); ok {
		return unreachable
	}
	return advice.Plain(socksCause(err))
}

// socksCause goes by the library's words, as it has no error values.
func socksCause(err error) string {
	if timedOut(err) {
		return "timed out connecting through the SOCKS proxy"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err // Without the addresses.
	}
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	switch {
	case says("no acceptable authentication"):
		return "the SOCKS proxy wants a user and password"
	case says("authentication failed"):
		return "the SOCKS proxy refused the login"
	case says("protocol version"):
		return "the proxy does not speak SOCKS5"
	case says("not allowed"):
		return "the SOCKS proxy forbids connecting to it"
	case says("connection refused"):
		return "connection refused, from the SOCKS proxy"
	}
	return "the SOCKS proxy cannot connect to it"
}
