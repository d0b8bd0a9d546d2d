package main

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui"
)

// screenFlags say how to draw.
type screenFlags struct {
	ascii bool
	color string
}

func (s *screenFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&s.ascii, "ascii", !localeIsUTF8(), "draw with ASCII only (default: by the locale)")
	flags.Lookup("ascii").DefValue = "false"
	flags.StringVar(&s.color, "color", "auto", "`when` to use colour: auto, always, 256, 16 or never")
}

// localeIsUTF8 trusts an unset locale, as in most containers, and distrusts one set to anything else.
func localeIsUTF8() bool {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(os.Getenv(name)); locale != "" {
			return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
		}
	}
	return true
}

func (s *screenFlags) options() (tui.Options, error) {
	color, err := tui.ParseColor(s.color)
	return tui.Options{ASCII: s.ascii, Color: color}, err
}

func (s *screenFlags) style() model.Style { return model.Style{ASCII: s.ascii} }
