package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/traffic"
)

// Healthy is the name of the absence of a fault.
const Healthy = "healthy"

// HotCustomer is the key that the hot_key fault floods.
const HotCustomer = "customer-megacorp"

const (
	// healthyLoad is the share of its time that a healthy map subtask is busy.
	healthyLoad = 0.48
	// starvedShare is the part of normal input that a job with a new limit can still process.
	starvedShare = 0.45
	// saturated is the busy share from which a subtask counts as the limit.
	saturated = 0.9
)

// Fault is a way for the scenario to go wrong. Its name is the cause that whylag should give.
type Fault struct {
	Name, Summary string

	// stage changes the healthy setting.
	stage func(*setting)
	// holds says whether a measurement shows the fault.
	holds func(Signature) bool
}

// setting is all that can be changed while the scenario runs.
type setting struct {
	rate  float64
	mix   traffic.Mix
	knobs cluster.Knobs
}

// Faults lists every fault. To add one, add an entry here: the command and the tests read this list.
func Faults() []Fault {
	return []Fault{{
		Name:    Healthy,
		Summary: "the job keeps up, with its map about half busy",
		stage:   func(*setting) {},
		holds:   func(s Signature) bool { return s.Processing() >= 0.9*s.Input && s.Sink.Mean().Busy < 0.5 },
	}, {
		Name:    "source_spike",
		Summary: "five times the input, which more map subtasks could take",
		stage:   func(s *setting) { s.rate *= 5 },
		holds:   func(s Signature) bool { return s.fallsBehind() && s.Input > 3*s.Normal && s.Map.Mean().Busy > 0.8 },
	}, {
		Name:    "slow_sink",
		Summary: "one limit for all sink subtasks, like a saturated database",
		stage:   func(s *setting) { s.knobs.SinkGap = gapFor(starvedShare * s.rate) },
		holds: func(s Signature) bool {
			return s.fallsBehind() && s.Sink.Mean().Busy > saturated && s.Map.Mean().BackPressured > 0.4
		},
	}, {
		Name:    "hot_key",
		Summary: "one customer places 90% of the orders, over evenly loaded partitions",
		stage:   func(s *setting) { s.mix.HotKeys = []traffic.HotKey{{Customer: HotCustomer, Share: 0.9}} },
		holds: func(s Signature) bool {
			hottest := slices.MaxFunc(s.Map.Subtasks, func(a, b cluster.Subtask) int { return cmp.Compare(a.Rate, b.Rate) })
			return s.fallsBehind() && hottest.Busy > saturated && hottest.Rate > 0.8*s.Processing()
		},
	}, {
		Name:    "cpu_bound",
		Summary: "the map computes, and the TaskManager runs out of its one core",
		stage:   func(s *setting) { s.knobs.MapWait, s.knobs.MapCPU = 0, gapFor(starvedShare*s.rate) },
		// Other programs may take part of the core, so the test is the CPU spent on each record.
		holds: func(s Signature) bool {
			return s.fallsBehind() && s.Map.Mean().Busy > 0.8 && s.Cores/s.Processing() > 1/s.Normal
		},
	}}
}

// FindFault returns the fault of that name, or an error that lists the names.
func FindFault(name string) (Fault, error) {
	var names []string
	for _, fault := range Faults() {
		if fault.Name == name {
			return fault, nil
		}
		names = append(names, fault.Name)
	}
	return Fault{}, fmt.Errorf("no fault %q in the lab: it has %v", name, names)
}

// setting derives costs from the parallelism at the start, so a rescale really changes capacity.
func (f Fault) setting(opts Options) setting {
	s := setting{
		rate: opts.Rate,
		mix:  opts.mix(),
		knobs: cluster.Knobs{
			MapWait: gapFor(opts.Rate / float64(opts.Parallelism) / opts.Load),
			SinkGap: gapFor(25 * opts.Rate),
		},
	}
	f.stage(&s)
	return s
}

// gapFor is the time between records at a rate.
func gapFor(perSecond float64) time.Duration { return time.Duration(float64(time.Second) / perSecond) }
