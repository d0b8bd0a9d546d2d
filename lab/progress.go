package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"
)

// progress is a slog.Handler that prints the seconds since the start and the message. The lab's
// messages are whole sentences, so attributes are left out.
type progress struct {
	out   io.Writer
	began time.Time
	muted atomic.Bool
}

func newProgress(out io.Writer) *progress { return &progress{out: out, began: time.Now()} }

func (p *progress) logger() *slog.Logger { return slog.New(p) }

// mute keeps later messages off a terminal that whylag has taken over.
func (p *progress) mute() { p.muted.Store(true) }

func (p *progress) Enabled(context.Context, slog.Level) bool { return !p.muted.Load() }
func (p *progress) WithAttrs([]slog.Attr) slog.Handler       { return p }
func (p *progress) WithGroup(string) slog.Handler            { return p }

func (p *progress) Handle(_ context.Context, record slog.Record) error {
	_, err := fmt.Fprintf(p.out, "%5.1fs  %s\n", record.Time.Sub(p.began).Seconds(), record.Message)
	return err
}
