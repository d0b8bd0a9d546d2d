package job

import (
	"cmp"
	"context"
	"slices"

	"github.com/whylag/whylag/flink/internal/rest"
	"github.com/whylag/whylag/model/sample"
)

// List returns the cluster's jobs, sorted by name and then by start.
func List(ctx context.Context, client *rest.Client) ([]sample.JobEntry, *sample.Failure) {
	var reply struct {
		Jobs []struct {
			ID          string      `json:"jid"`
			Name        string      `json:"name"`
			State       string      `json:"state"`
			StartMillis rest.Number `json:"start-time"`
			EndMillis   rest.Number `json:"end-time"`
		} `json:"jobs"`
	}
	if failure := client.Get(ctx, "/jobs/overview", &reply); failure != nil {
		return nil, failure
	}
	if reply.Jobs == nil {
		return nil, client.NotAPI()
	}
	var jobs []sample.JobEntry
	for _, job := range reply.Jobs {
		if job.ID == "" {
			return nil, client.NotAPI()
		}
		jobs = append(jobs, sample.JobEntry{
			ID: job.ID, Name: clipName(job.Name), State: job.State, StartMillis: job.StartMillis.Value,
			EndMillis: max(job.EndMillis.Value, 0), // It is -1 while the job runs.
		})
	}
	slices.SortFunc(jobs, func(a, b sample.JobEntry) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.StartMillis, b.StartMillis), cmp.Compare(a.ID, b.ID))
	})
	return jobs, nil
}
