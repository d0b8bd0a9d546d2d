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
	plainNumber = regexp.MustCompile(`^(\d{1,15}(\.\d+)?|\.\d+)$`)
	// Commas count as separators only in groups of three: "1,5" may mean one and a half.
	groupedNumber = regexp.MustCompile(`^[1-9]\d{0,2}([,_' \x{a0}\x{202f}]\d{3}){1,4}(\.\d+)?$`)
	separator     = regexp.MustCompile(`[^\d.]`)
	// Nobody writes a decimal with a needless zero like this, but much of the world writes thousands so.
	dottedThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d\d0$`)
	unitWord        = regexp.MustCompile(`(s)ec(?:ond)?s?|(m)in(?:ute)?s?|(h)(?:ou)?rs?|(d)ays?`)
	leadingDays     = regexp.MustCompile(`^(\d{1,4})d(.*)$`)
)

// ParseDuration reads 90s, 1m30s, 5 min or 2d, in either letter case. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = unitWord.ReplaceAllString(strings.ToLower(strings.Join(strings.Fields(text), "")), "$1$2$3$4")
	if plainNumber.MatchString(text) {
		text += "s"
	}
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ := strconv.Atoi(parts[1])
		text = strconv.Itoa(24*days) + "h" + parts[2]
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("write a duration such as 30s, 5m or 1h30m")
	}
	return d, nil
}

// ParseQuantity reads 5000, 5,000, 5k or 1.5M, with or without "/s".
func ParseQuantity(text string) (float64, error) {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "/s"))
	exponent := ""
	switch {
	case strings.HasSuffix(text, "m"):
		return 0, errors.New(`"m" could mean million or milli: write M, or a decimal such as 0.5`)
	case dottedThousands.MatchString(text):
		return 0, errors.New("the point could mark thousands or a fraction: leave out the point, or the last zeros")
	case strings.HasSuffix(text, "k"), strings.HasSuffix(text, "K"):
		exponent = "e3"
		text = strings.TrimSpace(text[:len(text)-1])
	case strings.HasSuffix(text, "M"):
		exponent = "e6"
		text = strings.TrimSpace(text[:len(text)-1])
	}
	if groupedNumber.MatchString(text) {
		text = separator.ReplaceAllString(text, "")
	}
	value, err := strconv.ParseFloat(text+exponent, 64)
	if err != nil || !plainNumber.MatchString(text) {
		return 0, errors.New("write a number such as 1.5, 5000, 5,000 or 5k")
	}
	return value, nil
}

// ParseShare reads 80% or 0.8. It is more than 0, and 1 at most.
func ParseShare(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number = strings.TrimSpace(number)
	share, err := strconv.ParseFloat(number, 64)
	if isPercent {
		share /= 100
	}
	if err != nil || !plainNumber.MatchString(number) || share <= 0 || share > 1 {
		return 0, errors.New("write a share such as 80% or 0.8")
	}
	return share, nil
}

// ParseSwitch reads true, yes, on or 1, and their opposites, in either letter case.
func ParseSwitch(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("write true or false")
}
