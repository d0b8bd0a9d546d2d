package httplogin

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// maxFileBytes is many times a system's whole bundle of CAs.
const maxFileBytes = 4 << 20

// TLS is nil if no file is named.
func (o Options) TLS() (*tls.Config, error) {
	if o.CA+o.Cert+o.Key == "" {
		return nil, nil
	}
	config := new(tls.Config)
	if o.CA != "" {
		authorities, err := readPEM("--flink-ca", o.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--flink-ca: %q holds no certificate", o.CA)
		}
	}
	if o.Cert+o.Key == "" {
		return config, nil
	}
	pair, err := o.clientCertificate()
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

func (o Options) clientCertificate() (none tls.Certificate, _ error) {
	if o.Cert == "" {
		return none, errors.New("--flink-key needs its certificate: add --flink-cert")
	}
	chain, err := readPEM("--flink-cert", o.Cert)
	key, keyFile := chain, cmp.Or(o.Key, o.Cert)
	if err == nil && keyFile != o.Cert {
		key, err = readPEM("--flink-key", keyFile)
	}
	switch {
	case err != nil:
		return none, err
	case !bytes.Contains(key, []byte("PRIVATE KEY-----")):
		return none, fmt.Errorf("%q holds no private key: give its file with --flink-key", keyFile)
	case bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY")), bytes.Contains(key, []byte("Proc-Type: 4,ENCRYPTED")):
		return none, fmt.Errorf("the key in %q is encrypted: give --flink-key <(openssl pkey -in FILE)", keyFile)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return none, fmt.Errorf("%q and %q are not a certificate and its key", o.Cert, keyFile)
	}
	return pair, nil
}

func readPEM(flag, path string) ([]byte, error) {
	var content []byte
	file, err := os.Open(path)
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
		_ = file.Close()
	}
	switch failed, unreadable := errors.AsType[*fs.PathError](err); {
	case unreadable:
		return nil, fmt.Errorf("%s: cannot read %q: %w", flag, path, failed.Err)
	case len(content) > maxFileBytes:
		return nil, fmt.Errorf("%s: %q is larger than 4 MB", flag, path)
	case !bytes.Contains(content, []byte("-----BEGIN ")):
		return nil, fmt.Errorf("%s: %q is not PEM: export it with keytool -exportcert -rfc, or openssl pkcs12", flag, path)
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}
