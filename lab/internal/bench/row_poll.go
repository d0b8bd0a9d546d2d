package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/internal/session/poller"
	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/lab/internal/bench/fleet"
	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/sample"
)

// pairs is how often each side polls for a median, after one poll to warm up.
const pairs = 9

// contender is one way to read the lag of every group, with what each of its polls cost.
type contender struct {
	name  string
	read  func() (map[string]int64, error)
	costs []usage
	asked fleet.Tally // By its last poll.
}

func (b *Bench) poll(ctx context.Context, s *sheet) error {
	s.note(fmt.Sprintf("medians of %d interleaved pairs, each of which gave the true lag; MB are allocated bytes", pairs))
	return errors.Join(b.pollOn(ctx, s, b.sized(10_000, 100)), b.pollOn(ctx, s, b.sized(100_000, 1000)))
}

func (b *Bench) pollOn(ctx context.Context, s *sheet, spec fleet.Spec) error {
	spec.Still = true
	fake, err := b.startFake(ctx, spec)
	if err != nil {
		return err
	}
	defer fake.Stop()
	clock := poller.NewClock()
	reader, err := kafka.New(kafka.Config{Clock: clock, Bootstrap: []string{fake.addr}, Timeout: time.Minute})
	if err != nil {
		return err
	}
	defer reader.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(fake.addr))
	if err != nil {
		return err
	}
	defer client.Close()

	all := sample.KafkaScope{AllGroups: true}
	theirs := &contender{name: "kadm.Client.Lag", read: func() (map[string]int64, error) { return kadmLag(ctx, client) }}
	ours := &contender{name: "Reader.Snapshot", read: func() (map[string]int64, error) { return sampleLag(reader.Snapshot(ctx, all)), nil }}
	contenders, truth := []*contender{
		theirs, ours,
		{name: "not judged, that and a new model's rows", read: func() (map[string]int64, error) { return modelLag(reader.Snapshot(ctx, all), clock()), nil }},
		{name: "not judged, Reader.Poll", read: func() (map[string]int64, error) { return sampleLag(reader.Poll(ctx, all)), nil }},
	}, spec.Lag(0)
	for range 1 + pairs {
		for _, c := range contenders {
			if err := c.take(ctx, fake, truth); err != nil {
				return err
			}
		}
	}

	s.note(spec.String())
	for _, c := range contenders {
		c.costs = c.costs[1:]
		s.note(fmt.Sprintf("%s: %s; asks %s", c.name, medianUsage(c.costs), requestCounts(c.asked)))
	}
	for _, kind := range []string{fleet.KindMembers, fleet.KindCommits, fleet.KindStarts, fleet.KindEnds} {
		if ours.asked.Requests[kind] != theirs.asked.Requests[kind] {
			return fmt.Errorf("the work is not equal: the requests for %s differ", kind)
		}
	}
	cpu, wall, bytes := gains(theirs.costs, ours.costs)
	s.atLeast("faster by client CPU", cpu, 3, times)
	s.atLeast("faster by the clock", wall, 2, times)
	s.atLeast("fewer bytes allocated", bytes, 5, times)
	return nil
}

// gains gives the medians of the ratios within pairs, which a passing load on the machine moves little.
func gains(theirs, ours []usage) (cpu, wall, bytes float64) {
	var cpus, walls, sizes []float64
	for i, our := range ours {
		cpus = append(cpus, ratio(theirs[i].CPU, our.CPU))
		walls = append(walls, ratio(theirs[i].Wall, our.Wall))
		sizes = append(sizes, ratio(theirs[i].Bytes, our.Bytes))
	}
	return median(cpus), median(walls), median(sizes)
}

func (c *contender) take(ctx context.Context, fake *fake, truth map[string]int64) (err error) {
	var lag map[string]int64
	c.costs = append(c.costs, usageOf(func() { lag, err = c.read() }))
	if err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	c.asked, err = fake.tally(ctx)
	return errors.Join(err, sameLag(c.name, lag, truth, nil))
}

func kadmLag(ctx context.Context, client *kgo.Client) (map[string]int64, error) {
	groups, err := kadm.NewClient(client).Lag(ctx)
	lag := make(map[string]int64, len(groups))
	for name, group := range groups {
		lag[name] = group.Lag.Total()
	}
	return lag, errors.Join(err, groups.Error())
}

// sampleLag takes each group's commits from the ends of its topics, which in a fleet it reads whole.
func sampleLag(s sample.Sample) map[string]int64 {
	sum := func(topic sample.TopicOffsets) (total int64) {
		for _, partition := range topic.Partitions {
			total += partition.Offset
		}
		return total
	}
	ends, lag := map[string]int64{}, make(map[string]int64, len(s.Commits))
	for _, reading := range s.Offsets {
		if reading.Kind != sample.OffsetEnd {
			continue
		}
		for _, topic := range reading.Topics {
			ends[topic.Topic] += sum(topic)
		}
	}
	for _, commits := range s.Commits {
		for _, topic := range commits.Topics {
			lag[commits.Group] += ends[topic.Topic] - sum(topic)
		}
	}
	return lag
}

// modelLag has a row built for each partition, with its owner, as kadm does.
func modelLag(s sample.Sample, elapsed time.Duration) map[string]int64 {
	m := model.New()
	s.Wall, s.Elapsed = time.Now(), elapsed
	s.Settings = &sample.Settings{Kafka: true, NoBackfill: true, Interval: time.Minute}
	s.Focus = &sample.Focus{Fleet: true}
	m.Apply(s)
	groups, _ := m.Snapshot() // Any problem shows in the lag.
	lag := make(map[string]int64, len(groups))
	for _, group := range groups {
		lag[group.Subject.Group] = group.Lag.Value
	}
	return lag
}
