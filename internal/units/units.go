// Package units reads durations and quantities as people type them.
package units

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	plainNumber = regexp.MustCompile(`^\d{1,15}(\.\d+)?$`)
	// Commas count as separators only in groups of three: "1,5" may mean one and a half.
	groupedNumber = regexp.MustCompile(`^[1-9]\d{0,2}([,_]\d{3}){1,4}(\.\d+)?$`)
)

// ParseDuration reads 90s, 1m30s or 2h, in either letter case. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if plainNumber.MatchString(text) {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("write a duration such as 30s, 5m or 1h30m")
	}
	return d, nil
}

// ParseQuantity reads 5000, 5,000, 5k or 1.5M, with or without "/s".
func ParseQuantity(text string) (float64, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), "/s")
	scale := 1.0
	switch {
	case strings.HasSuffix(text, "m"):
		return 0, errors.New(`"m" could mean million or milli: write M, or a decimal such as 0.5`)
	case strings.HasSuffix(text, "k"), strings.HasSuffix(text, "K"):
		scale, text = 1e3, text[:len(text)-1]
	case strings.HasSuffix(text, "M"):
		scale, text = 1e6, text[:len(text)-1]
	}
	if groupedNumber.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !plainNumber.MatchString(text) {
		return 0, errors.New("write a number such as 1.5, 5000, 5,000 or 5k")
	}
	return value * scale, nil
}
