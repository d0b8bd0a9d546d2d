package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whylag/whylag/flink"
	"github.com/whylag/whylag/internal/auth/clientprops"
	"github.com/whylag/whylag/internal/auth/secret"
	"github.com/whylag/whylag/internal/config"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/internal/net/route"
	"github.com/whylag/whylag/kafka"
)

// kafkaFlags say which brokers and group to read, and by which route.
type kafkaFlags struct {
	bootstrap     []string
	group         string
	commandConfig string
	// properties gives what commandConfig holds. It reads the file once, as that may be a pipe.
	properties func() (kafka.Config, error)

	route          route.Options
	socks5Password string
}

func (k *kafkaFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	k.properties = sync.OnceValues(func() (kafka.Config, error) {
		if k.commandConfig == "" {
			return kafka.Config{}, nil
		}
		return clientprops.Load(k.commandConfig)
	})
	flags.StringSliceVarP(&k.bootstrap, "bootstrap-server", "b", nil, "Kafka `brokers` as host:port, separated by commas")
	flags.StringVarP(&k.group, "group", "g", "", "consumer `group`")
	flags.Var(propertiesFlag{pathFlag{&k.commandConfig}, k}, "command-config", "Kafka client properties `file` with TLS and the login")
	flags.StringVar(&k.route.SSH.Destination, "ssh", "", "reach Kafka and Flink through ssh to `[user@]host`")
	flags.Var(pathFlag{&k.route.SSH.ConfigFile}, "ssh-config", "`file` in place of ssh's usual config")
	flags.StringVar(&k.route.SOCKS5, "socks5", "", "reach Kafka and Flink through the SOCKS5 proxy at `[user@]host:port`")
	flags.Var(secretFlag{&k.socks5Password}, "socks5-password", "the proxy's password, "+secretUsage)
	flags.StringSliceVar(&k.route.Map, "address-map", nil, "connect elsewhere for an advertised address, as `from=to`; may be repeated")
}

// propertiesFlag is --command-config.
type propertiesFlag struct {
	pathFlag
	kafka *kafkaFlags
}

// settle lets the file's brokers stand in for a missing -b. If it was typed or is from a variable,
// they also beat the config file's, to which its login may not belong.
func (p propertiesFlag) settle(flags *pflag.FlagSet, _ config.Rules) error {
	k := p.kafka
	properties, err := k.properties()
	outranks := !config.InFile(flags.Lookup("command-config")) && config.InFile(flags.Lookup("bootstrap-server"))
	if len(properties.Bootstrap) > 0 && (len(k.bootstrap) == 0 || outranks) {
		k.bootstrap = properties.Bootstrap
	}
	return err
}

// connection is how a command reaches its sources. Every reader is made from one, so that a
// command logs in to a bastion once. Close it after the readers.
type connection struct {
	kafka kafka.Config
	flink httpapi.Config

	route   *route.Route
	secrets *secret.Keeper
}

// connect is for a command that reads only Kafka. It contacts neither Kafka nor Flink, but ssh and
// the commands that give secrets may ask on the terminal: call it before the screen opens.
func (k *kafkaFlags) connect(cmd *cobra.Command) (*connection, error) {
	return k.connectWith(cmd, &flinkFlags{})
}

// connect is the same for both sources.
func (w *watchFlags) connect(cmd *cobra.Command) (*connection, error) {
	return w.connectWith(cmd, &w.flinkFlags)
}

func (k *kafkaFlags) connectWith(cmd *cobra.Command, f *flinkFlags) (_ *connection, err error) {
	properties, err := k.properties()
	if err != nil {
		return nil, err
	}
	c := &connection{kafka: properties, secrets: secret.NewKeeper(cmd.Context())}
	defer func() {
		if err != nil {
			c.secrets.Close()
		}
	}()
	if f.flink != "" {
		if c.flink, err = f.flinkLogin.Config(cmd.Context(), flink.Service(), f.flink, c.secrets); err != nil {
			return nil, err
		}
	}
	options := k.route
	if k.socks5Password != "" && options.SOCKS5 != "" {
		if options.SOCKS5Password, err = secret.Read(cmd.Context(), k.socks5Password); err != nil {
			return nil, fmt.Errorf("--socks5-password: %w", err)
		}
	}
	if onTerminal(cmd.ErrOrStderr()) {
		options.SSH.Terminal = cmd.ErrOrStderr()
	}
	if c.route, err = route.Open(cmd.Context(), options); err != nil {
		return nil, err
	}
	c.kafka.Bootstrap, c.kafka.Dial, c.flink.Dial = k.bootstrap, c.route.Dial, c.route.Dial
	return c, nil
}

func (c *connection) Close() {
	c.route.Close()
	c.secrets.Close()
}

// openKafka contacts nobody.
func (c *connection) openKafka(clock func() time.Duration) (*kafka.Reader, error) {
	timed := c.kafka
	timed.Clock = clock
	return kafka.New(timed)
}

// openFlink contacts nobody.
func (c *connection) openFlink(clock func() time.Duration) (*flink.Reader, error) {
	timed := c.flink
	timed.Clock = clock
	return flink.New(timed)
}
