package measure

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/levels"
	"github.com/whylag/whylag/model/internal/stats"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/text"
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
	takenAt opt.Opt[time.Duration]
	costs   [4][]levels.Segment
	found   []text.Text
}

var creepNames = [...]string{"Message size", "State size", "GC time", "CPU per record"}

func (c *creepTrack) observe(f *Facts, input []levels.Segment) []text.Text {
	if !f.Rebuilt || !f.Rates.Input.Known || (c.takenAt.Known && f.Now.Since(c.takenAt.Value) < time.Minute) {
		return c.found
	}
	c.takenAt, c.found = opt.Some(f.Now.Elapsed), nil
	old := func(s levels.Segment) bool { return f.Now.Since(s.To) > creepWindow }
	note := func(name string, history []levels.Segment) {
		if rise, ok := steadyRise(history); ok {
			c.found = append(c.found, text.New(name+" has risen steadily, by {} in {}", text.Share(rise-1), text.Duration(levels.Length(history))))
		}
	}
	// A morning's ramp is no creep, and only earlier days can tell the two apart.
	if f.Basis != NormalByDays || f.Rates.Input.Value >= creepTotal*f.Rates.Normal.Value {
		note("Input", slices.DeleteFunc(slices.Clone(input), old))
	}
	for i, cost := range f.costs() {
		c.costs[i] = slices.DeleteFunc(c.costs[i], old)
		if cost.Known {
			c.costs[i] = append(c.costs[i], levels.Segment{From: f.Now.Elapsed - time.Minute, To: f.Now.Elapsed, Rate: cost.Value})
		}
		note(creepNames[i], c.costs[i])
	}
	return c.found
}

// costs are in the order of creepNames.
func (f *Facts) costs() (costs [len(creepNames)]opt.Opt[float64]) {
	var sizes []float64
	for _, p := range f.Live {
		if size, ok := p.NewBytesPerOffset.Get(); ok {
			sizes = append(sizes, size)
		}
	}
	costs[0] = opt.Maybe(stats.Median(sizes), len(sizes) > 0)
	if !f.LoadKnown {
		return costs
	}
	state := f.Checkpoints.StateBytes
	costs[1] = opt.Maybe(float64(state.Value), state.Known)
	var cores float64
	for _, w := range f.Processes {
		// Below a fiftieth of the time, GC may double and still mean nothing.
		costs[2] = opt.Some(max(costs[2].Value, w.GC.Value, 0.02))
		cores += w.CoresUsed.Value
	}
	// An idle JVM's CPU is mostly overhead, which would read as cost whenever input falls.
	if f.Rates.Processing.Value > 0 && cores > 0 && f.HighestBusyShare() >= halfBusy {
		costs[3] = opt.Some(cores / f.Rates.Processing.Value)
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
