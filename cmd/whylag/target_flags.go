package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/internal/cli/units"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// registerTarget adds the flags that say which drain is wanted.
func registerTarget(flags *pflag.FlagSet, s *sample.Settings) {
	t := &s.Target
	flags.Var(countFlag{&t.Below}, "below", "lag in records that counts as drained (default: caught up)")
	flags.Var(lengthFlag{durationFlag{&t.Within}}, "within", "time in which a backlog should be drained (default: 30m in a plan, no limit in wait)")
	flags.Var(pauseFlag{&t.Restart}, "restart", "pause that a rescale costs (default: 5m, or 30s for a group's members)")
	flags.Var(shareFlag{&t.Utilisation}, "utilisation", "share of capacity that input should take (default: 70%)")
	flags.Var(lengthFlag{durationFlag{&t.Burst}}, "burst", "length of the 2x burst that capacity is held against (default: 10m)")
	flags.Var(lengthFlag{durationFlag{&s.Lateness}}, "lateness", "watermark delay that raises an alert (default: the SLO, and at least 5m)")
}

// lengthFlag is a duration that cannot be 0, which would read as not given.
type lengthFlag struct{ durationFlag }

func (l lengthFlag) Set(text string) error {
	if err := l.durationFlag.Set(text); err != nil || *l.value > 0 {
		return err
	}
	return errors.New("write a duration of more than 0")
}

// pauseFlag is a duration for which 0 is a choice.
type pauseFlag struct{ value *opt.Opt[time.Duration] }

func (p pauseFlag) Type() string   { return "duration" }
func (p pauseFlag) String() string { return durationFlag{&p.value.Value}.String() }

func (p pauseFlag) Set(text string) error {
	p.value.Known = true
	return durationFlag{&p.value.Value}.Set(text)
}

type countFlag struct{ value *int64 }

func (c countFlag) Type() string { return "number" }

func (c countFlag) String() string {
	if *c.value == 0 {
		return ""
	}
	return strconv.FormatInt(*c.value, 10)
}

func (c countFlag) Set(text string) error {
	value, err := units.ParseQuantity(text)
	if !strings.ContainsAny(text, "0123456789") || math.Abs(value-math.Round(value)) > 1e-6 || value > 1e18 {
		return errors.New("write a whole number, such as 5000 or 5k")
	}
	*c.value = int64(math.Round(value))
	return err
}

type shareFlag struct{ value *float64 }

func (s shareFlag) Type() string { return "share" }

func (s shareFlag) String() string {
	if *s.value == 0 {
		return ""
	}
	return text.Style{}.Share(*s.value)
}

func (s shareFlag) Set(text string) error {
	value, err := units.ParseShare(text)
	if err != nil || value < 0.01 {
		return errors.New("write a share from 1% to 100%, such as 70% or 0.7")
	}
	*s.value = value
	return nil
}
