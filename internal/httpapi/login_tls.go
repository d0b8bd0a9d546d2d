package httpapi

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
func (l Login) TLS(ctx context.Context) (config *tls.Config, err error) {
	if l.CA+l.Cert+l.Key == "" {
		return nil, nil
	}
	config = new(tls.Config)
	if l.CA != "" {
		if config.RootCAs, err = l.authorities(ctx); err != nil {
			return nil, err
		}
	}
	if l.Cert+l.Key != "" {
		config.Certificates, err = l.identities(ctx)
	}
	return config, err
}

// file is a flag that names one.
type file struct{ flag, path string }

func (l Login) authorities(ctx context.Context) (*x509.CertPool, error) {
	password, err := readPassword(ctx, l.Flag+"-ca-password", l.CAPassword)
	if err != nil {
		return nil, err
	}
	f := file{l.Flag + "-ca", l.CA}
	content, err := f.read()
	if err != nil {
		return nil, err
	}
	certificates, err := keystores.Trusted(content, password)
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, f.explain(err, l.Flag+"-ca-password")
}

func (l Login) identities(ctx context.Context) ([]tls.Certificate, error) {
	password, err := readPassword(ctx, l.Flag+"-key-password", l.KeyPassword)
	if err != nil {
		return nil, err
	}
	var all keystores.Store
	for _, f := range []file{{l.Flag + "-cert", l.Cert}, {l.Flag + "-key", l.Key}} {
		if f.path == "" {
			continue
		}
		content, err := f.read()
		if err != nil {
			return nil, err
		}
		store, err := keystores.Open(content, keystores.Passwords{Store: password, Key: password})
		if err != nil {
			return nil, f.explain(err, l.Flag+"-key-password")
		}
		all.Certificates = append(all.Certificates, store.Certificates...)
		all.Keys = append(all.Keys, store.Keys...)
	}
	identities, err := all.Identities()
	if err != nil {
		return nil, fmt.Errorf("%[1]s-cert and %[1]s-key must hold a certificate and its key: %[2]w", l.Flag, err)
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
