// Package subjects names the Reports of an Overview, the same way for metrics and for events.
package subjects

import (
	"github.com/whylag/whylag/model/report"
)

// Name is a group, a Flink job or both. Either may be empty, and both are untrusted text.
type Name struct{ Group, Job string }

// Of names a job as it was asked for or listed, which is by id where jobs share a name.
func Of(r *report.Report) Name {
	name := Name{Group: r.Group, Job: r.Subject.Job}
	if name.Job == "" && r.Job != nil {
		name.Job = r.Job.Name
	}
	return name
}

// Distinct leaves out a Report that repeats an earlier one, as when a group and its job were both
// asked for.
func Distinct(reports []*report.Report) []*report.Report {
	type identity struct{ group, jobID string }
	names, identities := make(map[Name]bool, len(reports)), map[identity]bool{}
	distinct := make([]*report.Report, 0, len(reports))
	for _, r := range reports {
		name, id := Of(r), identity{group: r.Group}
		if r.Job != nil {
			id.jobID = r.Job.ID
		}
		if !names[name] && (id.jobID == "" || !identities[id]) {
			distinct = append(distinct, r)
		}
		names[name] = true
		if id.jobID != "" {
			identities[id] = true
		}
	}
	return distinct
}
