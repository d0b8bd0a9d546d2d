package service_test

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/service"
)

func TestTheLimitIsSharedByAllClients(t *testing.T) {
	const clients, callsEach, limit = 4, 10, 200
	database, err := service.Start(limit)
	require.NoError(t, err)
	defer database.Stop()

	began := time.Now()
	var connections []net.Conn
	for range clients {
		connection, err := net.Dial("tcp", jvm.Loopback(database.Port()))
		require.NoError(t, err)
		_, err = connection.Write(bytes.Repeat([]byte{1}, callsEach))
		require.NoError(t, err)
		connections = append(connections, connection)
	}
	for _, connection := range connections {
		_, err := io.ReadFull(connection, make([]byte, callsEach))
		require.NoError(t, err)
		require.NoError(t, connection.Close())
	}
	require.GreaterOrEqual(t, time.Since(began), clients*callsEach*time.Second/limit)
	require.EqualValues(t, clients*callsEach, database.Served())
}

func TestAClientWaitsOutTheLatencyAndFailsOnceTheServiceHasGone(t *testing.T) {
	const latency = 20 * time.Millisecond
	lookups, err := service.Start(0)
	require.NoError(t, err)
	defer lookups.Stop()
	lookups.SetLatency(latency)
	client, err := service.Dial(lookups.Port())
	require.NoError(t, err)
	defer client.Close()

	began := time.Now()
	require.NoError(t, client.Call())
	require.GreaterOrEqual(t, time.Since(began), latency)

	lookups.SetLatency(time.Hour)
	lookups.Stop()
	require.ErrorContains(t, client.Call(), "calling the lab's service")
}
