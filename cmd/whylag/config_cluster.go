package main

import (
	"net/url"
	"slices"
	"strings"

	"github.com/whylag/whylag/internal/auth/clientprops"
	"github.com/whylag/whylag/internal/config"
)

// isForAnotherCluster keeps a default context's credentials from a host that it does not name. Its
// bastion and its other source are kept away too: -b localhost would read the bastion's broker, and
// judge it by a job that reads another.
func (g *gate) isForAnotherCluster(offer config.Offer) bool {
	var address string
	var isLogin bool
	switch offer.Flag {
	case "command-config", "run", "webhook", "state": // A runbook acts on and remembers one cluster, as a login opens one.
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
	if len(g.givenHosts(offer, address)) > 0 {
		return isLogin && g.hostOf(offer, address) == foreignHost
	}
	hosts := []host{g.hostOf(offer, "bootstrap-server"), g.hostOf(offer, "flink")}
	return slices.Contains(hosts, foreignHost) && !slices.Contains(hosts, ownHost)
}

// givenHosts are those that the command line or a variable has set an address flag to.
func (g *gate) givenHosts(offer config.Offer, address string) []string {
	isGiven := func(name string) bool {
		return slices.Contains(offer.Above, name) && !config.InFile(g.flags.Lookup(name))
	}
	if isGiven(address) {
		return hostsOf(g.text(address))
	}
	if address == "bootstrap-server" && isGiven("command-config") {
		if flag, ok := g.flags.Lookup("command-config").Value.(propertiesFlag); ok {
			properties, _ := flag.kafka.properties() // It reports a bad file when it settles.
			return hostsOf(strings.Join(properties.Bootstrap, ","))
		}
	}
	return nil
}

// host is how an address that was given compares with the file's.
type host int

const (
	unknownHost host = iota // One of the two is missing.
	ownHost
	foreignHost
)

func (g *gate) hostOf(offer config.Offer, address string) host {
	given := g.givenHosts(offer, address)
	if len(given) == 0 {
		return unknownHost
	}
	named := offer.InFile(address)
	if paths := offer.InFile("command-config"); address == "bootstrap-server" && len(paths) > 0 {
		properties, _ := clientprops.Load(paths[0]) // A bad file is reported if it is used.
		named = append(named, properties.Bootstrap...)
	}
	own := hostsOf(strings.Join(named, ","))
	switch {
	case len(own) == 0:
		return unknownHost
	case slices.ContainsFunc(given, func(name string) bool { return slices.Contains(own, name) }):
		return ownHost
	}
	return foreignHost
}

// hostsOf reads URLs, or brokers' addresses.
func hostsOf(list string) (hosts []string) {
	for _, address := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		address, _, _ = strings.Cut(address, "#")
		if !strings.Contains(address, "://") {
			address = "//" + address
		}
		if parsed, err := url.Parse(address); err == nil {
			address = parsed.Hostname()
		}
		hosts = append(hosts, strings.ToLower(address))
	}
	return hosts
}
