// Package e2etunnel tests the ways to a cluster, with the whylag binary: a real sshd, SOCKS5, an
// address map, and HTTPS in front of real Flink. Every server is the test's own, on loopback.
package e2etunnel
