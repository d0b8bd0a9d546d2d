package replay

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/model/sample"
)

func TestThePlayerKeepsThePaceAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		tenMinutes := func(visit func(sample.Sample) error) (summary recording.Summary, err error) {
			for elapsed := time.Duration(0); elapsed <= 10*time.Minute && err == nil; elapsed += time.Second {
				err = visit(sample.Sample{Wall: start.Add(elapsed), Elapsed: elapsed, Tick: true})
			}
			return summary, err
		}
		p := NewPlayer(20*time.Second, 2)
		go func() { assert.NoError(t, p.Feed(t.Context(), tenMinutes)) }()
		after := func(wait time.Duration) time.Duration {
			time.Sleep(wait)
			synctest.Wait()
			return p.Overview().Time.Sub(start)
		}
		assert.Equal(t, 20*time.Second, after(0))
		assert.Equal(t, 30*time.Second, after(5*time.Second))

		p.Hold(true)
		assert.Equal(t, 30*time.Second, after(3*time.Hour))
		p.Skip(time.Nanosecond)
		p.Skip(time.Nanosecond)
		assert.Equal(t, 32*time.Second, after(time.Minute), "each step is one Report")
		p.Skip(time.Minute)
		assert.Equal(t, 93*time.Second, after(time.Minute))

		p.Hold(false)
		p.SetSpeed(0.5)
		assert.Equal(t, 98*time.Second, after(10*time.Second))
		assert.Equal(t, 0.5, p.Speed())
		assert.False(t, p.Ended())
		p.SetSpeed(1e300)
		assert.Equal(t, 10*time.Minute, after(time.Second))
		assert.True(t, p.Ended())
	})
}
