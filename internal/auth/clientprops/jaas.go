package clientprops

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// jaasEntry is one login module and its options, with names in lower case.
type jaasEntry struct {
	class   string
	options map[string]string
	// extensions keep their letter case, which a broker heeds.
	extensions map[string]string
}

var (
	// A line pasted from a web page may have no-break spaces, which in UTF-8 are two bytes.
	jaasSkipped = regexp.MustCompile(`^(?:\s|\x{c2}?\x{a0}|//.*|(?s:/\*.*?\*/))*`)
	jaasWord    = regexp.MustCompile(`^[\w.$-]+`)
	jaasQuoted  = regexp.MustCompile(`^"(?:[^"\\\n]|\\.)*"|^'(?:[^'\\\n]|\\.)*'`)
	jaasBare    = regexp.MustCompile(`^[!#-&(-:<-~]+`) // ASCII but for spaces, quotes and semicolons.
	jaasEscape  = regexp.MustCompile(`\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// jaasScanner is the text that is still to be read.
type jaasScanner string

func (j *jaasScanner) skip() { *j = (*j)[len(jaasSkipped.FindString(string(*j))):] }

func (j *jaasScanner) take(pattern *regexp.Regexp) string {
	j.skip()
	token := pattern.FindString(string(*j))
	*j = (*j)[len(token):]
	return token
}

func (j *jaasScanner) accept(mark string) bool {
	j.skip()
	after, found := strings.CutPrefix(string(*j), mark)
	*j = jaasScanner(after)
	return found
}

func (j *jaasScanner) ended() bool {
	j.skip()
	return *j == ""
}

// parseJAAS reads the value of sasl.jaas.config.
func parseJAAS(text string) (jaasEntry, error) {
	j := jaasScanner(text)
	entry, err := j.entry()
	if err == nil && !j.ended() {
		err = errors.New("there is more after the semicolon; give one login module, and put values in double quotes")
	}
	return entry, err
}

// parseJAASFile returns the KafkaClient entry of a JAAS file.
func parseJAASFile(text string) (jaasEntry, error) {
	for j := jaasScanner(strings.TrimPrefix(text, "\ufeff")); !j.ended(); j.accept(";") {
		section := j.take(jaasWord)
		if section == "" || !j.accept("{") {
			return jaasEntry{}, errors.New("not a JAAS file; write KafkaClient { ... };")
		}
		for !j.accept("}") {
			if entry, err := j.entry(); err != nil || section == "KafkaClient" {
				return entry, err
			}
		}
	}
	return jaasEntry{}, errors.New("there is no KafkaClient section")
}

func (j *jaasScanner) entry() (jaasEntry, error) {
	entry := jaasEntry{class: j.take(jaasWord), options: map[string]string{}, extensions: map[string]string{}}
	if !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(j.take(jaasWord))) {
		return jaasEntry{}, errors.New(`it must begin with a login module's class and the word "required", outside any quotes`)
	}
	for !j.accept(";") {
		if j.ended() { // Options may have been lost with a missing backslash.
			return jaasEntry{}, errors.New(`it does not end with a semicolon; add one, and end each continued line with \`)
		}
		name := j.take(jaasWord)
		if name == "" || !j.accept("=") {
			return jaasEntry{}, errors.New(`write each option as name="value", and a quote inside a value as \\"`)
		}
		value := j.take(jaasQuoted)
		if value != "" {
			value = jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], unescapeJAAS)
		} else if value = j.take(jaasBare); value == "" {
			return jaasEntry{}, errors.New(`a value is missing or not closed; put it in straight double quotes`)
		}
		if extension, found := strings.CutPrefix(name, "extension_"); found {
			entry.extensions[extension] = value
		} else if extension, found := strings.CutPrefix(name, "oauth.sasl.extension."); found { // Strimzi's spelling.
			entry.extensions[extension] = value
		} else {
			entry.options[strings.ToLower(name)] = value
		}
	}
	return entry, nil
}

// unescapeJAAS follows Java's StreamTokenizer, which Kafka reads the entry with.
func unescapeJAAS(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1]
	}
	return escape[1:]
}
