package clientprops

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/whylag/whylag/internal/auth/smallfile"
)

const maxStoreBytes = 8 << 20

// settings are the keys of a properties file, or the options of a JAAS entry.
type settings struct {
	values map[string]string // By key in lower case.
	dir    string            // Of the properties file.
}

// find returns the first of the keys that has a value.
func (s settings) find(keys ...string) (key, value string) {
	for _, key := range keys {
		if value := s.values[strings.ToLower(key)]; value != "" {
			return key, value
		}
	}
	return "", ""
}

func (s settings) get(keys ...string) string {
	_, value := s.find(keys...)
	return value
}

func (s settings) keys() []string { return slices.Sorted(maps.Keys(s.values)) }

func (s settings) flag(key string, fallback bool) (bool, error) {
	switch strings.ToLower(s.get(key)) {
	case "":
		return fallback, nil
	case "true", "t", "1":
		return true, nil
	case "false", "f", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s must be true or false", key)
}

func (s settings) list(key string) []string {
	return strings.FieldsFunc(s.get(key), func(r rune) bool { return r == ',' || r == ' ' })
}

// locate finds a file where Java would, and failing that beside the properties file, under the home
// folder for ~/, or by its name read as UTF-8.
func (s settings) locate(path string) string {
	if path == "" {
		return ""
	}
	places := []string{path}
	if raw, err := charmap.ISO8859_1.NewEncoder().String(path); err == nil {
		places = append(places, raw)
	}
	for _, name := range places {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
			places = append(places, filepath.Join(home, name[2:]))
		} else if !filepath.IsAbs(name) {
			places = append(places, filepath.Join(s.dir, name))
		}
	}
	for _, place := range places {
		if _, err := os.Stat(place); err == nil {
			return place
		}
	}
	return path
}

// notAPath is a sign of a key pasted in place of a path, or of a line that has swallowed the next.
var notAPath = regexp.MustCompile(`-----|=|\.password|\n|[^/]{100}`)

// read returns the file that a key names.
func (s settings) read(key string) ([]byte, error) {
	path := s.get(key)
	content, err := smallfile.Read(s.locate(path), maxStoreBytes)
	if err != nil && notAPath.MatchString(path) {
		return nil, fmt.Errorf("%s must be the path of a file", key)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return content, nil
}
