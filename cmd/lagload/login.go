package main

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/whylag/whylag/internal/auth/clientprops"
)

// clientOptions takes no brokers from the properties, and nothing from whylag's config file or
// variables: where to write is always typed.
func (f *loadFlags) clientOptions() ([]kgo.Opt, error) {
	options := []kgo.Opt{kgo.SeedBrokers(f.bootstrap...), kgo.ClientID("lagload")}
	if f.commandConfig == "" {
		return options, nil
	}
	config, err := clientprops.Load(f.commandConfig)
	if err != nil {
		return nil, err
	}
	if config.TLS != nil {
		options = append(options, kgo.DialTLSConfig(config.TLS))
	}
	login := config.SASL
	salted := scram.Auth{User: login.User, Pass: login.Password, IsToken: login.Delegated}
	switch login.Mechanism {
	case "", "PLAIN":
		if login.User != "" {
			options = append(options, kgo.SASL(plain.Auth{User: login.User, Pass: login.Password}.AsMechanism()))
		}
	case "SCRAM-SHA-256":
		options = append(options, kgo.SASL(salted.AsSha256Mechanism()))
	case "SCRAM-SHA-512":
		options = append(options, kgo.SASL(salted.AsSha512Mechanism()))
	default:
		return nil, fmt.Errorf("cannot log in with %s: give --command-config a PLAIN or SCRAM login, or a client certificate", login.Mechanism)
	}
	return options, nil
}
