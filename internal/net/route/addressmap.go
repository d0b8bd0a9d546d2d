package route

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// address has a host in lower case, without a final dot. Its port may be empty.
type address struct{ host, port string }

var hostAndPort = regexp.MustCompile(`^(?:(\w[\w.-]*?)\.*|\[([0-9a-f]*:[\w:.%]*)\])(?::(\d{1,5}))?$`)

func parseAddress(text string) (address, bool) {
	parts := hostAndPort.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return address{}, false
	}
	a := address{host: parts[1] + parts[2]}
	if parts[3] == "" {
		// Digits alone are a port that has lost its host.
		return a, strings.Trim(a.host, "0123456789") != ""
	}
	port, err := strconv.ParseUint(parts[3], 10, 16)
	a.port = strconv.FormatUint(port, 10)
	return a, err == nil && port > 0
}

// addressMap says where to connect in place of an address. A key without a port stands for any
// port of that host, and a value without one keeps the port.
type addressMap map[address]address

func parseMap(rules []string) (addressMap, error) {
	addresses := addressMap{}
	for _, rule := range rules {
		left, right, _ := strings.Cut(rule, "=")
		from, fromIsValid := parseAddress(left)
		to, toIsValid := parseAddress(right)
		if !fromIsValid || !toIsValid {
			return nil, fmt.Errorf("--address-map %q is not HOST[:PORT]=HOST[:PORT], such as broker-0.kafka:9092=localhost:19092", rule)
		}
		if earlier, repeated := addresses[from]; repeated && earlier != to {
			return nil, fmt.Errorf("--address-map sends %s to two places: keep one", strings.TrimSpace(left))
		}
		addresses[from] = to
	}
	return addresses, nil
}

func (m addressMap) lookUp(text string) (string, bool) {
	from, _ := parseAddress(text)
	to, found := m[from]
	if !found {
		to, found = m[address{host: from.host}]
	}
	return net.JoinHostPort(to.host, cmp.Or(to.port, from.port)), found
}

func (m addressMap) over(dial Dial) Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		mapped, found := m.lookUp(address)
		if !found {
			return dial(ctx, network, address)
		}
		conn, err := dial(ctx, network, mapped)
		if err != nil {
			return nil, plainly(err).After("at its mapped address, ")
		}
		return conn, nil
	}
}
