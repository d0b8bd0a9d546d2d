package clientprops

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whylag/whylag/internal/auth/smallfile"
)

// reference is ${provider:key} or ${provider:path:key}.
var reference = regexp.MustCompile(`\$\{([^}:]+):(?:([^}]*?):)?([^}]*)\}`)

// resolveProviders fills in references as Kafka does: only for those named in config.providers, so
// that any other ${...} stays part of a password.
func (s settings) resolveProviders() error {
	providers := s.list("config.providers")
	for _, key := range s.keys() {
		if !isSecurityKey(key) && key != "bootstrap.servers" {
			continue
		}
		var failure error
		s.values[key] = reference.ReplaceAllStringFunc(s.values[key], func(text string) string {
			parts := reference.FindStringSubmatch(text)
			if !slices.Contains(providers, parts[1]) {
				return text
			}
			value, err := s.provide(parts[1], parts[2], parts[3])
			if err != nil {
				failure = fmt.Errorf("%s: %w", nameOf(key), err)
			}
			return value
		})
		if failure != nil {
			return failure
		}
	}
	return nil
}

func (s settings) provide(provider, path, name string) (string, error) {
	classKey := "config.providers." + provider + ".class"
	switch className(s.get(classKey)) {
	case "EnvVarConfigProvider":
		if value, set := os.LookupEnv(name); set {
			return value, nil
		}
		return "", fmt.Errorf("the variable %q is not set", name)
	case "DirectoryConfigProvider":
		content, err := smallfile.Read(s.locate(filepath.Join(path, name)), maxFileBytes)
		return strings.TrimRight(string(content), "\r\n"), err
	case "FileConfigProvider":
		content, err := smallfile.Read(s.locate(path), maxFileBytes)
		if err != nil {
			return "", err
		}
		values, err := decodeUTF8(content)
		if value, set := values[strings.ToLower(name)]; set && err == nil {
			return value, nil
		}
		return "", fmt.Errorf("%q has no key %q", path, name)
	}
	return "", fmt.Errorf("%q is not supported; use Kafka's FileConfigProvider, DirectoryConfigProvider or EnvVarConfigProvider", classKey)
}

// className drops the package, which Flink and others change by shading.
func className(class string) string { return class[strings.LastIndex(class, ".")+1:] }
