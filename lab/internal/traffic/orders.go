// Package traffic writes to and reads from the lab's brokers. It uses franz-go, so that whylag,
// which uses sarama, is checked against another client's idea of the protocol.
//
// Every record is an order in JSON, such as {"order":17,"customer":"customer-0042"}.
package traffic

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const customers = 10000

// Target is a topic that exists, and a broker of its cluster.
type Target struct{ Addr, Topic string }

// Mix says who places the orders and where they go. The zero value is even in both.
type Mix struct {
	// HotKeys are customers with a fixed share of the orders.
	HotKeys []HotKey
	// Weights are the partitions' relative loads, indexed by partition. Partitions past its end get
	// nothing. Empty means equal loads.
	Weights []float64
	// ByCustomer makes the customer the record's key, and picks the partition by Kafka's hash of it.
	// Otherwise the key is the order number and Weights decide.
	ByCustomer bool
}

// HotKey is a customer and its share of all orders, from 0 to 1.
type HotKey struct {
	Customer string
	Share    float64
}

// orders makes records. The same calls give the same records in every run.
type orders struct {
	topic  string
	mix    Mix
	credit []float64
	random *rand.Rand
	hasher kgo.TopicPartitioner
	serial int64
}

func newOrders(topic string, partitions int, mix Mix) *orders {
	return &orders{
		topic: topic, mix: mix, credit: make([]float64, partitions),
		random: rand.New(rand.NewPCG(1, 2)), hasher: kgo.StickyKeyPartitioner(nil).ForTopic(topic),
	}
}

func (o *orders) next(at time.Time) *kgo.Record {
	o.serial++
	customer := o.customer()
	record := &kgo.Record{
		Topic: o.topic, Timestamp: at,
		Value: fmt.Appendf(nil, `{"order":%d,"customer":%q}`, o.serial, customer),
	}
	if o.mix.ByCustomer {
		record.Key = []byte(customer)
		record.Partition = int32(o.hasher.Partition(record, len(o.credit)))
	} else {
		record.Key = strconv.AppendInt(nil, o.serial, 10)
		record.Partition = int32(o.partition())
	}
	return record
}

// spread makes count records with timestamps spaced evenly after from, the last at to.
func (o *orders) spread(from, to time.Time, count int) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = o.next(from.Add(to.Sub(from) / time.Duration(count) * time.Duration(i+1)))
	}
	return records
}

func (o *orders) customer() string {
	draw := o.random.Float64()
	for _, hot := range o.mix.HotKeys {
		if draw -= hot.Share; draw < 0 {
			return hot.Customer
		}
	}
	return fmt.Sprintf("customer-%04d", o.random.IntN(customers))
}

// partition is a weighted round robin, which unlike a random draw is exact over short spans.
func (o *orders) partition() int {
	richest, total := 0, 0.0
	for partition := range o.credit {
		weight := 0.0
		if len(o.mix.Weights) == 0 {
			weight = 1
		} else if partition < len(o.mix.Weights) {
			weight = o.mix.Weights[partition]
		}
		total += weight
		o.credit[partition] += weight
		if o.credit[partition] > o.credit[richest] {
			richest = partition
		}
	}
	o.credit[richest] -= total
	return richest
}

// writer sends records in the background and remembers the first failure.
type writer struct {
	client     *kgo.Client
	partitions int

	mu  sync.Mutex
	err error
}

func newWriter(ctx context.Context, target Target, extra ...kgo.Opt) (*writer, error) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(target.Addr), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(100 * time.Millisecond), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(16 << 10), kgo.MaxBufferedRecords(50000),
	}, extra...)...)
	if err != nil {
		return nil, err
	}
	topics, err := kadm.NewClient(client).ListTopics(ctx, target.Topic)
	if err := errors.Join(err, topics.Error()); err != nil {
		client.Close()
		return nil, fmt.Errorf("looking up topic %s: %w", target.Topic, err)
	}
	return &writer{client: client, partitions: len(topics[target.Topic].Partitions)}, nil
}

func (w *writer) send(ctx context.Context, record *kgo.Record) {
	w.client.Produce(ctx, record, func(_ *kgo.Record, err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.err == nil {
			w.err = err
		}
	})
}

func (w *writer) flush(ctx context.Context) error {
	if err := w.client.Flush(ctx); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}
