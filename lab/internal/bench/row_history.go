package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/model/sample"
)

// The poller's budget: a burst of rounds, and so many a second after it. A round of more than
// roundPartitions counts in proportion.
const (
	lookupBurst      = 200
	lookupsPerSecond = 2
	roundPartitions  = 1000
)

// brokerCost is what a list cost the real broker, which gets one request for each round of look-ups.
type brokerCost struct {
	cpu             time.Duration
	rounds, lookups int
	charged         float64
	lastLookup      time.Duration
	firstTime       string
}

func (b *Bench) history(ctx context.Context, s *sheet) error {
	kafka, err := b.startKafka(ctx)
	if err != nil {
		return err
	}
	span := b.timed(15 * time.Second)
	without, err := b.listOnKafka(ctx, kafka, span, "--no-backfill")
	if err != nil {
		return err
	}
	with, err := b.listOnKafka(ctx, kafka, span)
	if err != nil {
		return err
	}
	if with.lookups == 0 {
		return errors.New("the list made no look-up")
	}
	s.note(fmt.Sprintf("%s, all of them behind; the list's first %s", kafka.spec, span))
	s.note(fmt.Sprintf("the broker's CPU: %.0f ms with look-ups, %.0f ms with --no-backfill", ms(with.cpu), ms(without.cpu)))
	s.note(fmt.Sprintf("%d look-ups in %d requests, the last after %.1f s; %s",
		with.lookups, with.rounds, with.lastLookup.Seconds(), with.firstTime))
	s.atMost("rounds of look-ups, as the budget counts them", with.charged, lookupBurst+lookupsPerSecond*with.lastLookup.Seconds(), whole)
	s.atMost("look-ups with --no-backfill", float64(without.lookups), 0, whole)
	return nil
}

func (b *Bench) listOnKafka(ctx context.Context, kafka *realKafka, span time.Duration, flags ...string) (cost brokerCost, err error) {
	before, err := footprintOf(kafka.PID())
	if err != nil {
		return cost, err
	}
	path := filepath.Join(b.Dir, "list.whylag")
	screen, err := b.openTerminal(append(flags, "-b", kafka.Addr(), "--record", path), timeInList)
	if err != nil {
		return cost, err
	}
	slept := sleep(ctx, span)
	after, err := footprintOf(kafka.PID())
	screen.close()
	if err := errors.Join(slept, err); err != nil {
		return cost, err
	}
	cost.cpu = after.cpu - before.cpu
	cost.firstTime = firstTime(screen)
	_, err = recording.ReadFile(path, func(sample sample.Sample) error {
		if count := len(sample.Lookups); count > 0 {
			cost.rounds = cost.rounds + 1
			cost.lookups = cost.lookups + count
			cost.lastLookup = sample.Elapsed
			cost.charged += float64(max(count, roundPartitions)) / roundPartitions
		}
		return nil
	})
	return cost, errors.Join(err, os.Remove(path))
}
