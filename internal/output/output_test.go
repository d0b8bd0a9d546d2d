package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

const hostile = "=cmd|\x1b[2J\u009b\u202e\"a\",\tb\nc"

func snapshot() Snapshot {
	live := report.Partition{
		Topic: "orders", State: report.PartitionLive, Owner: hostile,
		Position: opt.Some[int64](4), End: opt.Some[int64](9), Lag: opt.Some[int64](5),
	}
	unplaced := report.Partition{Topic: "orders", Partition: 1, State: report.PartitionNoPosition, End: opt.Some[int64](7)}
	return Snapshot{Groups: []report.GroupSnapshot{
		{
			Summary:    report.Summary{Subject: sample.Subject{Group: hostile}, State: "Stable", Lag: opt.Some[int64](5), UnknownPartitions: 1},
			Partitions: []report.Partition{live, unplaced},
		},
		{Summary: report.Summary{Subject: sample.Subject{Group: "silent"}}},
	}}
}

func assertInert(t *testing.T, text string) {
	t.Helper()
	assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), text)
}

func TestATableHasTotalsAndShowsUnknownAsSuch(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, snapshot().Table(&out, text.Style{}))
	assertInert(t, out.String())
	assert.Regexp(t, `orders +1 +\? +7 +\? +- +no commit`, out.String())
	assert.Contains(t, out.String(), "silent  state ?  members ?  lag ?\n")
	assert.Contains(t, out.String(), "TOTAL  groups 2  lag at least 5  (unknown partitions left out: 1)")
}

func TestCSVCellsAreNeverFormulasAndUnknownIsEmpty(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, snapshot().CSV(&out, text.Style{}))
	assertInert(t, out.String())
	rows, err := csv.NewReader(&out).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.True(t, strings.HasPrefix(rows[1][0], "'=cmd") && strings.HasPrefix(rows[1][8], "'=cmd"))
	assert.Equal(t, []string{"lag", "5", ""}, []string{rows[0][6], rows[1][6], rows[2][6]})
}

func TestJSONKeepsNamesExactAndInert(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, snapshot().JSON(&out, text.Style{}))
	assertInert(t, out.String())
	var got snapshotJSON
	require.NoError(t, json.Unmarshal(out.Bytes(), &got))
	assert.Equal(t, hostile, got.Groups[0].Group)
	assert.False(t, got.Groups[1].Lag.Known)
}

func TestAReportOfNothingIsNullThroughoutAndNeverZero(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, ReportJSON(&out, &report.Report{}, text.Style{}))
	for _, field := range strings.Fields("group records max p95 bytes behind_seconds wait_seconds lost_records input processing normal_input eta_seconds") {
		assert.Contains(t, out.String(), `"`+field+`": null`)
	}
	for _, field := range strings.Fields("also actions partitions problems") {
		assert.Contains(t, out.String(), `"`+field+`": []`)
	}
	assert.Contains(t, out.String(), `"status": "unknown"`)
}

func TestAStoryTellsEachVerdictOnce(t *testing.T) {
	var out bytes.Buffer
	story, start := Story{Out: &out}, time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
	for second := range 60 {
		r := &report.Report{Time: start.Add(time.Duration(second) * time.Second), Started: start, Group: hostile}
		r.Verdict.Cause = []report.Cause{report.CauseUnknown, report.CauseHealthy, report.CauseHotKey, report.CauseHotKey}[second/15]
		require.NoError(t, story.Tell(r))
	}
	assertInert(t, out.String())
	assert.Equal(t, 2, strings.Count(out.String(), "Cause "))
	assert.Equal(t, 3, strings.Count(out.String(), "drain:"))
}
