package model

import (
	"time"

	"github.com/whylag/whylag/model/internal/levels"
)

// batchWindow is how far back input is searched for a cycle.
const batchWindow = 10 * time.Minute

// evenOutBatches gives a partition that is behind by more than a cycle its mean input. Its reader
// works flat out throughout, and would otherwise seem to lose in each batch and win in each lull.
func (f *facts) evenOutBatches(cycle levels.Cycle) {
	var total float64
	shares := make([]float64, len(f.live))
	for i, p := range f.live {
		// Until a batch has been seen, the backlog shows how it is shared out.
		shares[i] = float64(p.Lag.Value)
		if f.watched > cycle.Period {
			shares[i] = p.log.inputOver(batchWindow).Value
		}
		total += shares[i]
	}
	for i, p := range f.live {
		if p.atLeast <= cycle.Period || !p.Input.Known || total == 0 {
			continue
		}
		p.Input, f.cycle = Some(cycle.Mean*shares[i]/total), Some(cycle)
		// The backlog is up to a batch above or below its mean.
		p.swing = p.Input.Value * cycle.Period.Seconds()
		if p.Processing.Known {
			for g := range p.growth {
				p.growth[g] = growth{rate: Some(p.Input.Value - p.Processing.Value), noise: max(p.Input.Value, p.Processing.Value) / 20}
			}
		}
	}
}
