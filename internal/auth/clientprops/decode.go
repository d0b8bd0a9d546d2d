package clientprops

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotProperties = errors.New("not a Java properties file; write one key=value on each line")

// decode returns the values by key, both trimmed, with keys in lower case. The last of a repeated key wins.
//
// The two dialects differ. Java reads ISO 8859-1 and takes a backslash as an escape, while librdkafka
// takes each byte as it stands. A password must come out as it does for the tool that the file was made for.
func decode(content []byte) (map[string]string, error) {
	return decodeLines(content, func(line string) string { return line })
}

// decodeUTF8 is decode for a config provider's file, which Kafka reads as UTF-8.
func decodeUTF8(content []byte) (map[string]string, error) { return decodeLines(content, asUTF8) }

func decodeLines(content []byte, recode func(line string) string) (map[string]string, error) {
	text, _, err := transform.String(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), string(content))
	if err != nil || strings.ContainsRune(text, 0) || otherFormat.MatchString(text) {
		return nil, errNotProperties
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	values := map[string]string{}
	for line := range strings.Lines(inJavaSyntax(text, recode)) {
		if strings.IndexAny(line, "=:") == 0 {
			continue // Java takes it as an empty key, such as the underline of a heading.
		}
		parsed, err := loader.LoadBytes([]byte(line))
		if err != nil {
			return nil, errors.New(`not a Java properties file, as a \u lacks its four hex digits; write a backslash as \\`)
		}
		for key, value := range parsed.Map() {
			values[strings.ToLower(trim(key))] = trim(value)
		}
	}
	return values, nil
}

// inJavaSyntax rewrites a file of either dialect with one entry on each line, and no comments.
func inJavaSyntax(text string, recode func(line string) string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		// A space after a closing backslash cannot be seen, and is never meant.
		lines[i] = outerSpaces.ReplaceAllString(line, "$1")
	}
	librdkafka := isLibrdkafka(lines)

	var entries strings.Builder
	continued := false
	for _, line := range lines {
		if !continued && strings.IndexAny(line, "#!") == 0 {
			continue
		}
		if !continued && isLiteral(line, librdkafka) {
			line = strings.ReplaceAll(asUTF8(line), `\`, `\\`)
		} else {
			line = escapes.ReplaceAllStringFunc(recode(line), joinSurrogates)
		}
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		continued = backslashes%2 == 1
		if continued {
			entries.WriteString(line[:len(line)-1])
		} else {
			entries.WriteString(line + "\n")
		}
	}
	return entries.String()
}

// isLiteral says whether an entry is read as librdkafka reads it.
func isLiteral(line string, librdkafka bool) bool {
	key := keyOf(line)
	if key == commandKey {
		return !strings.HasSuffix(line, `\`)
	}
	return !strings.HasSuffix(key, ".pem") && (librdkafka || isLibrdkafkaKey(key))
}

// asUTF8 joins the letters that ISO 8859-1 has split, in a line whose bytes are UTF-8.
func asUTF8(line string) string {
	written, err := charmap.ISO8859_1.NewEncoder().String(line)
	if err != nil || !utf8.ValidString(written) {
		return line
	}
	return written
}

const (
	// space includes the no-break space of text pasted from a web page, which ISO 8859-1 reads as two letters.
	space = `(?:[ \t\f]|\x{c2}?\x{a0})`
	// splitLetter is the end of a letter such as à, whose last byte ISO 8859-1 reads as a no-break space.
	splitLetter = `[\x{80}-\x{9f}\x{a1}-\x{bf}\x{c3}-\x{df}]\x{a0}`
)

var outerSpaces = regexp.MustCompile(`^` + space + `+|(` + splitLetter + `)?` + space + `*$`)

// otherFormat is the start of JSON, XML, PEM or a JAAS file, each of which Java would read as junk keys.
var otherFormat = regexp.MustCompile(`^\s*(\{|<|-----BEGIN|\w+\s*\{)`)

// trim drops spaces, and a whole no-break space at either end. Unlike strings.TrimSpace it keeps half
// a letter that ISO 8859-1 has made into one.
func trim(text string) string {
	const noBreak = "\u00c2\u00a0"
	return strings.TrimFunc(strings.TrimSuffix(strings.TrimPrefix(text, noBreak), noBreak), func(r rune) bool { return r <= ' ' })
}

func keyOf(line string) string {
	line = strings.TrimSpace(line)
	if end := strings.IndexAny(line, "=: \t"); end >= 0 {
		line = line[:end]
	}
	return strings.ToLower(line)
}

func isLibrdkafka(lines []string) bool {
	has := func(test func(key string) bool) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return test(keyOf(line)) })
	}
	// Of the keys that librdkafka would refuse, these are the ones that a secured Java client cannot do without.
	return has(isLibrdkafkaKey) && !has(func(key string) bool {
		return key == "sasl.jaas.config" || key == "ssl.keystore.type" || key == "ssl.keystore.key" || strings.HasPrefix(key, "ssl.truststore.")
	})
}

var escapes = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}`)

// joinSurrogates does for a pair of \u escapes what the library does not.
func joinSurrogates(escape string) string {
	if escape == `\\` {
		return escape
	}
	high, _ := strconv.ParseUint(escape[2:6], 16, 16)
	low, _ := strconv.ParseUint(escape[8:], 16, 16)
	return string(utf16.DecodeRune(rune(high), rune(low)))
}
