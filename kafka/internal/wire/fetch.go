package wire

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/sample"
)

const (
	fetchVersion = 12
	// noFetchSession keeps us out of the broker's small cache of sessions, which consumers need.
	noFetchSession = -1
	noLeaderEpoch  = -1
	// largestBatch is the most that one batch may be decompressed to, in bytes.
	largestBatch   = 16_000_000
	detailTooLarge = "a batch is over 16 MB when decompressed"
	// recordOverhead is about what a decoded record takes in memory besides its content, in bytes.
	recordOverhead = 200
)

// DetailNeedsRead is the Detail of a topic whose records are forbidden.
const DetailNeedsRead = "needs Read on the topic"

// Record is a record that a producer wrote. A nil Key or Value is a null one.
type Record struct {
	Offset     int64
	Time       time.Time // Zero if it has none.
	Key, Value []byte
}

// Fetched is whole batches, the first of which may begin before the offset asked for.
type Fetched struct {
	Records []Record
	// First and Next bound the offsets covered, which include markers and compaction's gaps.
	First, Next int64
	Batches     int
	// Inflated is about how many bytes the batches took in memory.
	Inflated int64
	// Throttled is how long the client must now wait, as it is over a quota. Kafka then sends no records.
	Throttled time.Duration
}

// Fetch reads a partition from an offset, without waiting for new records. The first batch comes
// whole even if it is over maxBytes. Every byte received is added to meter, also on failure.
func (c *Conn) Fetch(ctx context.Context, from TopicPartition, offset int64, maxBytes int32, meter *atomic.Int64) (Fetched, *Fault) {
	request := &sarama.FetchRequest{Version: fetchVersion, MaxBytes: maxBytes, SessionEpoch: noFetchSession}
	request.AddBlock(from.Topic, from.Partition, offset, maxBytes, noLeaderEpoch)
	var response *sarama.FetchResponse
	fault := c.do(ctx, kmsg.Fetch, func(s *session) (err error) {
		if request.Version, err = s.versions.choose(api{kmsg.Fetch, 0, fetchVersion}); err != nil {
			return err
		}
		received := &s.socket.received
		before := received.Load()
		response, err = s.broker.Fetch(request)
		meter.Add(received.Load() - before)
		if err == nil {
			addDecoded(&s.replyErrors, response)
		}
		return err
	})
	if fault != nil {
		return Fetched{}, fault
	}
	block := response.GetBlock(from.Topic, from.Partition)
	if block == nil && response.ErrorCode == 0 && response.ThrottleTime > 0 {
		block = &sarama.FetchResponseBlock{}
	}
	if failure := fetchFailure(response, block); failure != nil {
		return Fetched{}, &Fault{Stage: Refused, Failure: failure}
	}
	fetched := Fetched{First: math.MaxInt64, Throttled: response.ThrottleTime}
	for _, set := range block.RecordsSet {
		if set.RecordBatch != nil {
			fetched.addBatch(set.RecordBatch)
		} else if set.MsgSet != nil {
			fetched.addMessages(set.MsgSet)
		}
	}
	return fetched, nil
}

func fetchFailure(response *sarama.FetchResponse, block *sarama.FetchResponseBlock) *sample.Failure {
	switch {
	case response.ErrorCode != 0:
		return codeFailure(sarama.KError(response.ErrorCode))
	case block == nil:
		return leftOut()
	case block.Err == sarama.ErrTopicAuthorizationFailed:
		return failure(sample.FailureForbidden, DetailNeedsRead)
	case block.Err == sarama.ErrOffsetOutOfRange:
		return failure(sample.FailureMoved, "the records have just been deleted")
	}
	return codeFailure(block.Err)
}

func (f *Fetched) addBatch(batch *sarama.RecordBatch) {
	if batch.PartialTrailingRecord {
		return
	}
	f.cover(batch.FirstOffset, batch.LastOffset())
	if batch.Control {
		return
	}
	for _, record := range batch.Records {
		stamp := batch.MaxTimestamp
		if !batch.LogAppendTime && !batch.FirstTimestamp.IsZero() {
			stamp = batch.FirstTimestamp.Add(record.TimestampDelta)
		}
		for _, header := range record.Headers {
			f.Inflated += int64(len(header.Key) + len(header.Value))
		}
		f.add(Record{batch.FirstOffset + record.OffsetDelta, stamp, record.Key, record.Value})
	}
}

// addMessages reads the format from before Kafka 0.11, which topics could keep until 4.0.
func (f *Fetched) addMessages(set *sarama.MessageSet) {
	for _, wrapper := range set.Messages {
		inner := wrapper.Messages()
		if len(inner) == 0 {
			continue
		}
		// Offsets inside a compressed wrapper may be relative. Its own is that of the last.
		base := wrapper.Offset - inner[len(inner)-1].Offset
		f.cover(base+inner[0].Offset, wrapper.Offset)
		for _, message := range inner {
			stamp := message.Msg.Timestamp
			if wrapper.Msg.LogAppendTime {
				stamp = wrapper.Msg.Timestamp
			}
			f.add(Record{base + message.Offset, stamp, message.Msg.Key, message.Msg.Value})
		}
	}
}

func (f *Fetched) cover(first, last int64) {
	f.First = min(f.First, first)
	f.Next = max(f.Next, last+1)
	f.Batches++
}

func (f *Fetched) add(record Record) {
	f.Records = append(f.Records, record)
	f.Inflated += int64(len(record.Key) + len(record.Value) + recordOverhead)
}
