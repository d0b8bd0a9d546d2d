package trial

import (
	"context"
	"log/slog"
	"sync"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/cluster"
)

// Bench is the servers on which trials are staged, several at once. They share the brokers, each
// with its own topic and group. A Flink cluster serves one trial at a time, and is then kept for
// the next, as starting one costs more CPU than most trials do.
type Bench struct {
	kafka   *broker.Cluster
	brokers int
	log     *slog.Logger

	// starting lets one cluster start at a time, which leaves CPU for the trials under way.
	starting sync.Mutex

	mu    sync.Mutex
	spare map[cluster.Version][]*cluster.Cluster
}

// StartBench returns once the brokers are up. The context bounds only the start.
func StartBench(ctx context.Context, brokers int, log *slog.Logger) (*Bench, error) {
	log.Info("starting Kafka")
	kafka, err := broker.Start(ctx, brokerOptions(brokers, log))
	if err != nil {
		return nil, err
	}
	return &Bench{kafka: kafka, brokers: brokers, log: log, spare: map[cluster.Version][]*cluster.Cluster{}}, nil
}

// brokerOptions keeps a broker that is short of CPU from being taken for dead.
func brokerOptions(brokers int, log *slog.Logger) broker.Options {
	return broker.Options{Brokers: brokers, Log: log, QuickRetention: true, Properties: []string{"broker.session.timeout.ms=60000"}}
}

// Stop ends the servers. Stop every Stage first.
func (b *Bench) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, clusters := range b.spare {
		for _, flink := range clusters {
			flink.Stop()
		}
	}
	b.kafka.Stop()
}

// startRelayedKafka gives a trial three brokers of its own, so that its slow one slows no other.
func (b *Bench) startRelayedKafka(ctx context.Context) (*broker.Cluster, error) {
	b.starting.Lock()
	defer b.starting.Unlock()
	opts := brokerOptions(3, b.log)
	opts.Relayed = relayedBroker
	return broker.Start(ctx, opts)
}

func (b *Bench) borrowFlink(ctx context.Context, job Job) (*cluster.Cluster, error) {
	if flink := b.takeSpare(job); flink != nil {
		return flink, nil
	}
	b.starting.Lock()
	defer b.starting.Unlock()
	if flink := b.takeSpare(job); flink != nil {
		return flink, nil
	}
	return cluster.Start(ctx, cluster.Options{Version: job.Flink, TwoCores: !job.OneCore, Log: b.log})
}

func (b *Bench) takeSpare(job Job) *cluster.Cluster {
	b.mu.Lock()
	defer b.mu.Unlock()
	spare := b.spare[job.Flink]
	if job.OneCore || len(spare) == 0 {
		return nil
	}
	b.spare[job.Flink] = spare[1:]
	return spare[0]
}

func (b *Bench) keepSpare(version cluster.Version, flink *cluster.Cluster) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spare[version] = append(b.spare[version], flink)
}
