// Package e2esecurity tests TLS, each SASL mechanism and whylag doctor against one real broker with
// many listeners, a real KDC and a local OAuth issuer.
package e2esecurity
