package main

import (
	"encoding/json"
	"net"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

func TestDoctorExitCodes(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	closed := listener.Addr().String()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2))
	require.NoError(t, err)
	defer cluster.Close()
	empty := cluster.ListenAddrs()[0]

	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"", exitUnknown, "nothing to read"},
		{"-b " + closed, exitUnknown, "FAIL  TCP          Connection refused."},
		{"-b " + empty, exitWarn, "The cluster has 2 brokers."},
		{"-b " + empty + " --flink " + closed, exitCritical, "FAIL  REST API"},
	} {
		var out strings.Builder
		assert.Equal(t, c.code, run(t.Context(), strings.Fields("doctor "+c.args), &out, &out), c.args)
		assert.Contains(t, out.String(), c.says)
		if c.args == "" {
			continue
		}

		code, stdout, _ := whylag(strings.Fields("doctor --json " + c.args)...)
		assert.Equal(t, c.code, code, c.args)
		var got struct {
			Status, Summary string
			Checks          []struct{ Section, Name, Result, Finding string }
		}
		require.NoError(t, json.Unmarshal([]byte(stdout), &got))
		assert.Equal(t, []string{"ok", "warn", "critical", "unknown"}[code], got.Status)
		assert.Contains(t, out.String(), got.Summary)
		require.Len(t, got.Checks, len(regexp.MustCompile(`(?m)^  \S`).FindAllString(out.String(), -1)))
		for _, check := range got.Checks {
			assert.Regexp(t, `(?im)^  `+check.Result+` +`+check.Name, out.String())
			assert.NotEmpty(t, check.Section)
			assert.NotEmpty(t, check.Finding)
		}
	}
}
