package traffic

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/internal/load"
)

// Transactor is a transactional producer. While its transaction is open, the last stable offset of
// each partition that it wrote to stands still.
type Transactor struct {
	writer *load.Writer
	open   bool
}

// NewTransactor connects under a transactional id. Its transactions may stay open for 15 minutes.
func NewTransactor(ctx context.Context, target Target, id string) (*Transactor, error) {
	w, err := load.NewWriter(ctx, target, kgo.TransactionalID(id), kgo.TransactionTimeout(15*time.Minute))
	if err != nil {
		return nil, err
	}
	return &Transactor{writer: w}, nil
}

// Write adds counts[p] records to each partition p, opening a transaction if none is open.
func (t *Transactor) Write(ctx context.Context, counts []int) error {
	return t.WriteAt(ctx, time.Now(), counts)
}

// WriteAt is Write with any timestamp.
func (t *Transactor) WriteAt(ctx context.Context, at time.Time, counts []int) error {
	if !t.open {
		if err := t.writer.Client.BeginTransaction(); err != nil {
			return err
		}
		t.open = true
	}
	return writeCounts(ctx, t.writer, at, counts)
}

// Commit ends the transaction. Shortly afterwards, a marker takes one offset in each partition that
// it wrote to.
func (t *Transactor) Commit(ctx context.Context) error { return t.end(ctx, kgo.TryCommit) }

// Abort is like Commit, but readers of committed records skip what was written.
func (t *Transactor) Abort(ctx context.Context) error { return t.end(ctx, kgo.TryAbort) }

func (t *Transactor) end(ctx context.Context, how kgo.TransactionEndTry) error {
	t.open = false
	return t.writer.Client.EndTransaction(ctx, how)
}

// Close disconnects. An open transaction stays open, as after a crash.
func (t *Transactor) Close() { t.writer.Close() }
