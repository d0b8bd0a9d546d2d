package load

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAProfileCountsItsBursts(t *testing.T) {
	once := Profile{Rate: 10, Length: time.Minute, Burst: Burst{Factor: 3, After: 10 * time.Second, Length: 5 * time.Second}}
	again := once
	again.Burst.Every = 24 * time.Second
	for second, want := range map[int][2]float64{10: {100, 100}, 12: {160, 160}, 20: {300, 300}, 35: {450, 470}, 60: {700, 840}, 3600: {700, 840}} {
		elapsed := time.Duration(second) * time.Second
		assert.Equal(t, want, [2]float64{once.Records(elapsed), again.Records(elapsed)}, elapsed)
	}
}
