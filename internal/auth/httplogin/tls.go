package httplogin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/whylag/whylag/internal/auth/keystores"
	"github.com/whylag/whylag/internal/auth/secret"
	"github.com/whylag/whylag/internal/auth/smallfile"
)

// maxFileBytes is many times a system's whole bundle of CAs.
const maxFileBytes = 4 << 20

// TLS is nil if no file is named. A command that gives a password may ask on the terminal.
func (o Options) TLS(ctx context.Context) (config *tls.Config, err error) {
	if o.CA+o.Cert+o.Key == "" {
		return nil, nil
	}
	config = new(tls.Config)
	if o.CA != "" {
		if config.RootCAs, err = o.authorities(ctx); err != nil {
			return nil, err
		}
	}
	if o.Cert+o.Key != "" {
		config.Certificates, err = o.identities(ctx)
	}
	return config, err
}

// file is a flag that names one.
type file struct{ flag, path string }

func (o Options) authorities(ctx context.Context) (*x509.CertPool, error) {
	password, err := readPassword(ctx, "--flink-ca-password", o.CAPassword)
	if err != nil {
		return nil, err
	}
	f := file{"--flink-ca", o.CA}
	content, err := f.read()
	if err != nil {
		return nil, err
	}
	certificates, err := keystores.Trusted(content, password)
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, f.explain(err, "--flink-ca-password")
}

func (o Options) identities(ctx context.Context) ([]tls.Certificate, error) {
	password, err := readPassword(ctx, "--flink-key-password", o.KeyPassword)
	if err != nil {
		return nil, err
	}
	var all keystores.Store
	for _, f := range []file{{"--flink-cert", o.Cert}, {"--flink-key", o.Key}} {
		if f.path == "" {
			continue
		}
		content, err := f.read()
		if err != nil {
			return nil, err
		}
		store, err := keystores.Open(content, keystores.Passwords{Store: password, Key: password})
		if err != nil {
			return nil, f.explain(err, "--flink-key-password")
		}
		all.Certificates = append(all.Certificates, store.Certificates...)
		all.Keys = append(all.Keys, store.Keys...)
	}
	identities, err := all.Identities()
	if err != nil {
		return nil, fmt.Errorf("--flink-cert and --flink-key must hold a certificate and its key: %w", err)
	}
	return identities, nil
}

func readPassword(ctx context.Context, flag, text string) (password string, err error) {
	if text == "" {
		return "", nil
	}
	if password, err = secret.Read(ctx, text); err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	return password, nil
}

func (f file) read() ([]byte, error) {
	content, err := smallfile.Read(f.path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.flag, err)
	}
	return content, nil
}

func (f file) explain(err error, passwordFlag string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keystores.ErrStorePassword), errors.Is(err, keystores.ErrKeyPassword):
		return fmt.Errorf("%s %q: %w; check %s", f.flag, f.path, err, passwordFlag)
	}
	return fmt.Errorf("%s %q: %w", f.flag, f.path, err)
}
