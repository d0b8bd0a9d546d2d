package poller

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/sample"
)

// record begins each new file of a rotated recording with what it needs to replay by itself, as if
// whylag had been restarted at that moment. The caller holds the lock.
func (p *Poller) record(sample sample.Sample) *sample.Failure {
	if p.Recorder.Rotate(sample) {
		opening := p.opening
		opening.Wall, opening.Elapsed = sample.Wall, sample.Elapsed
		if overview := p.Monitor.Overview(); overview != nil {
			opening.Memory = overview.Memory
		}
		if failure := p.Recorder.Record(opening); failure != nil {
			return failure
		}
		p.rehearsal = &rehearsal{model: model.New(), began: opening.Elapsed}
		p.rehearsal.model.Apply(opening)
		p.surveyBell.ringIf(true)
	}
	p.noteForOpening(sample)
	if p.rehearsal != nil {
		p.rehearsal.model.Apply(sample)
	}
	return p.Recorder.Record(sample)
}

func (p *Poller) noteForOpening(sample sample.Sample) {
	if sample.Settings != nil {
		p.opening.Settings = sample.Settings
	}
	if sample.Focus != nil {
		p.opening.Focus = sample.Focus
	}
	if sample.Topology != nil {
		p.opening.Topology = sample.Topology
	}
	if len(sample.Configs) > 0 {
		p.opening.Configs = sample.Configs
	}
}

// rehearsal is a model that has seen only the current file, as its replay will. The live model has
// long since rebuilt the past and found each group's job, and would never ask for those readings again.
type rehearsal struct {
	model *model.Model
	began time.Duration
}

// A rehearsal doubles the model's cost. It lasts until it wants nothing more, within these bounds.
const shortestRehearsal, longestRehearsal = time.Minute, 10 * time.Minute

// addWants returns false once the rehearsal is over. The live model's look-ups go first, and thread
// dumps are left to it, as only it knows which have been slow.
func (r *rehearsal) addWants(wants *sample.Wants, now time.Duration) bool {
	own := r.model.Wants()
	jobs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(wants.Jobs, own.Jobs))))
	content := len(own.Lookups) == 0 && len(jobs) == len(wants.Jobs)
	if age := now - r.began; age >= longestRehearsal || (age >= shortestRehearsal && content) {
		return false
	}
	wants.Jobs = jobs
	if len(wants.Lookups) == 0 {
		wants.Lookups = own.Lookups
	}
	return true
}
