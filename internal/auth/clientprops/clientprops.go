// Package clientprops reads a Kafka client properties file, as Kafka's own tools take it with
// --command-config or as kcat takes it with -F. Settings that do not concern a monitor are passed
// over. A security setting that cannot be honoured is refused by name. The file holds secrets, so an
// error names keys and paths, and quotes no other value.
package clientprops

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/whylag/whylag/internal/auth/smallfile"
	"github.com/whylag/whylag/kafka"
)

const maxFileBytes = 1 << 20

// Load gives a Config that holds the file's security settings, and its bootstrap.servers if any.
// It reads the stores that the file names, but contacts nobody and runs nothing.
func Load(path string) (kafka.Config, error) {
	content, err := smallfile.Read(path, maxFileBytes)
	if err != nil {
		return kafka.Config{}, fmt.Errorf("--command-config: %w", err)
	}
	config, err := parse(content, filepath.Dir(path))
	if err != nil {
		return kafka.Config{}, fmt.Errorf("%q: %w", path, err)
	}
	return config, nil
}

func parse(content []byte, dir string) (kafka.Config, error) {
	values, err := decode(content)
	if err != nil {
		return kafka.Config{}, err
	}
	s := settings{values: values, dir: dir}
	if err := s.resolveProviders(); err != nil {
		return kafka.Config{}, err
	}
	var config kafka.Config
	if brokers := s.get("bootstrap.servers", "metadata.broker.list"); brokers != "" {
		config.Bootstrap = []string{brokers}
	}

	stated := s.get("security.protocol")
	protocol := strings.ToUpper(cmp.Or(stated, "PLAINTEXT"))
	switch protocol {
	case "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL":
	default:
		return kafka.Config{}, errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, with no quotes or comment")
	}
	if stated == "" {
		return config, s.checkMeantAsPlaintext()
	}
	if strings.HasSuffix(protocol, "SSL") {
		if config.TLS, err = s.tls(); err != nil {
			return kafka.Config{}, err
		}
	}
	if strings.HasPrefix(protocol, "SASL") {
		if config.SASL, err = s.sasl(); err != nil {
			return kafka.Config{}, err
		}
	}
	return config, nil
}
