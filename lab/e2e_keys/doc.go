// Package e2ekeys tests whylag keys, as a built binary, against real brokers.
package e2ekeys
