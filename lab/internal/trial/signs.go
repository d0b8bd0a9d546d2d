package trial

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/whylag/whylag/lab/internal/cluster"
)

// Sign is something that the lab can see for itself in a measurement.
type Sign struct {
	What string
	Seen func(Measurement) bool
}

func inputNear(level float64) Sign {
	return Sign{fmt.Sprintf("input about %g× normal", level), func(m Measurement) bool {
		return math.Abs(m.Input/m.Normal/level-1) < 0.2
	}}
}

func inputOver(level float64) Sign {
	return Sign{fmt.Sprintf("input over %g× normal", level), func(m Measurement) bool { return m.Input > level*m.Normal }}
}

func inputUnder(level float64) Sign {
	return Sign{fmt.Sprintf("input under %g× normal", level), func(m Measurement) bool { return m.Input < level*m.Normal }}
}

func processingUnder(share float64) Sign {
	return Sign{fmt.Sprintf("some processing, under %g× input", share), func(m Measurement) bool {
		return m.Processing > 0 && m.Processing < share*m.Input
	}}
}

func processingOverNormal() Sign {
	return Sign{"processing over normal input", func(m Measurement) bool { return m.Processing > m.Normal }}
}

// outgrown is input that has risen, by less than a spike, past readers that could still do the normal.
func outgrown() []Sign {
	return []Sign{inputOver(1.25), inputUnder(1.5), processingOverNormal(), processingUnder(0.9)}
}

func keepsUp() Sign {
	return Sign{"processing that matches input", func(m Measurement) bool { return m.Processing > 0.9*m.Input }}
}

// lagUnder counts in time at the normal rate, and forgives a few records on a quiet topic.
func lagUnder(limit time.Duration) Sign {
	return Sign{fmt.Sprintf("under %s of lag", limit.Round(time.Second)), func(m Measurement) bool {
		return float64(m.Lag) < limit.Seconds()*m.Normal+10
	}}
}

func caughtUp() Sign { return lagUnder(3 * time.Second) }

func (m Measurement) overAMinuteBehind() bool { return float64(m.Lag) > 60*m.Normal }

func gains() Sign {
	return Sign{"a backlog that shrinks", func(m Measurement) bool {
		return m.overAMinuteBehind() && m.Processing > 1.2*m.Input
	}}
}

func staysBehind() Sign {
	return Sign{"a backlog that stays level", func(m Measurement) bool {
		return m.overAMinuteBehind() && math.Abs(m.Processing/m.Input-1) < 0.12
	}}
}

func (m Measurement) count(fits func(Flow) bool) int {
	count := 0
	for _, flow := range m.Partitions {
		if fits(flow) {
			count++
		}
	}
	return count
}

func onePartitionGets(timesMedian float64) Sign {
	return Sign{fmt.Sprintf("a partition with %g× the median input", timesMedian), func(m Measurement) bool {
		var inputs []float64
		for _, flow := range m.Partitions {
			inputs = append(inputs, flow.Input)
		}
		slices.Sort(inputs)
		return slices.Max(inputs) > timesMedian*inputs[len(inputs)/2]
	}}
}

// The next signs need positions by partition, which the lab has only for a plain group.

func standStill(partitions int) Sign {
	return Sign{fmt.Sprintf("exactly %d partitions written and not read", partitions), func(m Measurement) bool {
		return m.count(func(f Flow) bool { return f.Input > 0 && f.Processing == 0 }) == partitions
	}}
}

func laggingFallBehind() Sign {
	return Sign{"the lagging partitions read, but too slowly", func(m Measurement) bool {
		var input, processing float64
		for _, flow := range m.Partitions {
			if flow.Lagging {
				input, processing = input+flow.Input, processing+flow.Processing
			}
		}
		return processing > 0 && processing < 0.8*input
	}}
}

func onlyLaggingLag() Sign {
	return Sign{"the other partitions caught up", func(m Measurement) bool {
		return m.count(func(f Flow) bool { return !f.Lagging && float64(f.Lag) > 5*f.Input }) == 0
	}}
}

func losesRecords() Sign {
	return Sign{"records deleted before they were read", func(m Measurement) bool { return m.Lost > 0 }}
}

// hangs allows for what was read in the moment before the onset.
func hangs() Sign {
	return Sign{"members that stay and read nothing", func(m Measurement) bool {
		return m.Processing < 0.01*m.Input && m.Revocations == 0
	}}
}

func heldBack() Sign {
	return Sign{"records behind the last stable offset", func(m Measurement) bool { return m.HeldBack > m.Lag/2 }}
}

func rebalances() Sign {
	return Sign{"members that leave and rejoin", func(m Measurement) bool { return m.Joins > 0 && m.Revocations > 0 }}
}

// The remaining signs need a job.

func restarts() Sign {
	return Sign{"failures, and no checkpoint", func(m Measurement) bool {
		return m.Failures > 0 && m.Checkpoints.Completed == 0
	}}
}

func checkpointsFail() Sign {
	return Sign{"checkpoints that fail", func(m Measurement) bool {
		return m.Checkpoints.Failed > 0 && m.Checkpoints.Completed == 0
	}}
}

// A vertex is named by its place in a job that is not chained.
const mapVertex, sinkVertex = 1, 2

func (m Measurement) vertex(place int) cluster.Vertex {
	return m.Activity.Vertices[min(place, len(m.Activity.Vertices)-1)]
}

func busyOver(place int, share float64) Sign {
	return Sign{fmt.Sprintf("vertex %d over %.0f%% busy", place, 100*share), func(m Measurement) bool {
		return m.vertex(place).Mean().Busy > share
	}}
}

// busy allows for keys that fall unevenly on the subtasks over a short time.
func busy(place int) Sign { return busyOver(place, 0.75) }

func tasksHaveRoom() Sign {
	return Sign{"every task under 70% busy", func(m Measurement) bool {
		return !slices.ContainsFunc(m.Activity.Vertices, func(v cluster.Vertex) bool { return v.Mean().Busy > 0.7 })
	}}
}

func oneMapSubtaskTakes(share float64) Sign {
	return Sign{fmt.Sprintf("a saturated map subtask with about %.0f%% of the records", 100*share), func(m Measurement) bool {
		vertex := m.vertex(mapVertex)
		return slices.ContainsFunc(vertex.Subtasks, func(s cluster.Subtask) bool {
			return s.Busy > 0.9 && s.Rate > 0.9*share*vertex.Rate()
		})
	}}
}

// computes tests the CPU spent on each record, as other programs may take part of the core.
func computes() Sign {
	return Sign{"more CPU a record than one core has for this input", func(m Measurement) bool {
		return m.Activity.Cores/m.Processing > 1/m.Input && m.Activity.GC < 0.1
	}}
}

func collectsGarbage() Sign {
	return Sign{"over 40% of the time in GC", func(m Measurement) bool { return m.Activity.GC > 0.4 }}
}
