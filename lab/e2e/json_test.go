package e2e

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/output"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

type (
	count   = opt.Opt[int64]
	measure = opt.Opt[float64]
)

func exactly(n int64) count { return opt.Some(n) }

// checked is a run of check --json, read as an outside script would read it.
type checked struct {
	outcome   `json:"-"`
	recording string

	Time    time.Time
	Group   string
	Status  string
	Settled bool
	Lag     struct {
		Records, Max      count
		AtMost            bool    `json:"at_most"`
		Behind            measure `json:"behind_seconds"`
		HeldBack          count   `json:"held_back"`
		Lost              count   `json:"lost_records"`
		UnknownPartitions int     `json:"unknown_partitions"`
		Growth            measure
	}
	Rates struct {
		Input, Processing measure
		Normal            measure `json:"normal_input"`
		Onset             opt.Opt[time.Time]
	}
	Questions map[string]struct{ Answer, Evidence string }
	Verdict   struct {
		Cause, Scaling, Summary string
		Also                    []string
	}
	Drain struct {
		State string
		ETA   measure `json:"eta_seconds"`
	}
	Job struct {
		ID, Name string
	}
	Partitions      []partitionRow
	Notes, Problems []string
}

type partitionRow struct {
	Topic, State, Owner string
	Partition           int
	End, Position, Lag  count
}

// check runs check --json. If the test fails, its log has the whole Report.
func check(t *testing.T, flags ...string) checked {
	t.Helper()
	c := checked{recording: newRecordingPath(t)}
	c.outcome = run(t, append([]string{"check", "--json", "--record", c.recording}, flags...)...)
	require.NoError(t, json.Unmarshal([]byte(c.stdout), &c), "exit code %d: %s", c.exit, c.stderr)
	t.Cleanup(func() {
		if t.Failed() {
			reports := replay(t, c.recording)
			logReport(t, c.recording, reports[len(reports)-1])
		}
	})
	return c
}

// reds lists the questions that were answered with yes.
func (c checked) reds() (ids []string) {
	for id, question := range c.Questions {
		if question.Answer == "red" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

type groupRow struct {
	Group, State string
	Members      opt.Opt[int]
	Lag          count
	Partitions   []partitionRow
}

// snapshot runs snapshot --json, and returns one of the groups that it lists.
func snapshot(t *testing.T, group string, flags ...string) groupRow {
	t.Helper()
	result := run(t, append([]string{"snapshot", "--json"}, flags...)...)
	var document struct {
		Complete bool
		Problems []string
		Groups   []groupRow
	}
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &document), result.stderr)
	wantExit := exitOK
	// A list of every group has those of the tests beside this one, which may have deleted their topics.
	if !document.Complete && !slices.Contains(flags, "-g") {
		t.Logf("the snapshot is not complete: %v", document.Problems)
		wantExit = exitWarn
	}
	require.Equal(t, wantExit, result.exit, result.stderr)
	index := slices.IndexFunc(document.Groups, func(g groupRow) bool { return g.Group == group })
	require.NotEqual(t, -1, index, "%s is not listed in %s", group, result.stdout)
	require.True(t, document.Groups[index].Lag.Known, "the lag of %s is unknown in %s", group, result.stdout)
	return document.Groups[index]
}

// assertNear takes the tolerance as a share of what is wanted.
func assertNear(t *testing.T, want float64, got measure, tolerance float64, what string) bool {
	t.Helper()
	return assert.True(t, got.Known, "%s is unknown", what) && assert.InEpsilon(t, want, got.Value, tolerance, "%s is %v", what, got.Value)
}

func logReport(t *testing.T, recording string, report *report.Report) {
	t.Helper()
	t.Logf("%s into %s:", report.Time.Sub(report.Started).Round(time.Second), recording)
	assert.NoError(t, output.ReportText(t.Output(), report, text.Style{}))
}
