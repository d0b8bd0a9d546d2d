package clientprops

import (
	"bytes"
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
	marked := slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) })
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || bytes.ContainsRune(content, 0) || otherFormat.Match(content) {
		return nil, errNotProperties
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n")
	librdkafka := isLibrdkafka(lines)

	var text strings.Builder
	continued := false
	for _, line := range lines {
		// A space after a closing backslash cannot be seen, and is never meant.
		line = strings.Trim(line, " \t\f\u00a0")
		key := keyOf(line)
		literal := !continued && !strings.HasSuffix(key, ".pem") && (librdkafka || isLibrdkafkaKey(key))
		if !continued && key == commandKey {
			literal = !strings.HasSuffix(line, `\`)
		}
		if !utf8.ValidString(line) || !literal && !marked {
			line, _ = charmap.ISO8859_1.NewDecoder().String(line)
		}
		if literal {
			line = strings.ReplaceAll(line, `\`, `\\`)
		} else {
			line = escapes.ReplaceAllStringFunc(line, joinSurrogates)
		}
		isComment := !continued && strings.IndexAny(line, "#!") == 0
		continued = !isComment && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		if continued {
			text.WriteString(line[:len(line)-1])
		} else if !isComment {
			text.WriteString(line + "\n")
		}
	}

	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	values := map[string]string{}
	for line := range strings.Lines(text.String()) {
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
