package lane

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/sample"
)

func TestAnAddressThatRefusesIsTriedLessOftenAndSoonFoundAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewFast(wire.Options{Timeout: 4 * time.Second, Clock: func() time.Duration { return 0 }})
		defer l.Close()
		refused := &wire.Fault{Stage: wire.Connecting, Failure: &sample.Failure{Kind: sample.FailureUnreachable}}
		fault, tries := refused, 0
		// A poll is several calls, of which the last gives its outcome.
		poll := func() (failure *sample.Failure) {
			for range 3 {
				failure = First(t.Context(), l, Kind{}, []string{"broker"}, func(context.Context, *wire.Conn, int) (int, *wire.Fault) {
					tries++
					return 0, fault
				}).Failure
			}
			time.Sleep(time.Second)
			return failure
		}
		for range 3 {
			poll()
		}
		assert.Equal(t, 9, tries, "a blip is not backed off from")
		tries = 0
		for range 59 {
			assert.Equal(t, refused.Failure, poll())
		}
		assert.Equal(t, 30, tries)

		fault = nil
		poll()
		assert.Nil(t, poll())
	})
}
