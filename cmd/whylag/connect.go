package main

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/flink"
	"github.com/whylag/whylag/internal/clientprops"
	"github.com/whylag/whylag/kafka"
)

// kafkaFlags say which brokers and group to read.
type kafkaFlags struct {
	bootstrap     []string
	group         string
	commandConfig string
}

func (k *kafkaFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringSliceVarP(&k.bootstrap, "bootstrap-server", "b", nil, "Kafka `brokers` as host:port, separated by commas")
	flags.StringVarP(&k.group, "group", "g", "", "consumer `group`")
	flags.StringVar(&k.commandConfig, "command-config", "", "Kafka client properties `file` with the login")
}

// openKafka contacts nobody.
func (k *kafkaFlags) openKafka(clock func() time.Duration) (*kafka.Reader, error) {
	var config kafka.Config
	if k.commandConfig != "" {
		var err error
		if config, err = clientprops.Load(k.commandConfig); err != nil {
			return nil, err
		}
	}
	config.Bootstrap, config.Clock = k.bootstrap, clock
	return kafka.New(config)
}

// openFlink contacts nobody.
func (w *watchFlags) openFlink(clock func() time.Duration) (*flink.Reader, error) {
	return flink.New(flink.Config{URL: w.flink, Clock: clock})
}
