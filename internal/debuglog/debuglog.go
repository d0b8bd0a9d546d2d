// Package debuglog writes a line for each request that whylag makes. A Request has no place for a
// header, a login or a body, and its outcome is in whylag's own words, so no secret can reach the log.
package debuglog

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/whylag/whylag/model/sample"
)

// maxPathBytes cuts short a query that lists hundreds of metrics.
const maxPathBytes = 300

// Request is one call to a server, once it has ended.
type Request struct {
	// Source is what was asked, such as Kafka or Flink, and Name how, such as OffsetFetch or GET.
	Source, Name string
	// Address is host:port, or empty where the address is itself a secret.
	Address string
	// Path is the part of a URL that whylag has built, with its query. It is never the part that was
	// given, which may hold a token.
	Path string
	Took time.Duration
	// Sent and Received are bytes, Status is HTTP's, and each is left out of the line while it is 0.
	Sent, Received int64
	Status         int
	// Failure is nil if a usable answer came. Its Detail must quote no name, and nothing that a server said.
	Failure *sample.Failure
	// Errors names the error codes inside a Kafka reply, with how often each occurs.
	Errors string
}

// Log is safe for concurrent use. A nil Log writes nothing.
type Log struct {
	file   *file
	logger *slog.Logger
	mask   func(address string) string
}

// Options say where to write, and what the first line says of the run.
type Options struct {
	Path, Version, Command string
	// Mask, if set, replaces each address. Paths are then cut to their first segment.
	Mask func(address string) string
}

// Open creates the file, or appends to the debug log that is there.
func Open(options Options) (*Log, error) {
	file, err := openFile(options.Path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	inUTC := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			attr.Value = slog.TimeValue(attr.Value.Time().UTC())
		}
		return attr
	}
	logger := slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{ReplaceAttr: inUTC}))
	logger.Info("start", "version", options.Version, "command", options.Command)
	return &Log{file: file, logger: logger, mask: options.Mask}, nil
}

// Add writes the line of a Request.
func (l *Log) Add(r Request) {
	if l == nil {
		return
	}
	if l.mask != nil {
		r.Address, r.Path = l.mask(r.Address), firstSegment(r.Path)
	}
	if len(r.Path) > maxPathBytes {
		r.Path = r.Path[:maxPathBytes] + "..."
	}
	level, outcome, detail := slog.LevelInfo, "answered", ""
	if r.Failure != nil {
		level, outcome, detail = slog.LevelWarn, string(cmp.Or(r.Failure.Kind, sample.FailureOther)), r.Failure.Detail
	}
	if r.Errors != "" {
		level = slog.LevelWarn
	}
	l.logger.LogAttrs(context.Background(), level, "request",
		slog.String("source", r.Source), slog.String("request", r.Name), unlessZero("address", r.Address), unlessZero("path", r.Path),
		slog.Duration("took", r.Took.Round(10*time.Microsecond)), unlessZero("sent_bytes", r.Sent), unlessZero("received_bytes", r.Received),
		unlessZero("status", r.Status), slog.String("outcome", outcome), unlessZero("detail", detail), unlessZero("errors", r.Errors))
}

// unlessZero gives the empty Attr, which slog leaves out, for a zero value.
func unlessZero[T string | int | int64](key string, value T) slog.Attr {
	var zero T
	if value == zero {
		return slog.Attr{}
	}
	return slog.Any(key, value)
}

// firstSegment keeps the part of a path that names no job, host or connector, such as /jobs.
func firstSegment(path string) string {
	rest := strings.TrimPrefix(path, "/")
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		return "/" + rest[:end+1] + "..."
	}
	return path
}

// Close returns the error, if any, that ended the writing early.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	return l.file.close()
}

type contextKey struct{}

// With returns a context in which From finds the Log.
func With(ctx context.Context, log *Log) context.Context {
	return context.WithValue(ctx, contextKey{}, log)
}

// From is the Log of a run, or nil if it has none.
func From(ctx context.Context) *Log {
	log, _ := ctx.Value(contextKey{}).(*Log)
	return log
}
