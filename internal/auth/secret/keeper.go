package secret

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Keeper holds secrets, and reads them again when a server stops accepting them.
type Keeper struct {
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mutex     sync.Mutex
	secrets   []*Secret
	renewing  bool
	renewedAt time.Time
	pause     time.Duration
}

// Secret is the latest value of a Source. Printing it does not show that.
type Secret struct {
	source Source
	value  atomic.Pointer[string]
}

// Value is safe for concurrent use.
func (s *Secret) Value() string { return *s.value.Load() }

// NewKeeper returns a Keeper whose commands end with ctx.
func NewKeeper(ctx context.Context) *Keeper {
	ctx, stop := context.WithCancel(ctx)
	return &Keeper{ctx: ctx, stop: stop}
}

// Read takes what Parse does. A command may ask on the terminal, this once.
func (k *Keeper) Read(text string) (*Secret, error) {
	source, err := Parse(text)
	if err != nil {
		return nil, err
	}
	value, err := source.Read(k.ctx, true)
	if err != nil {
		return nil, err
	}
	s := &Secret{source: source}
	s.value.Store(&value)
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.secrets = append(k.secrets, s)
	return s, nil
}

const (
	leastPause = 2 * time.Second
	mostPause  = time.Minute
)

// Renew reads the secrets again in the background, less often the longer that it is called for. A
// secret that cannot be read keeps its value.
func (k *Keeper) Renew() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	sinceRenewal := time.Since(k.renewedAt)
	if k.renewing || sinceRenewal < k.pause || k.ctx.Err() != nil {
		return
	}
	k.pause = min(2*k.pause, mostPause)
	if k.pause == 0 || sinceRenewal > 2*mostPause {
		k.pause = leastPause
	}
	k.renewing = true
	secrets := k.secrets
	k.running.Go(func() {
		for _, s := range secrets {
			if value, err := s.source.Read(k.ctx, false); err == nil {
				s.value.Store(&value)
			}
		}
		k.mutex.Lock()
		defer k.mutex.Unlock()
		k.renewing = false
		k.renewedAt = time.Now()
	})
}

// Close ends any command that is running.
func (k *Keeper) Close() {
	k.mutex.Lock()
	k.stop()
	k.mutex.Unlock()
	k.running.Wait()
}
