package job

import (
	"context"
	"maps"
	"time"

	"github.com/whylag/whylag/flink/internal/metricid"
)

// Listing costs some kilobytes a subtask. It is repeated soon while ids are lacking, less and less
// often since some never come, and at the longest gap in any case, for new partitions.
const (
	shortestListGap = 4 * time.Second
	longestListGap  = time.Minute
)

// catalog is the metric ids that a source vertex offers, as last listed.
type catalog struct {
	ids []metricid.ID
	// attempts are those of the subtasks that had counters at the time, by index.
	attempts map[int]attempt
	next     time.Duration
	retryGap time.Duration
}

// update lists the ids if that is due. If the call fails, the earlier ids go on serving.
func (c *catalog) update(ctx context.Context, calls api, path string, subtasks map[int]*subtask, now time.Duration) {
	attempts := make(map[int]attempt, len(subtasks))
	for index, task := range subtasks {
		attempts[index] = task.attempt()
	}
	if !maps.Equal(attempts, c.attempts) {
		c.attempts = attempts
		c.next = now
		c.retryGap = shortestListGap
	}
	if now < c.next {
		return
	}
	listed, failure := calls.MetricIDs(ctx, path)
	if failure != nil {
		return
	}
	c.ids = nil
	lacksPending := maps.Clone(attempts)
	for _, text := range listed {
		if id, ok := metricid.Parse(text); ok && subtasks[id.Subtask] != nil {
			c.ids = append(c.ids, id)
			if id.Kind == metricid.Pending {
				delete(lacksPending, id.Subtask)
			}
		}
	}
	c.next = now + longestListGap
	// pendingRecords is the last id to appear: only once the subtask has fetched a record.
	if len(lacksPending) > 0 {
		c.listSoon(now)
	}
}

func (c *catalog) listSoon(now time.Duration) {
	c.next = min(c.next, now+c.retryGap)
	c.retryGap = min(2*c.retryGap, longestListGap)
}
