package tui

import (
	"fmt"
	"strings"

	"github.com/muesli/termenv"
)

// Color says how many colours to use.
type Color uint8

// The choices of Color.
const (
	ColorAuto Color = iota // By NO_COLOR, TERM and COLORTERM.
	Color256
	Color16
	ColorNever
)

// ParseColor reads auto, always, 256, 16 or never.
func ParseColor(word string) (Color, error) {
	switch word {
	case "auto":
		return ColorAuto, nil
	case "always", "256":
		return Color256, nil
	case "16":
		return Color16, nil
	case "never":
		return ColorNever, nil
	default:
		return ColorAuto, fmt.Errorf("%q is not one of auto, always, 256, 16 and never", word)
	}
}

// profile does its own detection, because termenv gives no colour to plain screen, tmux or putty.
func (c Color) profile(getenv func(string) string) termenv.Profile {
	term := getenv("TERM")
	switch {
	case c == Color256:
		return termenv.ANSI256
	case c == Color16:
		return termenv.ANSI
	case c == ColorNever, getenv("NO_COLOR") != "", term == "", term == "dumb", strings.HasPrefix(term, "vt1"), strings.HasPrefix(term, "vt2"):
		return termenv.Ascii
	case getenv("COLORTERM") != "":
		return termenv.ANSI256
	}
	for _, rich := range []string{"256", "direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"} {
		if strings.Contains(term, rich) {
			return termenv.ANSI256
		}
	}
	return termenv.ANSI
}
