// Package heap keeps the process near the size of its live data.
package heap

import (
	"os"
	"runtime/debug"
)

// gcPercent is what keeps serve within its 250 MB on 100,000 partitions. In `go run ./lab bench serve`:
//
//	GOGC   Peak memory   Share of a core (at most 25%)
//	 100        375 MB   11%
//	  25        266 MB   14%
//	  10        232 MB   19%
const gcPercent = 10

// KeepTight lets garbage grow to a tenth of the live heap, where Go would let it double the heap.
// A user's own GOGC stands.
func KeepTight() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
