package model

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
	"github.com/whylag/whylag/model/internal/stats"
)

const (
	// A rise is steady if it shows in each quarter of at least creepLeast, looking back creepWindow.
	creepLeast  = 20 * time.Minute
	creepWindow = 6 * time.Hour
	creepStep   = 1.03
	creepTotal  = 1.2
)

// creepTrack keeps a reading a minute of the costs that can creep up.
type creepTrack struct {
	takenAt Opt[time.Duration]
	costs   [4][]levels.Segment
	found   []Text
}

var creepNames = [...]string{"Message size", "State size", "GC time", "CPU per record"}

func (c *creepTrack) observe(f *facts, input []levels.Segment) []Text {
	if !f.rebuilt || !f.rates.Input.Known || (c.takenAt.Known && f.now.since(c.takenAt.Value) < time.Minute) {
		return c.found
	}
	c.takenAt, c.found = Some(f.now.elapsed), nil
	old := func(s levels.Segment) bool { return f.now.since(s.To) > creepWindow }
	note := func(name string, history []levels.Segment) {
		if rise, ok := steadyRise(history); ok {
			c.found = append(c.found, say(name+" has risen steadily, by {} in {}", percent(rise-1), lasting(levels.Length(history))))
		}
	}
	// A morning's ramp is no creep, and only earlier days can tell the two apart.
	if f.basis != normalByDays || f.rates.Input.Value >= creepTotal*f.rates.Normal.Value {
		note("Input", slices.DeleteFunc(slices.Clone(input), old))
	}
	for i, cost := range f.costs() {
		if c.costs[i] = slices.DeleteFunc(c.costs[i], old); cost.Known {
			c.costs[i] = append(c.costs[i], levels.Segment{From: f.now.elapsed - time.Minute, To: f.now.elapsed, Rate: cost.Value})
		}
		note(creepNames[i], c.costs[i])
	}
	return c.found
}

// costs are in the order of creepNames.
func (f *facts) costs() (costs [len(creepNames)]Opt[float64]) {
	var sizes []float64
	for _, p := range f.live {
		if size, ok := p.log.newBytesPerOffset.Get(); ok {
			sizes = append(sizes, size)
		}
	}
	costs[0] = Opt[float64]{stats.Median(sizes), len(sizes) > 0}
	if !f.loaded {
		return costs
	}
	state := f.job.Checkpoints.StateBytes
	costs[1] = Opt[float64]{float64(state.Value), state.Known}
	var cores float64
	for _, w := range f.job.Workers {
		// Below a fiftieth of the time, GC may double and still mean nothing.
		costs[2] = Some(max(costs[2].Value, w.GC.Value, 0.02))
		cores += w.CoresUsed.Value
	}
	// An idle JVM's CPU is mostly overhead, which would read as cost whenever input falls.
	if f.rates.Processing.Value > 0 && cores > 0 && f.busiest() >= halfBusy {
		costs[3] = Some(cores / f.rates.Processing.Value)
	}
	return costs
}

// steadyRise is the ratio of the last quarter's level to the first's, if each is above the one before.
func steadyRise(history []levels.Segment) (float64, bool) {
	total := levels.Length(history)
	if total < creepLeast {
		return 0, false
	}
	var quarters [4][]levels.Segment
	var before time.Duration
	for _, s := range history {
		i := min(int(4*float64(before+s.Length()/2)/float64(total)), 3)
		quarters[i], before = append(quarters[i], s), before+s.Length()
	}
	first := levels.Median(quarters[0])
	last := first
	for _, quarter := range quarters[1:] {
		level := levels.Median(quarter)
		if first == 0 || level < creepStep*last {
			return 0, false
		}
		last = level
	}
	return last / first, last >= creepTotal*first
}
