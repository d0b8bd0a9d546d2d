package clientprops

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whylag/whylag/internal/auth/keystores"
	"github.com/whylag/whylag/internal/auth/smallfile"
)

// content is the file that a key ending in .location names, or any other key's own value.
func (s settings) content(key string) ([]byte, error) {
	if strings.HasSuffix(key, ".location") {
		return s.read(key)
	}
	return []byte(s.get(key)), nil
}

// checkType refuses a store that is no file, such as PKCS11. Among files, the content tells the type.
func (s settings) checkType(key string) error {
	if !slices.Contains([]string{"", "JKS", "PKCS12", "PEM"}, strings.ToUpper(s.get(key))) {
		return fmt.Errorf("this %s is not supported; use JKS, PKCS12 or PEM", key)
	}
	return nil
}

// roots reads the CAs from the first of the keys that is set. It is nil for the system's.
func (s settings) roots(keys ...string) (*x509.CertPool, error) {
	key, value := s.find(keys...)
	store := key[:max(0, strings.LastIndex(key, "."))]
	if err := s.checkType(cmp.Or(store, "ssl.truststore") + ".type"); err != nil {
		return nil, err
	}
	if key == "" || value == "probe" { // That is librdkafka's word for the system's.
		return nil, nil
	}
	certificates := certificatesIn(s.locate(value))
	if len(certificates) == 0 {
		content, err := s.content(key)
		if err != nil {
			return nil, err
		}
		if certificates, err = keystores.Trusted(content, s.get(store+".password")); err != nil {
			return nil, storeError(key, store+".password", err)
		}
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

// jvmRoots are what Kafka's tools trust where the file names no CA. They are nil for the system's.
func (s settings) jvmRoots() (*x509.CertPool, error) {
	const name = "javax.net.ssl.trustStore"
	path := javaProperty(name)
	if _, missing := os.Stat(path); missing == nil && !slices.ContainsFunc(s.keys(), isLibrdkafkaKey) {
		store := settings{values: map[string]string{"store.location": path, "store.password": javaProperty(name + "Password")}}
		roots, err := store.roots("store.location")
		if err != nil {
			return nil, errors.New("the " + name + " in KAFKA_OPTS cannot be read; check it and its password with keytool -list")
		}
		return roots, nil
	}
	return nil, nil
}

// certificatesIn reads a folder of CAs, which librdkafka takes in place of a file.
func certificatesIn(dir string) []*x509.Certificate {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	var certificates []*x509.Certificate
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := smallfile.Read(path, maxStoreBytes)
			found, _ := keystores.Trusted(content, "")
			certificates = append(certificates, found...)
		}
	}
	return certificates
}

// identities pools the keys and certificates of every spelling, and then pairs them.
func (s settings) identities() ([]tls.Certificate, error) {
	if err := s.checkType("ssl.keystore.type"); err != nil {
		return nil, err
	}
	passwords := keystores.Passwords{Store: s.get("ssl.keystore.password"), Key: s.get("ssl.key.password")}
	var pooled keystores.Store
	var used []string
	for _, key := range []string{
		"ssl.keystore.location", "ssl.keystore.key", "ssl.keystore.certificate.chain",
		"ssl.key.location", "ssl.key.pem", "ssl.certificate.location", "ssl.certificate.pem",
	} {
		if s.get(key) == "" {
			continue
		}
		content, err := s.content(key)
		if err != nil {
			return nil, err
		}
		store, err := keystores.Open(content, passwords)
		if err != nil {
			return nil, storeError(key, "ssl.keystore.password", err)
		}
		pooled.Keys = append(pooled.Keys, store.Keys...)
		pooled.Certificates = append(pooled.Certificates, store.Certificates...)
		used = append(used, key)
	}
	// Java takes a key store with no key, and then shows no certificate. People name their trust store twice.
	if len(used) == 0 || len(pooled.Keys) == 0 && slices.Equal(used, []string{"ssl.keystore.location"}) {
		return nil, nil
	}
	identities, err := pooled.Identities()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give the client's key together with its certificate", strings.Join(used, " and "), err)
	}
	return identities, nil
}

func storeError(key, passwordKey string, err error) error {
	switch {
	case errors.Is(err, keystores.ErrStorePassword):
		return fmt.Errorf("%s: %w; check %s", key, err, passwordKey)
	case errors.Is(err, keystores.ErrKeyPassword):
		return fmt.Errorf("%s: %w; check ssl.key.password", key, err)
	}
	return fmt.Errorf("%s: %w", key, err)
}
