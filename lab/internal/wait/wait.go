// Package wait polls for conditions, so that nothing in the lab sleeps for a guessed time.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// Limit bounds every wait. It is generous because the machine may be small and busy.
	Limit = 3 * time.Minute

	pause = 200 * time.Millisecond
)

type hopelessError struct{ error }

// Hopeless marks an error that more waiting cannot cure, such as the death of a server.
func Hopeless(err error) error { return hopelessError{err} }

// Until calls check until it returns nil. When ctx or Limit ends the wait, the error names what
// was awaited and the last reason that check gave.
func Until(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Limit)
	defer cancel()
	var reason error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if hopeless, ok := errors.AsType[hopelessError](err); ok {
			return fmt.Errorf("waiting for %s: %w", what, hopeless.error)
		}
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w (last: %w)", what, ctx.Err(), reason)
		case <-time.After(pause):
		}
	}
}
