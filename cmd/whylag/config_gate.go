package main

import (
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/flink"
	"github.com/whylag/whylag/internal/config"
)

// gate turns away the variables and keys that do not go with what beats them.
type gate struct {
	flags *pflag.FlagSet
	// withheld are the keys of logins that were turned away.
	withheld []string
}

// choices are sets of flags that make one choice together, so they all come from the same place.
// A job from the file, beside a group that was typed, would give a verdict on neither.
func choices() [][]string {
	return [][]string{{"group", "job", "topic", "backlog"}, {"json", "csv"}, {"flink-token", "flink-user"}, {"flink-token", "flink-password"}}
}

func (g *gate) admit(offer config.Offer) bool {
	isAbove := func(name string) bool { return slices.Contains(offer.Above, name) }
	for _, choice := range choices() {
		if slices.Contains(choice, offer.Flag) && slices.ContainsFunc(choice, isAbove) {
			return false
		}
	}
	if (offer.Flag == "group" || offer.Flag == "job") && isAbove("flink") && flink.JobInURL(g.text("flink")) != "" {
		return false
	}
	if offer.ByDefault && g.isLoginForElsewhere(offer) {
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

// isLoginForElsewhere keeps a default context's credentials from a host that it does not name.
func (g *gate) isLoginForElsewhere(offer config.Offer) bool {
	var address string
	switch offer.Flag {
	case "command-config", "run", "webhook": // A runbook acts on one cluster, as a login opens one.
		address = "bootstrap-server"
	case "flink-user", "flink-password", "flink-token", "flink-header", "flink-cert", "flink-key", "flink-ca":
		address = "flink"
	}
	if !slices.Contains(offer.Above, address) || config.InFile(g.flags.Lookup(address)) {
		return false
	}
	own := hostsOf(strings.Join(offer.InFile(address), ","))
	given := hostsOf(g.text(address))
	return len(own) > 0 && len(given) > 0 && !slices.ContainsFunc(given, func(host string) bool { return slices.Contains(own, host) })
}

// hostsOf reads URLs, or brokers' addresses.
func hostsOf(list string) (hosts []string) {
	for _, address := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if address, _, _ = strings.Cut(address, "#"); !strings.Contains(address, "://") {
			address = "//" + address
		}
		if parsed, err := url.Parse(address); err == nil {
			address = parsed.Hostname()
		}
		hosts = append(hosts, strings.ToLower(address))
	}
	return hosts
}
