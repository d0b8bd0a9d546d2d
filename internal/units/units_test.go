package units

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellingsOfOneDurationAgree(t *testing.T) {
	for _, text := range []string{"60", "60s", "1m", "1M", " 1 m ", "60.0", "0m60s"} {
		got, err := ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, time.Minute, got, text)
	}
	for _, text := range []string{"", "-5s", "soon", "1,5s", "5x"} {
		_, err := ParseDuration(text)
		assert.ErrorContains(t, err, "such as 30s", text)
	}
}

func TestSpellingsOfOneQuantityAgree(t *testing.T) {
	for _, text := range []string{"5000", "5,000", "5_000", "5k", "5K", "5k/s", "0.005M", " 5000 "} {
		got, err := ParseQuantity(text)
		require.NoError(t, err, text)
		assert.InDelta(t, 5000, got, 1e-9, text)
	}
	for _, text := range []string{"", "-5", "1,5", "0,500", "NaN", "Inf", "1e400", "5m", "k"} {
		_, err := ParseQuantity(text)
		assert.Error(t, err, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1,500k/s")
	f.Add("1h30m")
	f.Fuzz(func(t *testing.T, text string) {
		d, _ := ParseDuration(text)
		q, _ := ParseQuantity(text)
		require.False(t, d < 0 || q < 0 || math.IsNaN(q) || math.IsInf(q, 0))
	})
}
