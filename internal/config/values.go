package config

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/whylag/whylag/internal/auth/secret"
	"github.com/whylag/whylag/internal/cli/units"
)

// The types of flag whose values get more than their text. A flag whose help calls its value a
// `file` is a path too, and so is the first item of a `program`, if it has a slash.
const (
	PathType   = "path"
	SecretType = "secret"
)

// texts turns a key's value into what would be typed after its flag, once for each item of a list.
func (e entry) texts(flag *pflag.Flag) ([]string, error) {
	if flag.Value.Type() == SecretType {
		source, err := e.source()
		return []string{source}, err
	}
	items := []entry{e}
	if isList(flag) {
		items = e.items()
	}
	var texts []string
	for _, item := range items {
		if joiner := pairJoiner(flag); joiner != "" && item.value.Kind == yaml.MappingNode {
			pairs, err := item.pairs(joiner)
			if err != nil {
				return nil, err
			}
			texts = append(texts, pairs...)
			continue
		}
		text, err := item.text()
		if err != nil {
			return nil, err
		}
		placeholder, _ := pflag.UnquoteUsage(flag)
		isProgram := placeholder == "program" && len(texts) == 0 && strings.Contains(text, "/")
		if flag.Value.Type() == PathType || placeholder == "file" || isProgram {
			text = e.pathOf(text)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func isList(flag *pflag.Flag) bool {
	_, isSlice := flag.Value.(pflag.SliceValue)
	return isSlice
}

// pairJoiner is the sign in a flag whose help calls its value `from=to` or `name:value`.
func pairJoiner(flag *pflag.Flag) string {
	placeholder, _ := pflag.UnquoteUsage(flag)
	if at := strings.IndexAny(placeholder, "=:"); at >= 0 && isList(flag) {
		return placeholder[at : at+1]
	}
	return ""
}

func (e entry) pairs(joiner string) ([]string, error) {
	entries, err := e.entries(strings.ToLower)
	var pairs []string
	for _, pair := range entries {
		value, err := pair.text()
		if _, notSource := secret.Parse(value); pair.value.Kind == yaml.MappingNode || notSource == nil {
			value, err = pair.source()
		}
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, pair.key+joiner+value)
	}
	return pairs, err
}

// pathOf starts a relative path from the config file's folder.
func (e entry) pathOf(path string) string {
	path = secret.ExpandHome(path)
	if filepath.IsAbs(path) {
		return path
	}
	dir, _ := filepath.Abs(filepath.Dir(e.value.path)) // Empty if the working folder is gone.
	return filepath.Join(dir, path)
}

// source reads {file: PATH}, {env: NAME} or {command: LINE or [ARGUMENTS]}, or a flag's spelling.
func (e entry) source() (string, error) {
	text, err := e.text()
	if e.value.Kind == yaml.MappingNode {
		text, err = e.sourceInMapping()
	}
	// A webhook's URL need not be secret. The flags that take no URL refuse it on use.
	if err != nil || strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") {
		return text, err
	}
	source, err := secret.Parse(text)
	if err != nil {
		return "", e.errorf("%q takes {file: PATH}, {env: NAME} or {command: LINE}, never the secret itself", e.key)
	}
	if source.Kind == secret.File {
		source.Place = e.pathOf(source.Place)
	}
	return source.String(), nil
}

// sourceInMapping is blank for any other mapping, which may be a secret that starts with a brace.
func (e entry) sourceInMapping() (string, error) {
	fields, _ := e.fields([]string{secret.File, secret.Env, secret.Command})
	if len(fields) != 1 {
		return "", nil
	}
	field := fields[0]
	if field.key != secret.Command || field.value.Kind != yaml.SequenceNode {
		text, err := field.text()
		return field.key + ":" + text, err
	}
	line := secret.Command + ":"
	for _, item := range field.items() {
		argument, err := item.text()
		if err != nil {
			return "", err
		}
		line += " '" + strings.ReplaceAll(secret.ExpandHome(argument), "'", `'\''`) + "'"
	}
	return line, nil
}

var betweenItems = regexp.MustCompile(`\s*[,\n][\s,]*`)

// set marks the flag as changed, but does not add it to those that [pflag.FlagSet.Visit] finds. So
// Visit still tells what was typed.
func set(flag *pflag.Flag, text string) error {
	switch flag.Value.Type() {
	case "bool":
		on, err := units.ParseSwitch(text)
		if err != nil {
			return err
		}
		text = strconv.FormatBool(on)
	case "int", "int32", "int64": // pflag would read 010 as 8.
		if number, err := units.ParseQuantity(text); err == nil {
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
	case "stringSlice":
		text = strings.Trim(betweenItems.ReplaceAllString(text, ","), ",")
	}
	flag.Changed = true
	return flag.Value.Set(text)
}
