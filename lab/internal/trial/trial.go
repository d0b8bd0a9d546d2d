// Package trial stages incidents, and healthy states that look like them, on real servers.
//
// A Trial is a label and a recipe. A seed turns the recipe into a Plan, which a Bench stages. The
// Plan lists the Signs by which the lab, with no help from whylag, knows that it holds.
package trial

import (
	"fmt"
	"slices"
)

// Trial is one situation whose truth is known.
type Trial struct {
	Name, Summary string
	Label         Label
	// shape changes a healthy plan, whose readers it must choose.
	shape func(*Plan, *dice)
}

// All lists the trials. To add one, add an entry to one of these lists.
func All() []Trial {
	return slices.Concat(stoppedTrials(), skewTrials(), limitTrials(), slowedTrials(), calmTrials(), pairTrials(), healthyTrials())
}

// Find returns the trial of that name, or else every trial of that cause.
func Find(name string) ([]Trial, error) {
	var ofCause []Trial
	for _, t := range All() {
		if t.Name == name {
			return []Trial{t}, nil
		}
		if string(t.Label.Cause) == name {
			ofCause = append(ofCause, t)
		}
	}
	if ofCause == nil {
		return nil, fmt.Errorf("no trial or cause %q in the lab: `go run ./lab trials` lists them", name)
	}
	return ofCause, nil
}

// Plan gives the same plan for the same trial and seed.
func (t Trial) Plan(seed string) Plan {
	d := newDice(seed, t.Name)
	plan := healthyPlan(d)
	t.shape(&plan, d)
	return plan
}
