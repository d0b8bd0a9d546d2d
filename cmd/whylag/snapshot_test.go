package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/model/opt"
)

type snapshotDocument struct {
	Complete bool
	Groups   []struct {
		Lag     opt.Opt[int]
		AtLeast opt.Opt[int] `json:"lag_at_least"`
	}
}

func snapshotAsJSON(t *testing.T, wantCode int, args string) (document snapshotDocument) {
	t.Helper()
	code, stdout, stderr := whylag(strings.Fields("snapshot --json " + args)...)
	assert.Equal(t, wantCode, code, stdout+stderr)
	require.NoError(t, json.Unmarshal([]byte(stdout), &document))
	assert.Equal(t, wantCode == exitOK, document.Complete)
	return document
}

func TestASnapshotWithABrokerDownPassesNoPartOffAsATotal(t *testing.T) {
	var groups []string
	for i := range 8 {
		groups = append(groups, fmt.Sprint("group-", i))
	}
	cluster := laggingCluster(t, 2, groups...)
	up := cluster.CoordinatorFor(groups[0])
	brokers := "-b " + cluster.ListenAddrs()[up]
	assert.Equal(t, opt.Some(2*recordsInEachPartition), snapshotAsJSON(t, exitOK, brokers).Groups[0].Lag)

	down := " --address-map " + cluster.ListenAddrs()[1-up] + "=" + hangsUp(t)
	for _, args := range []string{brokers + down, brokers + down + " -g " + groups[0]} {
		group := snapshotAsJSON(t, exitWarn, args).Groups[0]
		assert.False(t, group.Lag.Known)
		assert.Equal(t, opt.Some(recordsInEachPartition), group.AtLeast)

		code, stdout, stderr := whylag(strings.Fields("snapshot --csv " + args)...)
		assert.Equal(t, exitWarn, code)
		assert.Contains(t, stderr, "problem:")
		rows, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
		require.NoError(t, err)
		require.Greater(t, len(rows), 2)
		for _, row := range rows[1:] {
			assert.Empty(t, row[len(row)-1], "group_lag")
		}

		code, stdout, _ = whylag(strings.Fields("snapshot " + args)...)
		assert.Equal(t, exitWarn, code)
		assert.Contains(t, stdout, "lag at least 50")
		assert.NotRegexp(t, `lag \d`, stdout)
	}
}

func TestASnapshotThatLacksGroupsOrCommitsIsNotComplete(t *testing.T) {
	for name, key := range map[string]kmsg.Key{"list": kmsg.ListGroups, "commits": kmsg.OffsetFetch} {
		t.Run(name, func(t *testing.T) {
			cluster := laggingCluster(t, 1, "billing")
			cluster.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				cluster.KeepControl()
				if list, ok := request.ResponseKind().(*kmsg.ListGroupsResponse); ok {
					list.ErrorCode = kerr.CoordinatorLoadInProgress.Code
					return list, nil, true
				}
				return nil, errors.New("hang up"), true
			})
			snapshotAsJSON(t, exitWarn, "-b "+cluster.ListenAddrs()[0])
		})
	}
}
