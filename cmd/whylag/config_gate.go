package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/flink"
	"github.com/whylag/whylag/internal/config"
)

// gate turns away the variables and keys that do not go with what beats them.
type gate struct {
	flags *pflag.FlagSet
	// withheld are the keys that were turned away as being for another cluster.
	withheld []string
}

// choices are sets of flags that make one choice together, so they all come from the same place.
// A job from the file, beside a group that was typed, would give a verdict on neither.
func choices() [][]string {
	return [][]string{{"group", "job", "topic", "backlog"}, {"json", "csv"}, {"flink-token", "flink-user"}, {"flink-token", "flink-password"}}
}

func (g *gate) admit(offer config.Offer) bool {
	if g.flags.Lookup(offer.Flag).Annotations[typedOnly] != nil {
		return false
	}
	isAbove := func(name string) bool { return slices.Contains(offer.Above, name) }
	for _, choice := range choices() {
		if slices.Contains(choice, offer.Flag) && slices.ContainsFunc(choice, isAbove) {
			return false
		}
	}
	if (offer.Flag == "group" || offer.Flag == "job") && isAbove("flink") && flink.JobInURL(g.text("flink")) != "" {
		return false
	}
	if g.isIdle(offer) {
		return false
	}
	if offer.ByDefault && g.isForAnotherCluster(offer) {
		g.withheld = append(g.withheld, offer.Flag)
		return false
	}
	return true
}

func (g *gate) text(name string) string {
	value := g.flags.Lookup(name).Value
	if list, ok := value.(pflag.SliceValue); ok {
		return strings.Join(list.GetSlice(), ",")
	}
	return value.String()
}

// isIdle finds what this run has no use for, and would be refused or misled by.
func (g *gate) isIdle(offer config.Offer) bool {
	lacks := func(names ...string) bool {
		return offer.InFile != nil && !slices.ContainsFunc(names, func(name string) bool { return g.flags.Changed(name) || len(offer.InFile(name)) > 0 })
	}
	switch offer.Flag {
	case "processing", "capacity", "peak", "parallelism", "partitions", "max-parallelism", "free-slots":
		return !g.flags.Changed("backlog") // Any of them would make a plan an offline one.
	case "latency-slo":
		return lacks("flink")
	case "sink-topic":
		return lacks("bootstrap-server", "command-config")
	}
	return false
}
