// Package config fills a command's flags from WHYLAG_* variables and from the config file. A key
// or variable has the name of its flag, so a new flag needs nothing here.
package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whylag/whylag/model/sample"
)

// version is the newest format. Keys are added without raising it; it rises only if the meaning of
// a file would change, and the older formats are then still read.
const version = 1

// file is a config file. All of it is checked, whichever context is used.
type file struct {
	path           string
	shared         section
	contexts       []section
	defaultContext *entry
}

// section is the top level, or a context.
type section struct {
	name      string
	flags     []entry
	alerts    sample.AlertRules
	overrides []sample.Override
	links     []sample.Subject
}

// parse takes the names of every command's flags.
func parse(path string, content []byte, flagNames []string) (*file, error) {
	root, err := parseYAML(path, content)
	if err != nil {
		return nil, err
	}
	// The version comes first, as it explains any key that is not known.
	if err := checkVersion(root); err != nil {
		return nil, err
	}
	sectionKeys := append([]string{"alerts", "groups", "jobs"}, flagNames...)
	fields, err := root.fields(append([]string{"version", "context", "contexts"}, sectionKeys...))
	if err != nil {
		return nil, err
	}
	f := &file{path: path}
	for _, field := range fields {
		switch field.key {
		case "version":
		case "context":
			f.defaultContext = &field
		case "contexts":
			err = f.addContexts(field, sectionKeys)
		default:
			err = f.shared.add(field)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func checkVersion(root entry) error {
	entries, err := root.entries(fold)
	for _, e := range entries {
		if fold(e.key) != "version" {
			continue
		}
		text, _ := e.text()
		number, err := strconv.ParseFloat(strings.TrimPrefix(text, "v"), 64)
		if err == nil && number > version {
			return e.errorf("this file is of version %v, and this whylag reads up to version %d: update whylag", number, version)
		} else if number != version {
			return e.errorf("write version: %d", version)
		}
	}
	return err
}

func (f *file) addContexts(contexts entry, keys []string) error {
	entries, err := contexts.entries(strings.ToLower)
	for _, context := range entries {
		fields, err := context.fields(keys)
		if err != nil {
			return err
		}
		s := section{name: context.key}
		for _, field := range fields {
			if err := s.add(field); err != nil {
				return err
			}
		}
		f.contexts = append(f.contexts, s)
	}
	return err
}

func (s *section) add(field entry) (err error) {
	switch field.key {
	case "alerts":
		s.alerts, err = parseAlerts(field)
	case "groups", "jobs":
		err = s.addSubjects(field)
	default:
		s.flags = append(s.flags, field)
	}
	return err
}

// context returns the one that is named, else the default one, else the only one, else an empty one.
func (f *file) context(name string) (_ section, err error) {
	where := f.path
	if name == "" && f.defaultContext != nil {
		where = f.defaultContext.place()
		if name, err = f.defaultContext.text(); err != nil {
			return section{}, err
		}
	}
	var names []string
	for _, s := range f.contexts {
		if strings.EqualFold(s.name, name) || (name == "" && len(f.contexts) == 1) {
			return s, nil
		}
		names = append(names, s.name)
	}
	switch {
	case name == "":
		return section{}, nil
	case len(names) == 0:
		return section{}, fmt.Errorf("%s: no context is named %q: the file has no contexts", where, name)
	}
	return section{}, fmt.Errorf("%s: no context is named %q; the nearest is %q, of %q",
		where, name, nearest(name, names), slices.Sorted(slices.Values(names)))
}
