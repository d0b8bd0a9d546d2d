// Package route is the way to a cluster: an address map, then a SOCKS5 proxy, then an ssh tunnel,
// each of them optional. Names are looked up at the far end.
package route

import (
	"context"
	"net"

	"github.com/whylag/whylag/internal/net/tunnel"
)

// Dial makes a connection.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// Options shape a Route. The zero value is the direct way.
type Options struct {
	// Map holds rules as FROM=TO.
	Map []string
	// SOCKS5 is [user@]host[:port]. With SSH, the proxy is reached through the tunnel.
	SOCKS5, SOCKS5Password string
	SSH                    tunnel.Options
}

// Route is open until Close.
type Route struct {
	// Dial is nil for the direct way. Where it can say what went wrong, its error is an advice.Error.
	Dial Dial

	tunnel *tunnel.Tunnel
}

// Open checks the options and then starts ssh, which may ask on the terminal.
func Open(ctx context.Context, options Options) (*Route, error) {
	addresses, err := parseMap(options.Map)
	if err != nil {
		return nil, err
	}
	proxy, err := parseSOCKS(options.SOCKS5, options.SOCKS5Password)
	if err != nil {
		return nil, err
	}
	r, dial := new(Route), new(net.Dialer).DialContext
	if options.SSH.Destination != "" {
		if r.tunnel, err = tunnel.Open(ctx, options.SSH); err != nil {
			return nil, err
		}
		dial = r.tunnel.Dial
	}
	if proxy != nil {
		dial = proxy.over(dial)
	}
	if len(addresses) > 0 {
		dial = addresses.over(dial)
	}
	if r.tunnel != nil || proxy != nil || len(addresses) > 0 {
		r.Dial = dial
	}
	return r, nil
}

// Close ends the tunnel, if there is one.
func (r *Route) Close() {
	if r.tunnel != nil {
		r.tunnel.Close()
	}
}
