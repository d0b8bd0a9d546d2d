package report

import (
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/text"
)

// Sizing is a parallelism that is safe to hand to an autoscaler.
type Sizing struct {
	// Current counts the members, or the subtasks of the widest operator.
	Current opt.Opt[int]
	// Recommended lies between 1 and the partition count. It is the size that the subject is meant to
	// have, and is unknown where applying any number could start what was stopped or undo a change.
	Recommended opt.Opt[int]
	// Resize says that Recommended is a change, to be applied now. Without it the two can still differ
	// for a while, as during a rolling deploy.
	Resize bool
	Reason text.Text
}
