package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/lab/internal/broker"
	"github.com/whylag/whylag/lab/internal/traffic"
)

func testWait(t *testing.T, kafka *broker.Cluster) {
	f := newFeed(t, kafka, 2)
	f.write(3000, 3000)
	f.commit(0, 0)
	stopped := run(t, append([]string{"wait"}, f.flags("--below", "5k", "--within", "3s")...)...)
	assert.Equal(t, exitCritical, stopped.exit, stopped.stderr)
	assert.Contains(t, stopped.stdout, "lag is not under 5.0k")

	f.consume(traffic.ConsumerOptions{})
	drained := run(t, append([]string{"wait"}, f.flags("--below", "5k", "--within", "80s")...)...)
	assert.Equal(t, exitOK, drained.exit, drained.stdout)
	assert.Contains(t, drained.stdout, "Drained after")
}
