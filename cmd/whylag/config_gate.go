package main

import (
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/flink"
	"github.com/whylag/whylag/internal/clientprops"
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

// isForAnotherCluster keeps a default context's credentials from a host that it does not name. Its
// bastion and its other source are kept away too: -b localhost would read the bastion's broker, and
// judge it by a job that reads another.
func (g *gate) isForAnotherCluster(offer config.Offer) bool {
	var address string
	var isLogin bool
	switch offer.Flag {
	case "command-config", "run", "webhook": // A runbook acts on one cluster, as a login opens one.
		address, isLogin = "bootstrap-server", true
	case "flink-user", "flink-password", "flink-token", "flink-header", "flink-cert", "flink-key", "flink-ca":
		address, isLogin = "flink", true
	case "bootstrap-server", "group", "sink-topic":
		address = "bootstrap-server"
	case "flink", "job", "latency-slo":
		address = "flink"
	case "ssh", "socks5":
	default:
		return false
	}
	if g.isGiven(offer, address) {
		return isLogin && g.hostOf(offer, address) == foreignHost
	}
	hosts := []host{g.hostOf(offer, "bootstrap-server"), g.hostOf(offer, "flink")}
	return slices.Contains(hosts, foreignHost) && !slices.Contains(hosts, ownHost)
}

// isGiven says that the command line or a variable has set a flag.
func (g *gate) isGiven(offer config.Offer, name string) bool {
	return slices.Contains(offer.Above, name) && !config.InFile(g.flags.Lookup(name))
}

// host is how an address that was given compares with the file's.
type host int

const (
	unknownHost host = iota // One of the two is missing.
	ownHost
	foreignHost
)

func (g *gate) hostOf(offer config.Offer, address string) host {
	if !g.isGiven(offer, address) {
		return unknownHost
	}
	named := offer.InFile(address)
	if paths := offer.InFile("command-config"); address == "bootstrap-server" && len(paths) > 0 {
		properties, _ := clientprops.Load(paths[0]) // A bad file is reported if it is used.
		named = append(named, properties.Bootstrap...)
	}
	own, given := hostsOf(strings.Join(named, ",")), hostsOf(g.text(address))
	switch {
	case len(own) == 0 || len(given) == 0:
		return unknownHost
	case slices.ContainsFunc(given, func(name string) bool { return slices.Contains(own, name) }):
		return ownHost
	}
	return foreignHost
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
