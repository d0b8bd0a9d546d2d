package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/whylag/whylag/lab/internal/bench/fleet"
)

// flat is the most that a figure may grow from the first hour to the last.
const flat = 1.25

func (b *Bench) day(ctx context.Context, s *sheet) error {
	hours := 24
	if b.Quick {
		hours = 3
	}
	const pollsAnHour = int(time.Hour / time.Second)
	collect() // What an earlier row left in a sync.Pool outlasts one collection.
	empty := collect().HeapAlloc
	feed := newFeed(fleet.Spec{Partitions: 30, Groups: 1, Lagging: 1})
	var costs []usage // For each hour: its CPU, and the live heap at its end.
	for range hours {
		cost := usageOf(func() {
			for range pollsAnHour {
				feed.step()
			}
		})
		cost.Bytes = int64(collect().HeapAlloc) - int64(empty)
		costs = append(costs, cost)
		if err := errors.Join(ctx.Err(), feed.check()); err != nil {
			return err
		}
	}
	if costs[0].Bytes <= 0 {
		return errors.New("an earlier row's memory was freed meanwhile: run the row day by itself")
	}
	s.note(fmt.Sprintf("a watched group of %d partitions that falls behind, polled each second; the lag was true after each hour", feed.spec.Partitions))
	for _, hour := range []int{1, (hours + 1) / 2, hours} {
		s.note(fmt.Sprintf("hour %d: %.2f MB of live heap, %.0f µs of CPU a poll", hour, mb(costs[hour-1].Bytes), 1000*ms(costs[hour-1].CPU)/float64(pollsAnHour)))
	}
	s.atMost("live heap, last hour against first", ratio(costs[hours-1].Bytes, costs[0].Bytes), flat, times)
	s.atMost("CPU a poll, last hour against first", ratio(costs[hours-1].CPU, costs[0].CPU), flat, times)
	return nil
}
