package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/whylag/whylag/kafka/internal/catalog"
	"github.com/whylag/whylag/kafka/internal/lane"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/keysample"
	"github.com/whylag/whylag/model/sample"
)

// SampleKeys reads recent records and ranks their keys. It needs Read on the topics, joins no
// group and opens no fetch session. A broker sends batches whole, so the last may pass MaxBytes.
//
// Partitions that cannot be read are listed in the result. If none can, the error is a
// [keysample.Error].
func (r *Reader) SampleKeys(ctx context.Context, query keysample.Query) (keysample.Result, error) {
	if len(query.Topics) == 0 || query.Top < 0 || query.MaxBytes < 0 {
		return keysample.Result{}, errors.New("a key query needs a topic, and limits that are not negative")
	}
	query.Topics = slices.Compact(slices.Sorted(slices.Values(query.Topics)))
	query.Top = cmp.Or(query.Top, keysample.DefaultTop)
	query.MaxBytes = cmp.Or(query.MaxBytes, keysample.DefaultBytes)

	// What the shared catalog learns has to reach the model in a Sample, so this keeps its own.
	apart := &Reader{
		bootstrap: slices.Concat(r.bootstrap, addressesOf(r.catalog.Brokers())),
		clock:     r.clock,
		catalog:   catalog.New(r.clock),
		refusals:  newRefusals(r.clock),
	}
	// A new lane keeps no connection afterwards, and holds no earlier timeout against a broker.
	s := keySampler{pass: pass{Reader: apart, lane: lane.NewPatient(r.pollLane)}, query: query}
	defer s.lane.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := r.pollLane.AfterClose(cancel)
	defer stop()

	sample, err := s.run(ctx)
	if s.cancelled(ctx) {
		return keysample.Result{}, context.Canceled
	}
	return sample, err
}

// keySampler is one call of SampleKeys.
type keySampler struct {
	pass
	query keysample.Query
	plan  catalog.Plan
	tails map[wire.TopicPartition]*tail
}

// tail is the recent end of one partition's log.
type tail struct {
	wire.TopicPartition
	leader  string
	failure *sample.Failure
	// start is the first offset on the leader's own disk, and recent the first of the recent input.
	start, recent, end int64
	progress
}

func (t *tail) input() int64 { return t.end - t.recent }

func (s *keySampler) run(ctx context.Context) (keysample.Result, error) {
	if err := s.findPartitions(ctx); err != nil {
		return keysample.Result{}, err
	}
	s.findRecentInput(ctx)
	sample := s.download(ctx)
	if sample.Records == 0 && len(sample.Failed) > 0 {
		return keysample.Result{}, keysample.Unreadable(s.query, sample.Failed[0].Failure)
	}
	return sample, nil
}

func (s *keySampler) findPartitions(ctx context.Context) error {
	if s.reach(ctx) {
		s.readLayouts(ctx, s.query.Topics)
	}
	if s.cancelled(ctx) {
		return context.Canceled
	}
	if failure := s.sample.Topology.Failure; failure != nil {
		return keysample.Unreadable(s.query, *failure)
	}
	for _, layout := range s.sample.Topology.Topics {
		partition, one := s.query.Partition.Get()
		switch {
		case layout.Failure != nil:
			return s.topicError(ctx, layout)
		case one && (partition < 0 || int(partition) >= len(layout.Partitions)):
			return keysample.NoSuchPartition(s.query, len(layout.Partitions))
		}
	}
	plan := s.catalog.Plan(s.catalog.Topics(nil, s.query.Topics))
	s.tails = map[wire.TopicPartition]*tail{}
	s.plan = catalog.Plan{Led: s.follow(plan.Led), Leaderless: s.follow(plan.Leaderless)}
	return nil
}

func (s *keySampler) topicError(ctx context.Context, layout sample.TopicLayout) error {
	failure := *layout.Failure
	if failure.Kind == sample.FailureForbidden {
		failure.Detail = wire.DetailNeedsRead // Read includes Describe, which would not be enough.
	}
	if failure.Kind != sample.FailureNotFound {
		return keysample.Unreadable(keysample.Query{Topics: []string{layout.Name}}, failure)
	}
	s.sample.Topology = nil
	s.readMetadata(ctx, nil, true)
	var known []string
	if s.sample.Topology != nil {
		for _, topic := range s.sample.Topology.Topics {
			known = append(known, topic.Name)
		}
	}
	return keysample.NoSuchTopic(layout.Name, known)
}

// follow makes a tail for each partition that was asked about, and returns the routes to those.
func (s *keySampler) follow(routes []catalog.Route) []catalog.Route {
	var followed []catalog.Route
	for _, route := range routes {
		kept := catalog.Route{Broker: route.Broker}
		for _, topic := range route.Topics {
			if only, one := s.query.Partition.Get(); one {
				if !slices.Contains(topic.Partitions, only) {
					continue
				}
				topic.Partitions = []int32{only}
			}
			kept.Topics = append(kept.Topics, topic)
			for _, partition := range topic.Partitions {
				place := wire.TopicPartition{Topic: topic.Topic, Partition: partition}
				s.tails[place] = &tail{TopicPartition: place, leader: route.Broker.Address}
			}
		}
		if len(kept.Topics) > 0 {
			followed = append(followed, kept)
		}
	}
	return followed
}
