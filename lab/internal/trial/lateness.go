package trial

import (
	"context"
	"sync/atomic"
	"time"
)

// lateness adds up how long after their time the lab's timers fire. It grows when the machine is
// short of CPU, which would give a job a fault that its label lacks.
type lateness struct{ nanos, wakings atomic.Int64 }

func (s *Stage) trackLateness(ctx context.Context) error {
	const pause = 100 * time.Millisecond
	for began := time.Now(); sleep(ctx, pause) == nil; began = time.Now() {
		s.late.nanos.Add(int64(time.Since(began) - pause))
		s.late.wakings.Add(1)
	}
	return nil
}
