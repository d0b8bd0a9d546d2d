package model

import "time"

// matchScore is how often a job's commits have agreed with the watched group's, less how often they
// have not. Two readers at the end of one topic agree now and then by chance.
type matchScore struct {
	score int
	// sampled is the refresh of Flink's metrics that was counted last.
	sampled time.Duration
}

// scoreMatches counts each job's latest refresh, and gives up a match that has not held.
func (w *watch) scoreMatches(m *Model, live []JobEntry) {
	const mostTrust = 10
	g, poll := m.kafka.groups[w.group], m.settings.Interval
	if g == nil || !g.current(m.now, poll) {
		return
	}
	scores := make(map[string]matchScore, len(live))
	for _, e := range live {
		j, s := m.flink.jobs[e.ID], w.matches[e.ID]
		// Every commit of the job must have been there to be seen.
		countable := j != nil && j.refreshes > 1 && j.commits() && j.checkpointInterval().Value >= 2*poll &&
			j.sampled.Value > s.sampled && g.readAt.Value >= j.sampled.Value+poll
		if countable && m.commitsAgree(j, g) {
			s = matchScore{min(s.score+1, mostTrust), j.sampled.Value}
		} else if countable {
			s = matchScore{max(s.score-1, -mostTrust), j.sampled.Value}
			w.jobMatched = w.jobMatched && (e.ID != w.jobID || s.score > 0)
		}
		scores[e.ID] = s
	}
	w.matches = scores
}
