package e2etunnel

import (
	"context"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/whylag/whylag/internal/net/tunnel"
)

func openFiles(t *testing.T) int {
	files, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(files)
}

// It counts this process's goroutines and sockets, so it is not parallel.
func TestATunnelsConnectionsActAsSocketsAndLeakNothing(t *testing.T) {
	const size = 1 << 20
	requireSSH(t)
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = echo.Close() }()
	go func() {
		for {
			conn, err := echo.Accept()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.CopyN(struct{ io.Writer }{conn}, conn, size) // Without splice, whose pipes Go keeps.
				_ = conn.Close()
			}()
		}
	}()
	address := brokerName + ":" + portOf(echo.Addr().String())
	b := startBastion(t, address)
	goroutines, files := goleak.IgnoreCurrent(), openFiles(t)
	way, err := tunnel.Open(t.Context(), tunnel.Options{Destination: "bastion", ConfigFile: b.path("ssh_config")})
	require.NoError(t, err)
	defer way.Close()
	exchange := func() bool {
		conn, err := way.Dial(t.Context(), "tcp", address)
		if err != nil {
			return false
		}
		defer func() { assert.NoError(t, conn.Close()) }()
		require.NoError(t, conn.SetReadDeadline(time.Now()))
		_, err = conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		sent := strings.Repeat("0123456789abcdef", size/16)
		go func() { _, _ = io.WriteString(conn, sent) }()
		got, err := io.ReadAll(conn) // It ends only if the far end's close comes through.
		require.NoError(t, err)
		return string(got) == sent
	}
	require.True(t, exchange())

	thaw := b.freeze()
	impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = way.Dial(impatient, "tcp", address)
	require.EqualError(t, err, "timed out connecting through ssh")
	thaw()
	require.True(t, exchange())
	assert.EqualValues(t, 1, b.logins.Load(), "a dial that is given up does ssh no harm")

	for drops := range int32(3) {
		b.cut()
		b.mend()
		eventually(t, "a new login", func() bool { return b.logins.Load() > drops+1 && exchange() })
	}
	way.Close()
	eventually(t, "the sockets and goroutines to go", func() bool { return openFiles(t) <= files && goleak.Find(goroutines) == nil })
}
