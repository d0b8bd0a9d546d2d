package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/traffic"
	"github.com/whylag/whylag/model/report"
)

func viewer() broker.User { return broker.User{Name: "viewer", Password: "only-looking"} }

// describeOnlyFlags log in as the viewer, who gets the right to describe the feed's topic and group.
func (f feed) describeOnlyFlags() []string {
	f.t.Helper()
	rights := broker.Rights{Topics: []string{f.Topic}, Groups: []string{f.group}}
	require.NoError(f.t, f.kafka.Grant(f.t.Context(), viewer().Name, rights))
	properties := filepath.Join(f.t.TempDir(), "client.properties")
	require.NoError(f.t, os.WriteFile(properties, []byte(viewer().ClientProperties()), 0o600))
	return []string{"-b", f.kafka.SASLAddr(), "-g", f.group, "--command-config", properties}
}

func testForbiddenTopic(t *testing.T, kafka *broker.Cluster) {
	orders := newFeed(t, kafka, 1)
	payments := orders.withTopic("payments", 1)
	orders.write(10)
	payments.write(10)
	consumer := orders.consume(traffic.ConsumerOptions{Topics: []string{payments.Topic}})
	orders.awaitCommits(10)
	payments.awaitCommits(10)
	consumer.Pause()
	orders.write(25)
	payments.write(700)

	r := watch(t, orders.describeOnlyFlags()...).until("the lag of one topic, and a problem", func(r *report.Report) bool {
		return r.Lag.Records.Known && len(r.Problems) > 0
	})
	assert.Equal(t, exactly(25), r.Lag.Records)
	assert.Regexp(t, "payments.*Describe", r.Problems[0].String())
	assert.NotEqual(t, report.StatusOK, r.Status)
	for _, p := range r.Partitions {
		assert.Equal(t, p.Topic == orders.Topic, p.Lag.Known, "whether the lag of %s is known", p.Topic)
	}
}
