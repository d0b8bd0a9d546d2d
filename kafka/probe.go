package kafka

import (
	"context"
	"crypto/x509"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// Step is a step of connecting to a broker.
type Step int

// The steps, in order.
const (
	StepName  = Step(wire.StepName)
	StepTCP   = Step(wire.StepTCP)
	StepTLS   = Step(wire.StepTLS)
	StepLogin = Step(wire.StepLogin)
	StepKafka = Step(wire.StepKafka) // The first request.
)

// Probe is how one fresh connection went.
type Probe struct {
	Address string
	// Broker is the id of the broker that advertises the address. It is unknown for a bootstrap address.
	Broker opt.Opt[int32]
	// Failure is nil if the broker answered. Otherwise Failed is the step that did not work.
	Failure *sample.Failure
	Failed  Step
	// Dialled says that the Config's Dial made the connection, so the name may have been looked up elsewhere.
	Dialled bool
	// TLSVersion is 0 without TLS. The certificates are those that were shown, accepted or not.
	TLSVersion                           uint16
	ServerCertificate, ClientCertificate *x509.Certificate
	// Unverified says that the Config turns off the usual check of the broker's certificate.
	Unverified bool
	// Mechanism is empty without SASL.
	Mechanism string
}

const probesAtOnce = 32

// Probe connects afresh to each bootstrap address, and then to each broker that they advertise.
func (r *Reader) Probe(ctx context.Context) []Probe {
	probes := make([]Probe, len(r.bootstrap))
	for i, address := range r.bootstrap {
		probes[i].Address = address
	}
	var advertised []Probe
	for _, broker := range r.probeAll(ctx, probes) {
		advertised = append(advertised, Probe{Address: broker.Address, Broker: opt.Some(broker.ID)})
	}
	r.probeAll(ctx, advertised)
	return append(probes, advertised...)
}

// probeAll fills in the probes, and returns the brokers as named by the first that answered.
func (r *Reader) probeAll(ctx context.Context, probes []Probe) []sample.Broker {
	named := make([][]sample.Broker, len(probes))
	var all errgroup.Group
	all.SetLimit(probesAtOnce)
	for i := range probes {
		all.Go(func() error {
			named[i] = r.probe(ctx, &probes[i])
			return nil
		})
	}
	_ = all.Wait()
	if first := slices.IndexFunc(named, func(brokers []sample.Broker) bool { return brokers != nil }); first >= 0 {
		return named[first]
	}
	return nil
}

func (r *Reader) probe(ctx context.Context, probe *Probe) []sample.Broker {
	conn := wire.NewConn(probe.Address, r.options)
	defer conn.Close()
	metadata, fault := conn.Metadata(ctx, nil, false)
	if fault != nil {
		probe.Failure = fault.Failure
		probe.Failed = Step(fault.Step)
	}
	seen := conn.Handshake()
	probe.TLSVersion = seen.Version
	probe.ServerCertificate = seen.Server
	probe.ClientCertificate = seen.Client
	probe.Dialled = r.dialled
	probe.Unverified = r.options.TLS != nil && r.options.TLS.InsecureSkipVerify
	if r.options.Login != nil {
		probe.Mechanism = r.options.Login.Name()
	}
	return metadata.Brokers
}

// Unreadable returns those of the topics on which SampleKeys would lack the Read right. It reads no
// record. Call it after a Poll or Survey has found the brokers.
func (r *Reader) Unreadable(ctx context.Context, topics []string) ([]string, *sample.Failure) {
	responsive := r.pollLane.Responsive(addressesOf(r.catalog.Brokers()))
	if len(responsive) == 0 {
		return nil, &sample.Failure{Kind: sample.FailureUnreachable, Detail: "no broker has answered"}
	}
	conn := wire.NewConn(responsive[0], r.options)
	defer conn.Close()
	unreadable, fault := conn.Unreadable(ctx, topics)
	if fault != nil {
		return nil, fault.Failure
	}
	return unreadable, nil
}
