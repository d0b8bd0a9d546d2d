package jvm

import (
	"regexp"
	"strings"
)

// wrapper is the class in which Flink carries an exception from one JVM to another.
const wrapper = "org.apache.flink.util.SerializedThrowable: "

// className insists on a package, so that a message of one word does not pass for a class.
var className = regexp.MustCompile(`^([\pL_$][\pL\d_$]*\.)+[\pL_$][\pL\d_$]*$`)

// RootCause returns the class of the innermost cause in a stack trace, or "" if it names none.
func RootCause(trace string) string {
	var class string
	// A true cause follows a frame, which is indented. Any other is a line of some message.
	followsFrame := false
	for line := range strings.Lines(trace) {
		heading, isCause := strings.CutPrefix(line, "Caused by: ")
		if isCause && followsFrame {
			name, _, _ := strings.Cut(strings.TrimPrefix(heading, wrapper), ":")
			name = strings.TrimSpace(name)
			if className.MatchString(name) {
				class = name
			}
		}
		// A cause that was thrown without a stack has no frames of its own.
		followsFrame = strings.HasPrefix(line, "\t") || (isCause && followsFrame)
	}
	return class
}
