package traffic

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/internal/load"
)

// History is a stretch of past input.
type History struct {
	From, To time.Time
	// Rate gives the records a second at a moment, over all partitions. It is asked once for each
	// second, and may be far below 1.
	Rate func(time.Time) float64
	Mix  Mix
}

// Steady is a History.Rate that never changes.
func Steady(rate float64) func(time.Time) float64 {
	return func(time.Time) float64 { return rate }
}

// WriteHistory writes records stamped with their past times, oldest first, as fast as the broker
// takes them. Extra options, such as a compression codec, go to the client.
func WriteHistory(ctx context.Context, target Target, history History, extra ...kgo.Opt) error {
	w, err := load.NewWriter(ctx, target, extra...)
	if err != nil {
		return err
	}
	defer w.Close()
	source := w.Orders(history.Mix)
	for at := range history.times {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.Send(ctx, source.Next(at))
	}
	return w.Flush(ctx)
}

// times yields each record's timestamp. Fractions of a record carry over to the next second.
func (h History) times(yield func(time.Time) bool) {
	owed := 0.0
	for start := h.From; start.Before(h.To); start = start.Add(time.Second) {
		step := min(time.Second, h.To.Sub(start))
		owed += h.Rate(start) * step.Seconds()
		count := int(owed)
		owed -= float64(count)
		for i := range count {
			if !yield(start.Add(step * time.Duration(i) / time.Duration(count))) {
				return
			}
		}
	}
}

// Write adds counts[p] records to each partition p, stamped with the present.
func Write(ctx context.Context, target Target, counts []int) error {
	return WriteAt(ctx, target, time.Now(), counts)
}

// WriteAt is Write with any timestamp, such as that of a producer whose clock is wrong. Kafka
// refuses times over an hour ahead unless the topic raises message.timestamp.after.max.ms.
func WriteAt(ctx context.Context, target Target, at time.Time, counts []int) error {
	w, err := load.NewWriter(ctx, target)
	if err != nil {
		return err
	}
	defer w.Close()
	return writeCounts(ctx, w, at, counts)
}

func writeCounts(ctx context.Context, w *load.Writer, at time.Time, counts []int) error {
	source := w.Orders(Mix{})
	for partition, count := range counts {
		for range count {
			record := source.Next(at)
			record.Partition = int32(partition)
			w.Send(ctx, record)
		}
	}
	return w.Flush(ctx)
}
