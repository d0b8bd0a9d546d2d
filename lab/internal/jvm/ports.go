package jvm

import (
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
)

// Ports come from below the ranges that kernels hand out. Otherwise an outgoing connection could
// take one in the seconds before the JVM binds it.
const firstPort, portCount = 15000, 15000

// Loopback returns host:port for a port on 127.0.0.1.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// FreePorts returns n different loopback ports on which nothing listens.
func FreePorts(n int) ([]int, error) {
	var ports []int
	for failures := 0; len(ports) < n; {
		port := firstPort + rand.IntN(portCount)
		if slices.Contains(ports, port) {
			continue
		}
		listener, err := net.Listen("tcp", Loopback(port))
		if err != nil {
			failures++
			if failures > 100 {
				return nil, fmt.Errorf("no free loopback port: %w", err)
			}
			continue
		}
		if err := listener.Close(); err != nil {
			return nil, err
		}
		ports = append(ports, port)
	}
	return ports, nil
}
