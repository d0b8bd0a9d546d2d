package job

import (
	"strings"

	"github.com/whylag/whylag/flink/internal/rest"
	"github.com/whylag/whylag/model/sample"
)

const (
	// maxSubtasks is eight operators at Flink's highest parallelism, and what a recording may hold.
	maxSubtasks = 1 << 18
	// maxNameBytes is far above the names that SQL jobs generate.
	maxNameBytes = 64 << 10
)

// checkSize refuses a job whose few bytes of JSON would have the model keep gigabytes.
func (d details) checkSize(client *rest.Client) *sample.Failure {
	subtasks := 0
	for _, vertex := range d.Vertices {
		subtasks += min(max(vertex.Parallelism, 0), maxSubtasks+1)
		if subtasks > maxSubtasks {
			return client.Unusable("the job has more than 262,144 subtasks")
		}
	}
	return nil
}

// clipName cuts a name short, since refusing it would cost the figures of every job in its list.
func clipName(name string) string {
	if len(name) <= maxNameBytes {
		return name
	}
	return strings.ToValidUTF8(name[:maxNameBytes], "") + "... (cut at 64 kB)"
}
