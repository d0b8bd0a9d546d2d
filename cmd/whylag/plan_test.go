package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
)

func TestAnOfflinePlanGivesTheWorkedFigures(t *testing.T) {
	type planned struct {
		ETA         opt.Opt[float64] `json:"eta_seconds"`
		Required    float64          `json:"required_rate"`
		Recommended float64          `json:"recommended_capacity"`
		Parallelism opt.Opt[int]
	}
	plan := func(args string) (got planned) {
		code, stdout, stderr := whylag(strings.Fields("plan --json " + args)...)
		require.Zero(t, code, stderr)
		require.NoError(t, json.Unmarshal([]byte(stdout), &got))
		return got
	}
	got := plan("--backlog 1,000,000 --input 50k --within 60s")
	assert.InDelta(t, 66_667, got.Required, 0.5)
	assert.False(t, got.ETA.Known)

	assert.Equal(t, opt.Some(1200.0), plan("--backlog 600k --input 1000 --processing 1500").ETA)
	assert.False(t, plan("--backlog 600k --input 1000 --processing 1000").ETA.Known)

	got = plan("--backlog 18M --input 10k --processing 12k --parallelism 8 --partitions 48 --restart 5m --utilisation 70%")
	assert.InDelta(t, 20_000, got.Required, 0.5)
	assert.InDelta(t, 25_952, got.Recommended, 0.5)
	assert.Equal(t, opt.Some(24), got.Parallelism)
}

func TestPlanWaitAndReportRefuseBadUsage(t *testing.T) {
	for args, want := range map[string]string{
		"plan --backlog 5":                             "both --backlog N and --input R",
		"plan --backlog 5 --input 1 -g orders":         "but not both",
		"plan --backlog 5 --input 1 --within 0":        "more than 0",
		"plan --backlog 5 --input 1 --utilisation 70":  "such as 70% or 0.7",
		"plan --backlog 5 --input 1 --parallelism 2.5": "a whole number",
		"plan --backlog 5 --input 1 --what-if 0":       "1 or more",
		"wait --below 5000":                            "give -b BROKERS",
		"wait -g g --within 1s -b " + hangsUp(t):       "cannot read Kafka",
		"report":                                       "takes one file",
		"report --subject nobody " + storedVersion1:    `no group or job named "nobody"; it holds `,
	} {
		code, stdout, stderr := whylag(strings.Fields(args)...)
		assert.Equal(t, exitUnknown, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
	}
}
