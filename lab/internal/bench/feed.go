package bench

import (
	"errors"
	"time"

	"github.com/whylag/whylag/lab/internal/bench/fleet"
	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// feed plays the poller and a fleet of one group to a model, with no network and no waiting.
type feed struct {
	spec    fleet.Spec
	model   *model.Model
	subject sample.Subject
	began   time.Time
	now     time.Duration
}

func newFeed(spec fleet.Spec) *feed {
	f := &feed{spec: spec, model: model.New(), subject: sample.Subject{Group: fleet.GroupName(0)}, began: time.Now().Truncate(time.Second)}
	f.apply(sample.Sample{Settings: &sample.Settings{Kafka: true}, Focus: &sample.Focus{Watched: []sample.Subject{f.subject}}, Tick: true})
	return f
}

func (f *feed) apply(sample sample.Sample) {
	sample.Wall, sample.Elapsed = f.began.Add(f.now), f.now
	f.model.Apply(sample)
}

// step is one second: a poll, every fifth time a survey, and the look-ups that the model wants.
func (f *feed) step() {
	f.now += time.Second
	if f.now%(5*time.Second) == time.Second {
		f.apply(f.survey())
	}
	f.apply(sample.Sample{
		Tick:    true,
		Commits: []sample.Commits{{At: f.now, Group: f.subject.Group, Topics: f.offsets(f.spec.Commit)}},
		Offsets: []sample.LogOffsets{{At: f.now, Kind: sample.OffsetEnd, Topics: f.offsets(fleet.End)}},
	})
	for _, round := range f.model.Wants().Lookups {
		f.apply(sample.Sample{Lookups: f.lookUp(round)})
	}
}

func (f *feed) offsets(offset func(topic int, partition int32, at time.Duration) int64) []sample.TopicOffsets {
	topics := make([]sample.TopicOffsets, f.spec.Topics())
	for i := range topics {
		topics[i].Topic = fleet.TopicName(i)
		for p := range int32(fleet.TopicPartitions) {
			topics[i].Partitions = append(topics[i].Partitions, sample.PartitionOffset{Partition: p, Offset: offset(i, p, f.now)})
		}
	}
	return topics
}

func (f *feed) survey() sample.Sample {
	s := sample.Sample{
		Topology:   &sample.Topology{At: f.now, Brokers: []sample.Broker{{Address: "broker:9092"}}},
		GroupLists: []sample.GroupList{{At: f.now, Groups: []string{f.subject.Group}}},
		Offsets: []sample.LogOffsets{
			{At: f.now, Kind: sample.OffsetStart, Topics: f.offsets(fleet.Start)},
			{At: f.now, Kind: sample.OffsetLastStable, Topics: f.offsets(fleet.End)},
		},
	}
	membership := sample.Membership{At: f.now, Group: f.subject.Group, State: "Stable", ProtocolType: "consumer"}
	for topic := range f.spec.Topics() { // Each has a member to itself.
		layout := sample.TopicLayout{Name: fleet.TopicName(topic)}
		assigned := sample.Assignment{Topic: layout.Name}
		for p := range int32(fleet.TopicPartitions) {
			layout.Partitions = append(layout.Partitions, sample.PartitionLayout{Partition: p, Leader: opt.Some[int32](0), Replicas: 1, InSync: 1})
			assigned.Partitions = append(assigned.Partitions, p)
		}
		s.Topology.Topics = append(s.Topology.Topics, layout)
		s.Configs = append(s.Configs, sample.TopicConfig{At: f.now, Topic: layout.Name, CleanupPolicy: "delete", TimestampType: "CreateTime"})
		membership.Members = append(membership.Members, sample.Member{ID: "reader-of-" + layout.Name, Assigned: []sample.Assignment{assigned}})
	}
	s.Members = []sample.Membership{membership}
	return s
}

func (f *feed) lookUp(round []sample.Lookup) []sample.LookupReply {
	topics := map[string]int{}
	for topic := range f.spec.Topics() {
		topics[fleet.TopicName(topic)] = topic
	}
	replies := make([]sample.LookupReply, len(round))
	for i, lookup := range round {
		replies[i].Lookup = lookup
		if offset, written, found := fleet.FirstSince(topics[lookup.Topic], lookup.Partition, time.UnixMilli(lookup.Millis).Sub(f.began), f.now); found {
			replies[i].Offset, replies[i].Stamp = opt.Some(offset), opt.Some(f.began.Add(written).UnixMilli())
		}
	}
	return replies
}

// check makes sure that the model is doing its whole job: it has the true lag, and a time behind.
func (f *feed) check() error {
	lag := f.model.Report(f.subject).Lag
	if !lag.Behind.Known {
		return errors.New("the model does not know the time behind")
	}
	return sameLag("the model", map[string]int64{f.subject.Group: lag.Records.Value}, f.spec.Lag(f.now), nil)
}
