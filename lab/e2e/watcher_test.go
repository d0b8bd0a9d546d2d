package e2e

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/lab/internal/labtest"
	"github.com/whylag/whylag/lab/internal/wait"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// patience is how long whylag gets to show something. Check gives a verdict as long to settle.
const patience = 90 * time.Second

// watcher is whylag running with no terminal. It follows the growing recording, and so sees every Report.
type watcher struct {
	t         *testing.T
	cmd       *exec.Cmd
	recording string
	// printed may be read once ended is closed.
	printed bytes.Buffer
	ended   chan struct{}

	mu      sync.Mutex
	reports []*report.Report
	// next is the first Report that until has not looked at.
	next int
}

func watch(t *testing.T, flags ...string) *watcher {
	t.Helper()
	w := &watcher{t: t, recording: newRecordingPath(t), ended: make(chan struct{})}
	w.cmd = command(context.Background(), binary, append([]string{"--record", w.recording}, flags...)...)
	w.cmd.Stdout, w.cmd.Stderr = &w.printed, &w.printed
	require.NoError(t, w.cmd.Start())
	var background sync.WaitGroup
	background.Go(func() {
		_ = w.cmd.Wait() // Callers of stop get the exit code.
		close(w.ended)
	})
	t.Cleanup(func() {
		w.stop(syscall.SIGTERM)
		background.Wait()
		if reports := w.all(); t.Failed() && len(reports) > 0 {
			logReport(t, w.recording, reports[len(reports)-1])
		}
	})
	var file *os.File
	labtest.Until(t, "the recording to begin", func(context.Context) (err error) {
		file, err = os.Open(w.recording)
		return errors.Join(err, w.alive())
	})
	background.Go(func() {
		_, err := recording.Read(growingFile{file, w.ended}, eachReport(w.add))
		assert.NoError(t, errors.Join(err, file.Close()))
	})
	return w
}

func (w *watcher) add(report *report.Report) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reports = append(w.reports, report)
}

// all returns the Reports so far.
func (w *watcher) all() []*report.Report {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.reports)
}

func (w *watcher) alive() error {
	select {
	case <-w.ended:
		return wait.Hopeless(errors.New("whylag has ended: " + w.printed.String()))
	default:
		return nil
	}
}

// until returns the first Report that meets a condition, among those after the one it last returned.
func (w *watcher) until(what string, holds func(*report.Report) bool) *report.Report {
	w.t.Helper()
	return w.within(patience, what, holds)
}

func (w *watcher) within(limit time.Duration, what string, holds func(*report.Report) bool) (found *report.Report) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), limit)
	defer cancel()
	require.NoError(w.t, wait.Until(ctx, what, func(context.Context) error {
		for _, found = range w.all()[w.next:] {
			if w.next++; holds(found) {
				return nil
			}
		}
		return errors.Join(errors.New("no Report has shown it"), w.alive())
	}))
	return found
}

// during returns the Reports that follow the one that until last returned, over a span.
func (w *watcher) during(span time.Duration) (reports []*report.Report) {
	w.t.Helper()
	w.within(span+patience, span.String()+" of Reports", func(r *report.Report) bool {
		reports = append(reports, r)
		return r.Time.Sub(reports[0].Time) >= span
	})
	return reports
}

// stop signals whylag and returns its exit code. It may be called again.
func (w *watcher) stop(signal os.Signal) int {
	_ = w.cmd.Process.Signal(signal) // It may have ended already.
	select {
	case <-w.ended:
	case <-time.After(patience):
		w.t.Errorf("whylag ignored %v, and was killed (%v)", signal, w.cmd.Process.Kill())
		<-w.ended
	}
	return w.cmd.ProcessState.ExitCode()
}

// growingFile waits at the end of a file for as long as its writer lives.
type growingFile struct {
	file  *os.File
	ended <-chan struct{}
}

func (g growingFile) Read(buffer []byte) (int, error) {
	for {
		if n, err := g.file.Read(buffer); !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-g.ended:
			return g.file.Read(buffer)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// replay returns every Report of a finished recording.
func replay(t *testing.T, path string) (reports []*report.Report) {
	t.Helper()
	_, err := recording.ReadFile(path, eachReport(func(r *report.Report) { reports = append(reports, r) }))
	require.NoError(t, err)
	require.NotEmpty(t, reports)
	return reports
}

func eachReport(visit func(*report.Report)) func(sample.Sample) error {
	replayed := monitor.New()
	return func(sample sample.Sample) error {
		if report := replayed.Apply(sample); report != nil {
			visit(report)
		}
		return nil
	}
}

func hasCause(cause report.Cause) func(*report.Report) bool {
	return func(r *report.Report) bool { return r.Verdict.Cause == cause }
}

func hasEvent(kind report.EventKind) func(*report.Report) bool {
	return func(r *report.Report) bool {
		return slices.ContainsFunc(r.Events, func(e report.Event) bool { return e.Kind == kind })
	}
}

func hasNote(words string) func(*report.Report) bool {
	return func(r *report.Report) bool {
		return slices.ContainsFunc(r.Notes, func(note text.Text) bool { return strings.Contains(note.String(), words) })
	}
}

func hasRates(r *report.Report) bool { return r.Rates.Input.Known && r.Rates.Processing.Known }

// age is how long whylag had watched by the time of a Report.
func age(r *report.Report) time.Duration { return r.Time.Sub(r.Started).Round(100 * time.Millisecond) }

// assertEvery stops at the first Report that fails an assertion, and logs it.
func (w *watcher) assertEvery(reports []*report.Report, holds func(*report.Report) bool) {
	w.t.Helper()
	require.NotEmpty(w.t, reports)
	for _, report := range reports {
		if !holds(report) {
			logReport(w.t, w.recording, report)
			w.t.Fail()
			return
		}
	}
}

// assertRatesUpTo checks that no Report so far has had a negative rate or lag, or a rate over a limit.
func (w *watcher) assertRatesUpTo(limit float64) {
	w.t.Helper()
	w.assertEvery(w.all(), func(r *report.Report) bool {
		return assert.GreaterOrEqual(w.t, min(r.Rates.Input.Value, r.Rates.Processing.Value), 0.0, "a rate") &&
			assert.LessOrEqual(w.t, max(r.Rates.Input.Value, r.Rates.Processing.Value), limit, "a rate") &&
			assert.GreaterOrEqual(w.t, r.Lag.Records.Value, int64(0), "lag")
	})
}
