package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/whylag/whylag/internal/advice"
)

// Handshake is what was seen of a TLS handshake, whether or not it succeeded.
type Handshake struct {
	Version uint16
	// Server and Client are the certificates that each side showed.
	Server, Client *x509.Certificate

	asked    bool // For a client certificate.
	withheld bool // There is one, but not of a kind that the broker asked for.
}

// secure wraps a connection in TLS, checking the host as it was given or advertised.
func (h *Handshake) secure(ctx context.Context, conn net.Conn, address string, given *tls.Config) (net.Conn, error) {
	config := given.Clone()
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address)
	}
	config.InsecureSkipVerify = true // VerifyConnection does it instead.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		h.Version = state.Version
		h.Server = state.PeerCertificates[0]
		if !given.InsecureSkipVerify {
			if err := verify(state.PeerCertificates, given.RootCAs, config.ServerName); err != nil {
				return err
			}
		}
		if given.VerifyConnection != nil {
			return given.VerifyConnection(state)
		}
		return nil
	}
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		h.asked = true
		chosen, err := h.choose(given, request)
		if err == nil && len(chosen.Certificate) > 0 {
			h.Client, _ = x509.ParseCertificate(chosen.Certificate[0])
		}
		return chosen, err
	}
	secured := tls.Client(conn, config)
	return secured, secured.HandshakeContext(ctx)
}

func (h *Handshake) choose(config *tls.Config, request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if config.GetClientCertificate != nil {
		return config.GetClientCertificate(request)
	}
	for _, certificate := range config.Certificates {
		if request.SupportsCertificate(&certificate) == nil {
			return &certificate, nil
		}
	}
	h.withheld = len(config.Certificates) > 0
	return &tls.Certificate{}, nil
}

// verify is the usual check, except that a certificate with no DNS names is matched by its common
// name. Kafka's own client does that, and many brokers have such a certificate from keytool.
func verify(chain []*x509.Certificate, roots *x509.CertPool, host string) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	leaf := *chain[0]
	if _, err := leaf.Verify(options); err != nil {
		return err
	}
	if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	return leaf.VerifyHostname(host)
}

// serverProblem says what is wrong with the broker's certificate, or is empty.
func serverProblem(err error) advice.Error {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return advice.New("the broker's certificate is for another host name", "use a name that it holds, with an address map if need be")
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		switch {
		case invalid.Reason != x509.Expired:
			return advice.New("the broker's certificate is not valid for a TLS server", "have it issued again")
		case time.Now().Before(invalid.Cert.NotBefore):
			return advice.New("the broker's certificate is not valid yet", "check this machine's clock")
		}
		return advice.New("the broker's certificate expired on "+day(invalid.Cert.NotAfter), "have it renewed, or check this machine's clock")
	}
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	_, noRoots := errors.AsType[x509.SystemRootsError](err)
	switch {
	case unknown && strings.Contains(err.Error(), "insecure algorithm"):
		return advice.New("the broker's certificate is signed with SHA-1 or MD5", "have it issued again with SHA-256")
	case unknown, noRoots:
		return advice.New("the broker's certificate is from an unknown CA", "name that CA in ssl.truststore.location or ssl.ca.location")
	}
	return advice.Error{}
}

// clientProblem explains a broker that hung up after asking for a certificate. Its alert is no guide:
// Java sends the same one for most causes, and a reset often overtakes it.
func (h *Handshake) clientProblem() advice.Error {
	switch now := time.Now(); {
	case h.withheld:
		return advice.New("the client certificate is not from a CA that the broker accepts", "check the key store, and that it holds the whole chain")
	case h.Client == nil:
		return advice.New("the broker asks for a client certificate", "set ssl.keystore.location, or ssl.certificate.location and ssl.key.location")
	case now.After(h.Client.NotAfter):
		return advice.New("the client certificate expired on "+day(h.Client.NotAfter), "have it renewed")
	case now.Before(h.Client.NotBefore):
		return advice.New("the client certificate is not valid yet", "check this machine's clock")
	}
	return advice.New("the broker hung up on the client certificate", "check that it trusts the issuer, and that the certificate is for client use")
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }
