package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/internal/cli/units"
	"github.com/whylag/whylag/internal/load"
)

// These bounds catch a slip of the hand.
const (
	longestRun  = 24 * time.Hour
	highestRate = 1e6
)

type loadFlags struct {
	bootstrap            []string
	topic, commandConfig string
	profile              load.Profile
	hot                  load.HotKey
	spread, dryRun       bool
}

func (f *loadFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	duration := func(into *time.Duration, name, usage string) {
		flags.Func(name, usage, parseInto(into, units.ParseDuration))
	}
	flags.StringSliceVarP(&f.bootstrap, "bootstrap-server", "b", nil, "Kafka `brokers` as host:port, separated by commas")
	flags.StringVar(&f.commandConfig, "command-config", "", "Kafka client properties `file` with TLS and a PLAIN or SCRAM login")
	flags.StringVar(&f.topic, "topic", "", "the `topic` to write to")
	flags.Func("rate", "`number` of records a second, outside bursts", parseInto(&f.profile.Rate, units.ParseQuantity))
	duration(&f.profile.Length, "for", "`duration` after which it stops, at most 24h")
	flags.Func("burst", "`factor` by which a burst multiplies the rate", parseInto(&f.profile.Burst.Factor, parseFactor))
	duration(&f.profile.Burst.After, "burst-after", "`duration` before the first burst")
	duration(&f.profile.Burst.Length, "burst-for", "`duration` of a burst")
	duration(&f.profile.Burst.Every, "burst-every", "`duration` from the start of one burst to the next (default: only one)")
	flags.Func("hot-share", "`share` of the records that have the hot key, such as 60%", parseInto(&f.hot.Share, units.ParseShare))
	flags.StringVar(&f.hot.Customer, "hot-key", "customer-hot", "the hot `key`")
	flags.BoolVar(&f.spread, "spread", false, "spread the hot key over all partitions, so that it is hot only after a keyBy")
	flags.BoolVar(&f.dryRun, "dry-run", false, "say what would be written, and connect to nothing")
}

func parseInto[T time.Duration | float64](into *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*into, err = parse(text)
		return err
	}
}

// parseFactor reads 2, 2x or 2×.
func parseFactor(text string) (float64, error) {
	return units.ParseQuantity(strings.TrimRight(text, "xX×"))
}

func (f *loadFlags) validate(flags *pflag.FlagSet) error {
	p, burst := f.profile, f.profile.Burst
	bursts := burst != load.Burst{} || flags.Changed("burst")
	switch {
	case len(f.bootstrap) == 0:
		return errors.New("give the brokers with -b; see lagload --help")
	case f.topic == "":
		return errors.New("give the topic to write to with --topic")
	case p.Rate == 0:
		return errors.New("give the records a second with --rate, such as --rate 500")
	case p.Length == 0 || p.Length > longestRun:
		return errors.New("say when to stop with --for, such as --for 10m; at most 24h")
	case bursts && (burst.Factor <= 1 || burst.Length == 0):
		return errors.New("a burst needs a --burst above 1 and a --burst-for, such as --burst 2 --burst-for 10m")
	case bursts && burst.After >= p.Length:
		return errors.New("the burst would never begin: make --burst-after shorter than --for")
	case burst.Every > 0 && burst.Every <= burst.Length:
		return errors.New("the bursts would run together: make --burst-every longer than --burst-for")
	case p.Rate*max(burst.Factor, 1) > highestRate:
		return fmt.Errorf("the rate would pass %.0f records a second: lower --rate, and run several for more", highestRate)
	case f.hot.Share == 0 && (f.spread || flags.Changed("hot-key")):
		return errors.New("a hot key needs its share, such as --hot-share 60%")
	}
	return nil
}

func (f *loadFlags) mix() load.Mix {
	if f.hot.Share == 0 {
		return load.Mix{}
	}
	return load.Mix{HotKeys: []load.HotKey{f.hot}, ByCustomer: !f.spread}
}
