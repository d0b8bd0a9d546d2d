package heap

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCollectorIsTightenedUnlessTheUserSetGOGC(t *testing.T) {
	const atStart = 200
	defer debug.SetGCPercent(debug.SetGCPercent(atStart))
	for gogc, want := range map[string]int{"": gcPercent, "200": atStart} {
		t.Setenv("GOGC", gogc)
		KeepTight()
		assert.Equal(t, want, debug.SetGCPercent(atStart), "GOGC=%s", gogc)
	}
}
