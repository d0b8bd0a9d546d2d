package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// node is a YAML value, with aliases followed.
type node struct {
	*yaml.Node
	path string
}

// entry is a key and its value.
type entry struct {
	key   string
	line  int
	value node
}

func (n node) child(child *yaml.Node) node {
	if child.Kind == yaml.AliasNode {
		child = child.Alias
	}
	return node{child, n.path}
}

func (e entry) place() string { return fmt.Sprintf("%s:%d", e.value.path, e.line) }

func (e entry) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", e.place(), fmt.Errorf(format, args...))
}

func (n node) isBlank() bool {
	return n.Kind == yaml.ScalarNode && (n.Tag == "!!null" || strings.TrimSpace(n.Value) == "")
}

// text is the value as it was written, so that 007 and no stay what they are.
func (e entry) text() (string, error) {
	text := strings.TrimSpace(e.value.Value)
	switch {
	case e.value.Kind != yaml.ScalarNode:
		return "", e.errorf("%q takes one value", e.key)
	case e.value.isBlank():
		return "", nil
	case !strings.HasPrefix(e.value.Tag, "!!"):
		return "", e.errorf("the value of %q starts with !, so it needs quotes", e.key)
	}
	return text, e.checkTyping(text)
}

func (e entry) checkTyping(text string) error {
	if strings.ContainsRune(text, unicode.ReplacementChar) {
		return e.errorf("this line is not UTF-8: save the file as UTF-8")
	}
	if strings.IndexAny(text, "“”‘’„") == 0 {
		return e.errorf(`this line has curly quotes: write " or '`)
	}
	return nil
}

// entries are those of a mapping, with merges (<<) applied. same gives equal keys one spelling.
func (e entry) entries(same func(string) string) ([]entry, error) {
	if e.value.isBlank() {
		return nil, nil
	}
	if e.value.Kind != yaml.MappingNode {
		return nil, e.errorf(`%q takes indented lines of "key: value", with a space after the colon`, e.key)
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(e.value.Content, 2) {
		key := e.value.child(pair[0])
		child := entry{strings.TrimRight(key.Value, " "), pair[0].Line, e.value.child(pair[1])}
		if err := child.checkTyping(child.key); err != nil {
			return nil, err
		}
		if key.Tag == "!!merge" {
			for _, source := range child.items() {
				more, err := source.entries(same)
				if err != nil {
					return nil, err
				}
				merged = append(merged, more...)
			}
			continue
		}
		if line, repeated := lines[same(child.key)]; repeated {
			return nil, child.errorf("%q is already set on line %d: keep one", child.key, line)
		}
		own, lines[same(child.key)] = append(own, child), child.line
	}
	for _, child := range merged {
		if _, overridden := lines[same(child.key)]; !overridden {
			own, lines[same(child.key)] = append(own, child), child.line
		}
	}
	return own, nil
}

// items are those of a list, or else the value itself.
func (e entry) items() []entry {
	if e.value.Kind != yaml.SequenceNode {
		return []entry{e}
	}
	items := make([]entry, len(e.value.Content))
	for i, item := range e.value.Content {
		items[i] = entry{e.key, item.Line, e.value.child(item)}
	}
	return items
}

// fields are entries whose keys must be known ones, and are returned in the known spelling.
func (e entry) fields(known []string) ([]entry, error) {
	fields, err := e.entries(fold)
	for i, field := range fields {
		at := slices.IndexFunc(known, func(name string) bool { return fold(name) == fold(field.key) })
		if at < 0 {
			return nil, field.unknown(known)
		}
		fields[i].key = known[at]
	}
	return fields, err
}

func (e entry) unknown(known []string) error {
	switch {
	case strings.Trim(e.key, "0123456789") == "":
		return e.errorf("a comma inside { } ends a value: put the number in quotes")
	case strings.ContainsRune(e.key, '\u00a0'):
		return e.errorf("this line has a no-break space: type ordinary spaces")
	case strings.ContainsAny(e.key, ":="): // The rest may be a secret.
		return e.errorf(`write "key: value", with a space after the colon`)
	}
	return e.errorf("unknown key %q; the nearest known one is %q", e.key, nearest(e.key, known))
}

// fold makes latency-slo, latency_slo, LatencySLO and --latency-slo one key.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

func exactly(name string) string { return name }

func nearest(typed string, known []string) string {
	typed = fold(typed[:min(len(typed), 64)])
	distance := func(name string) int {
		name = fold(name)
		edits := levenshtein.ComputeDistance(typed, name)
		if len(typed) > 2 && (strings.Contains(name, typed) || strings.HasPrefix(typed, name)) {
			return min(100*edits, 200+edits) // A part of a name is nearer than three edits.
		}
		return 100*edits + max(len(typed)-len(name), len(name)-len(typed))
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
