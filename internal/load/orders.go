// Package load writes made-up records to Kafka, for lagload and the lab. whylag never links it. It
// uses franz-go, so that whylag, which uses sarama, is checked against another client.
//
// Every record is an order in JSON, such as {"order":17,"customer":"customer-0042"}.
package load

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const customers = 10000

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

// Orders makes records. The same calls give the same records in every run.
type Orders struct {
	topic  string
	mix    Mix
	credit []float64
	random *rand.Rand
	hasher kgo.TopicPartitioner
	serial int64
}

// newOrders makes orders for a topic with so many partitions.
func newOrders(topic string, partitions int, mix Mix) *Orders {
	return &Orders{
		topic: topic, mix: mix, credit: make([]float64, partitions),
		random: rand.New(rand.NewPCG(1, 2)), hasher: kgo.StickyKeyPartitioner(nil).ForTopic(topic),
	}
}

// Next makes one record with that timestamp.
func (o *Orders) Next(at time.Time) *kgo.Record {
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
func (o *Orders) spread(from, to time.Time, count int) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = o.Next(from.Add(to.Sub(from) / time.Duration(count) * time.Duration(i+1)))
	}
	return records
}

func (o *Orders) customer() string {
	draw := o.random.Float64()
	for _, hot := range o.mix.HotKeys {
		draw -= hot.Share
		if draw < 0 {
			return hot.Customer
		}
	}
	return fmt.Sprintf("customer-%04d", o.random.IntN(customers))
}

// partition is a weighted round robin, which unlike a random draw is exact over short spans.
func (o *Orders) partition() int {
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
