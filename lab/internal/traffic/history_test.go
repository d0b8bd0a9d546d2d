package traffic

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHistoryCarriesFractionsOfARecord(t *testing.T) {
	from := time.Unix(0, 0)
	times := slices.Collect(History{From: from, To: from.Add(24 * time.Hour), Rate: Steady(0.125)}.times)
	require.Len(t, times, 10800)
	require.True(t, slices.IsSortedFunc(times, time.Time.Compare))
}
