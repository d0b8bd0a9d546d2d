package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/sample"
)

const (
	// tolerance is the difference between two clocks that is not worth a word.
	tolerance = 10 * time.Second
	// partitionsAsked bounds the look-ups.
	partitionsAsked = 100
	// inputWait is how long new records are waited for.
	inputWait = time.Second
)

// stamps is what look-ups by time say of the newest records. A broker does not tell its time, and
// what matters to time behind is the clock that stamps the records anyway.
type stamps struct {
	outcome
	ends  map[sample.Lookup]int64 // By partition, with no time.
	ahead time.Duration           // At least. It is 0 if no record is from the future.
}

func logEnds(poll sample.Sample) map[sample.Lookup]int64 {
	ends := map[sample.Lookup]int64{}
	for _, reading := range poll.Offsets {
		for _, topic := range reading.Topics {
			for _, partition := range topic.Partitions {
				if partition.Failure == nil {
					ends[sample.Lookup{Topic: topic.Topic, Partition: partition.Partition}] = partition.Offset
				}
			}
		}
	}
	return ends
}

// lookUp asks some of the partitions for their first record from a moment on.
func lookUp(ctx context.Context, reader *kafka.Reader, partitions map[sample.Lookup]int64, from time.Time) []sample.LookupReply {
	var lookups []sample.Lookup
	for lookup := range partitions {
		lookup.Millis = from.UnixMilli()
		if len(lookups) < partitionsAsked {
			lookups = append(lookups, lookup)
		}
	}
	return reader.LookUp(ctx, lookups).Lookups
}

func readStamps(ctx context.Context, reader *kafka.Reader, poll sample.Sample) stamps {
	s := stamps{ends: logEnds(poll)}
	// Each look-up finds only the first record past its time, so the next asks twice as far ahead.
	for lead := tolerance; lead < 365*24*time.Hour; lead = 2 * s.ahead {
		found := false
		for _, reply := range lookUp(ctx, reader, s.ends, time.Now().Add(lead)) {
			s.add(reply.Topic, reply.Failure)
			if stamp, ok := reply.Stamp.Get(); ok && time.Until(time.UnixMilli(stamp)) > max(s.ahead, lead/2) {
				s.ahead = time.Until(time.UnixMilli(stamp))
				found = true
			}
		}
		if !found {
			break
		}
	}
	return s
}

func (d *Doctor) recordClock(ctx context.Context, reader *kafka.Reader, scope sample.KafkaScope, s stamps) {
	const (
		name = "records"
		cost = "time behind and the charts' times may be off by as much"
		fix  = "check the time on this machine and on the producers"
	)
	if len(s.read) == 0 {
		return
	}
	d.heading(sectionClocks, "Clocks")
	if s.ahead > 0 {
		d.add(check{Warned, name, "some are stamped at least " + d.Style.Duration(s.ahead) + " ahead of this machine's clock", cost, fix})
		return
	}
	began, before := time.Now(), logEnds(reader.Poll(ctx, scope))
	pause(ctx, inputWait)
	grown := map[sample.Lookup]int64{}
	for partition, end := range logEnds(reader.Poll(ctx, scope)) {
		if earlier, known := before[partition]; known && end > earlier {
			grown[partition] = end
		}
	}
	answered := false
	for _, reply := range lookUp(ctx, reader, grown, began.Add(-tolerance)) {
		answered = answered || reply.Failure == nil
		if reply.Offset.Known {
			d.pass(name, "new ones are stamped within "+d.Style.Duration(tolerance)+" of this machine's clock")
			return
		}
	}
	if !answered {
		d.skip(name, "none is from the future, and no new one came to compare clocks by")
		return
	}
	d.add(check{Warned, name, fmt.Sprintf("new ones are stamped over %s behind this machine's clock", d.Style.Duration(tolerance)), cost,
		fix + ". They may be stamping records with the time of the event"})
}

func (d *Doctor) flinkClock(job sample.JobReading) {
	if job.NowMillis == 0 {
		d.skip("clock", "Flink does not tell its time")
		return
	}
	lead, way := time.UnixMilli(job.NowMillis).Sub(time.Now().Add(job.At-d.Clock())), " ahead of"
	if lead < 0 {
		lead = -lead
		way = " behind"
	}
	if lead <= tolerance {
		d.pass("clock", "within "+d.Style.Duration(tolerance)+" of this machine's")
		return
	}
	d.add(check{Warned, "clock", "Flink's is " + d.Style.Duration(lead) + way + " this machine's",
		"times will not match Flink's logs, and logins by token or Kerberos may fail", "check the time on both machines"})
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
