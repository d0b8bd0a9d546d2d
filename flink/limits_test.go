package flink

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/flink/internal/flinktest"
	"github.com/whylag/whylag/internal/httpapi"
)

func TestAJobWithTooManySubtasksIsRefused(t *testing.T) {
	reply := `{"state":"CANCELED","vertices":[{"id":"a","parallelism":%d},{"id":"b","parallelism":1}]}`
	for parallelism, refused := range map[int]bool{1<<18 - 1: false, 1 << 18: true, 1<<63 - 1: true} {
		reader := newReader(t, httpapi.Config{URL: serve(t, flinktest.Reply(200, fmt.Sprintf(reply, parallelism)))})
		job := reader.Poll(t.Context(), []string{flinktest.JobID}).Jobs[0]
		if require.Equal(t, refused, job.Failure != nil, parallelism); refused {
			assert.Equal(t, "the job has more than 262,144 subtasks", job.Failure.Detail)
		}
	}
}

func TestAnEndlessNameIsCutShort(t *testing.T) {
	name := "x" + strings.Repeat("é", 100_000)
	reply := fmt.Sprintf(`{"jobs":[{"jid":"a","name":%q}],"state":"CANCELED","vertices":[{"id":"a","name":%[1]q}]}`, name)
	sample := newReader(t, httpapi.Config{URL: serve(t, flinktest.Reply(200, reply))}).Poll(t.Context(), []string{"a"})

	want := name[:64<<10-1] + "... (cut at 64 kB)"
	assert.Equal(t, want, sample.JobList.Jobs[0].Name)
	assert.Equal(t, want, sample.Jobs[0].Vertices[0].Name)
}
