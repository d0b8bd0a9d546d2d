package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const originNote = "origin"

// Origin is the variable, or the file and line, that filled a flag. It is empty for any other flag.
func Origin(flag *pflag.Flag) string { return strings.Join(flag.Annotations[originNote], "") }

// InFile says whether the file filled a flag.
func InFile(flag *pflag.Flag) bool { return Origin(flag) != "" && Origin(flag) != Variable(flag.Name) }

// IsTyped says whether a flag was on the command line.
func IsTyped(flag *pflag.Flag) bool { return flag != nil && flag.Changed && Origin(flag) == "" }

var flagInText = regexp.MustCompile(`(?:^|\s)(--[a-z0-9-]+|-[a-z]\b)`)

// WithOrigins says where a flag that an error names was set, if the user did not type it.
func WithOrigins(err error, flags *pflag.FlagSet) string {
	var origins []string
	for _, match := range flagInText.FindAllStringSubmatch(err.Error(), -1) {
		flag := flags.Lookup(match[1][2:])
		if len(match[1]) == 2 {
			flag = flags.ShorthandLookup(match[1][1:])
		}
		if flag != nil && Origin(flag) != "" {
			origins = append(origins, fmt.Sprintf(" (%s is from %s)", match[1], Origin(flag)))
		}
	}
	return err.Error() + strings.Join(slices.Compact(origins), "")
}
