package route

import (
	"bufio"
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/whylag/whylag/internal/advice"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAddressMap(t *testing.T) {
	addresses, err := parseMap([]string{
		"Broker-0.invalid:9092 = localhost:19092", "broker-0.invalid=127.0.0.2", "broker-1.invalid.=localhost:19093", "[fd00::1]:9092=[::1]",
	})
	require.NoError(t, err)
	for from, want := range map[string]string{
		"broker-0.invalid:9092": "localhost:19092", "BROKER-0.invalid.:9093": "127.0.0.2:9093",
		"broker-1.invalid:1": "localhost:19093", "[fd00::1]:9092": "[::1]:9092",
	} {
		got, found := addresses.lookUp(from)
		assert.True(t, found, from)
		assert.Equal(t, want, got)
	}
	for _, from := range []string{"broker-2.invalid:9092", "[fd00::1]:9093", "", "-x:1"} {
		_, found := addresses.lookUp(from)
		assert.False(t, found, from)
	}
}

func TestBadOptions(t *testing.T) {
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{Map: []string{"a:9092"}}, "is not HOST[:PORT]=HOST[:PORT]"},
		{Options{Map: []string{"a:9092=19092"}}, "such as broker-0"},
		{Options{Map: []string{"a=b:70000"}}, "such as broker-0"},
		{Options{Map: []string{"a=b", "A=c"}}, "to two places"},
		{Options{SOCKS5: "socks5://sre:hunter2@proxy"}, "takes no password"},
		{Options{SOCKS5: "http://sre:hunter2@proxy"}, "takes [user@]host[:port]"},
		{Options{SOCKS5: "proxy", SOCKS5Password: "hunter2"}, "needs both"},
	} {
		_, err := Open(t.Context(), test.options)
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTheDirectWayHasNoDial(t *testing.T) {
	r, err := Open(t.Context(), Options{})
	require.NoError(t, err)
	assert.Nil(t, r.Dial)
}

// scriptedProxy says its lines at once, and reports all that it was told.
func scriptedProxy(t *testing.T, says string) (address string, heard <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	told := make(chan string, 1)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.WriteString(conn, says)
			all, _ := io.ReadAll(conn)
			told <- string(all)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), told
}

func TestSOCKSLogsInAndLeavesTheMappedNameToTheProxy(t *testing.T) {
	address, heard := scriptedProxy(t, "\x05\x02"+"\x01\x00"+"\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"+"hello\n")
	r, err := Open(t.Context(), Options{SOCKS5: "socks5h://sre@" + address, SOCKS5Password: "pw", Map: []string{"a.invalid=b.invalid"}})
	require.NoError(t, err)
	defer r.Close()

	conn, err := r.Dial(t.Context(), "tcp", "a.invalid:80")
	require.NoError(t, err)
	line, _ := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, conn.Close())

	assert.Equal(t, "hello\n", line)
	assert.Equal(t, "\x05\x02\x00\x02"+"\x01\x03sre\x02pw"+"\x05\x01\x00\x03\x09b.invalid\x00\x50", <-heard)
}

func TestSOCKSFailuresAreInPlainWords(t *testing.T) {
	for says, want := range map[string]string{
		"\x05\xff":                         "the SOCKS proxy wants a user and password",
		"\x05\x02\x01\x01":                 "the SOCKS proxy refused the login",
		"HTTP/1.1 400":                     "the proxy does not speak SOCKS5",
		"\x05\x02\x01\x00\x05\x02\x00\x01": "the SOCKS proxy forbids connecting to it",
		"\x05\x02\x01\x00\x05\x05\x00\x01": "connection refused, from the SOCKS proxy",
		"\x05\x02\x01\x00\x05\x04\x00\x01": "the SOCKS proxy cannot connect to it",
	} {
		address, _ := scriptedProxy(t, says)
		r, err := Open(t.Context(), Options{SOCKS5: "sre@" + address, SOCKS5Password: "pw"})
		require.NoError(t, err)
		_, err = r.Dial(t.Context(), "tcp", "a.invalid:80")
		assert.Equal(t, advice.Plain(want), err)
	}
}

func TestASilentProxyTimesOut(t *testing.T) {
	address, _ := scriptedProxy(t, "")
	r, err := Open(t.Context(), Options{SOCKS5: address})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = r.Dial(ctx, "tcp", "a.invalid:80")
	assert.ErrorContains(t, err, "timed out connecting")
}

func FuzzParse(f *testing.F) {
	f.Add("a.b:1=[::1]:2")
	f.Add("socks5://u@h:1080/")
	f.Fuzz(func(t *testing.T, text string) {
		if proxy, err := parseSOCKS(text, "pw"); err == nil && proxy != nil {
			_, _, err := net.SplitHostPort(proxy.address)
			require.NoError(t, err)
		}
		addresses, _ := parseMap([]string{text})
		for from := range addresses {
			port := from.port
			if port == "" {
				port = "9092"
			}
			to, found := addresses.lookUp(net.JoinHostPort(from.host, port))
			require.True(t, found)
			_, _, err := net.SplitHostPort(to)
			require.NoError(t, err)
		}
	})
}
