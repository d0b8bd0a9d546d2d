package units

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellingsOfOneDurationAgree(t *testing.T) {
	for _, text := range []string{"60", "60s", "1m", "1M", " 1 m ", "60.0", "0m60s", "60 seconds", "60 Sec", "1 min", "1minute", "0d1m", "0 hrs 1 min"} {
		got, err := ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, time.Minute, got, text)
	}
	for _, text := range []string{"", "-5s", "soon", "1,5s", "5x", "1:00", "1 month"} {
		_, err := ParseDuration(text)
		assert.ErrorContains(t, err, "such as 30s", text)
	}
}

func TestSpellingsOfOneQuantityAgree(t *testing.T) {
	for _, text := range []string{"5000", "5,000", "5_000", "5k", "5K", "5k/s", "0.005M", " 5000 ", "5 000", "5\u00a0000", "5'000", "5 k", "5000.0"} {
		got, err := ParseQuantity(text)
		require.NoError(t, err, text)
		assert.InDelta(t, 5000, got, 1e-9, text)
	}
	for _, text := range []string{"", "-5", "1,5", "0,500", "NaN", "Inf", "1e400", "5m", "k", "5.000", "50 00"} {
		_, err := ParseQuantity(text)
		assert.Error(t, err, text)
	}
}

func TestLongerDurations(t *testing.T) {
	got, err := ParseDuration("2 days 3 hours")
	require.NoError(t, err)
	assert.Equal(t, 51*time.Hour, got)
}

func TestSpellingsOfOneShareAgree(t *testing.T) {
	for _, text := range []string{"0.8", ".8", "80%", " 80 % ", "0.800"} {
		got, err := ParseShare(text)
		require.NoError(t, err, text)
		assert.InDelta(t, 0.8, got, 1e-12, text)
	}
	for _, text := range []string{"", "80", "0", "0,8", "101%", "NaN"} {
		_, err := ParseShare(text)
		assert.Error(t, err, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1,500k/s")
	f.Add("1h30m")
	f.Fuzz(func(t *testing.T, text string) {
		d, _ := ParseDuration(text)
		q, _ := ParseQuantity(text)
		s, _ := ParseShare(text)
		require.True(t, s >= 0 && s <= 1)
		require.False(t, d < 0 || q < 0 || math.IsNaN(q) || math.IsInf(q, 0))
	})
}
