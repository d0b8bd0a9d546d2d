// Package clientprops reads the login from a Kafka client properties file, as Kafka's own tools
// take it with --command-config. Settings that do not concern a monitor are passed over. A security
// setting that cannot be honoured is refused by name. No error quotes the file, which holds secrets.
package clientprops

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/magiconair/properties"

	"github.com/whylag/whylag/kafka"
)

const maxFileBytes = 1 << 20

// Load gives a Config that holds the file's security settings.
func Load(path string) (kafka.Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return kafka.Config{}, fmt.Errorf("--command-config: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err != nil {
		return kafka.Config{}, fmt.Errorf("--command-config: %w", err)
	}
	config, err := parse(string(text))
	if err != nil {
		return kafka.Config{}, fmt.Errorf("%q: %w", path, err)
	}
	return config, nil
}

func parse(text string) (kafka.Config, error) {
	// The library does not join continued lines that end in CRLF.
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	props, err := loader.LoadBytes([]byte(text))
	if err != nil {
		return kafka.Config{}, errors.New("not a Java properties file; write one key=value on each line")
	}
	setting := func(key, fallback string) string {
		value, ok := props.Get(key)
		if !ok {
			return fallback
		}
		return strings.TrimSpace(value)
	}
	switch strings.ToUpper(setting("security.protocol", "PLAINTEXT")) {
	case "PLAINTEXT":
		return kafka.Config{}, nil
	case "SASL_PLAINTEXT":
	default:
		return kafka.Config{}, errors.New("this security.protocol is not supported; whylag speaks PLAINTEXT and SASL_PLAINTEXT")
	}
	if !strings.EqualFold(setting("sasl.mechanism", setting("sasl.mechanisms", "GSSAPI")), "PLAIN") {
		return kafka.Config{}, errors.New("this sasl.mechanism is not supported; whylag speaks PLAIN")
	}
	login := kafka.SASL{User: setting("sasl.username", ""), Password: setting("sasl.password", "")}
	for _, option := range jaasOption.FindAllStringSubmatch(setting("sasl.jaas.config", ""), -1) {
		value := jaasEscape.ReplaceAllString(option[2]+option[3], "$1") + option[4]
		switch option[1] {
		case "username":
			login.User = value
		case "password":
			login.Password = value
		}
	}
	if login.User == "" || login.Password == "" {
		return kafka.Config{}, errors.New(`the login is incomplete: sasl.jaas.config needs username="..." and password="..."`)
	}
	return kafka.Config{SASL: login}, nil
}

var (
	jaasOption = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))`)
	jaasEscape = regexp.MustCompile(`\\(.)`)
)
