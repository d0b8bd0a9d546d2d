package score

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/trial"
	"github.com/whylag/whylag/model"
)

// The corpus is one whole run of the score, as it was recorded on real servers.
func TestTheCorpus(t *testing.T) {
	attempts, err := Attempts("testdata/corpus")
	require.NoError(t, err)
	card := NewCard(attempts)
	require.Len(t, card.Outcomes, len(trial.All()))
	assert.Empty(t, card.Shortfalls())
	for _, o := range card.Outcomes {
		// Kafka alone cannot tell a delay by design from readers that are just at their limit.
		if o.Label.Cause == model.CauseStaticLatency && o.Flink == "" {
			assert.Equal(t, model.CauseUnknown, o.Verdict.Cause, o.Name())
			continue
		}
		limit := 90 * time.Second
		if o.Flink == "" {
			limit = 20 * time.Second
		}
		assert.Equal(t, o.Label.Cause, o.Verdict.Cause, o.Name())
		assert.True(t, o.alsoRight(), "%s: also %v", o.Name(), o.Verdict.Also)
		assert.LessOrEqual(t, o.TimeToRight.Value, limit, o.Name())
		assert.Nil(t, o.Flip, o.Name())
		assert.Nil(t, o.Likely, o.Name())
	}
}
