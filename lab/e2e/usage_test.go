package e2e

import (
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
)

// assertRefused expects one prompt line that holds the hint, and nothing else.
func assertRefused(t *testing.T, hint string, args ...string) {
	t.Helper()
	result := run(t, args...)
	t.Logf("after %s: %s", result.took.Round(time.Millisecond), strings.TrimSpace(result.stderr))
	assert.Equal(t, exitUnknown, result.exit, args)
	assert.Empty(t, result.stdout, args)
	assert.Equal(t, 1, strings.Count(result.stderr, "\n"), args)
	assert.Contains(t, result.stderr, hint, args)
	assert.Less(t, result.took, 10*time.Second, args)
}

func testWrongGroup(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 1)
	f.commit(0)
	typo := strings.Replace(f.group, "reader", "raeder", 1)
	assertRefused(t, f.group, "-b", f.Addr, "-g", typo)
	assertRefused(t, f.group, "check", "--json", "-b", f.Addr, "-g", typo)
	assertRefused(t, f.group, "snapshot", "-b", f.Addr, "-g", typo)
}

func testSilentAddress(t *testing.T, _ *broker.Cluster) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	silent := listener.Addr().String()
	assertRefused(t, silent, "check", "-b", silent, "-g", "billing", "--flink", "http://"+silent)
	require.NoError(t, listener.Close())
	assertRefused(t, silent, "check", "-b", silent, "-g", "billing")
}

func testPlainText(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 1)
	f.produce(20)
	f.consume(traffic.ConsumerOptions{})
	f.awaitCommits(1)
	w := watch(t, f.flags()...)
	w.until("healthy", hasCause(report.CauseHealthy))
	w.during(2 * time.Second)

	assert.Equal(t, exitOK, w.stop(os.Interrupt))
	assert.Regexp(t, `(?m)^OK +group `+f.group+`.*\nCause +healthy`, w.printed.String())
	assert.NotContains(t, w.printed.String(), "\x1b")
}
