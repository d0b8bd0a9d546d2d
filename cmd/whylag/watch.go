package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/internal/heap"
	"github.com/whylag/whylag/internal/recording"
	"github.com/whylag/whylag/internal/session/monitor"
	"github.com/whylag/whylag/internal/session/poller"
	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// live is a Monitor with the poller that feeds it. It is the screen's Source.
type live struct {
	*monitor.Monitor
	poller *poller.Poller
	kafka  *kafka.Reader // Nil without -b.
	// recorder is nil without --record.
	recorder *recording.Writer
}

func (l live) Focus(focus sample.Focus) { l.poller.Focus(focus) }

// watch polls for as long as use runs. The context that use gets also ends if polling breaks down.
func (w *watchFlags) watch(cmd *cobra.Command, focus sample.Focus, use func(context.Context, live) error) error {
	if err := w.validate(); err != nil {
		return err
	}
	heap.KeepTight()
	conn, err := w.connect(cmd)
	if err != nil {
		return err
	}
	defer conn.Close()
	config := poller.Config{Monitor: monitor.New(), Settings: w.settings, Memory: w.memory, Clock: poller.NewClock()}
	config.Monitor.OnTick = w.onTick
	if len(w.bootstrap) > 0 {
		reader, err := conn.openKafka(config.Clock)
		if err != nil {
			return err
		}
		defer reader.Close()
		config.Kafka = reader
	}
	if w.flink != "" {
		reader, err := conn.openFlink(config.Clock)
		if err != nil {
			return err
		}
		defer reader.Close()
		config.Flink = reader
	}
	var recorder *recording.Writer
	if w.record != "" {
		if recorder, err = w.startRecording(cmd); err != nil {
			return err
		}
		defer func() {
			if err := recorder.Close(); err != nil {
				cmd.PrintErrf("whylag: the recording %q ends early: %v\n", w.record, err)
			}
		}()
		config.Recorder = recorder
	}

	brokers, _ := config.Kafka.(*kafka.Reader)
	l := live{config.Monitor, poller.New(config, focus), brokers, recorder}
	ctx, stop := context.WithCancel(cmd.Context())
	polled := make(chan error, 1)
	go func() {
		polled <- l.poller.Run(ctx)
		stop()
	}()
	err = use(ctx, l)
	stop()
	if broke := <-polled; broke != nil {
		return broke
	}
	return err
}

func (w *watchFlags) startRecording(cmd *cobra.Command) (*recording.Writer, error) {
	if w.recordLimit == 0 {
		return recording.Create(w.record)
	}
	recorder, setAside, err := recording.CreateRotated(w.record, w.recordLimit)
	if setAside != "" {
		cmd.PrintErrf("whylag: the earlier recording %q is now %q\n", w.record, setAside)
	}
	return recorder, err
}

// until waits for a condition, which it tests at every tick. It returns false if ctx ends first.
func (l live) until(ctx context.Context, condition func() bool) bool {
	for {
		changed := l.Changed()
		if condition() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// connectLimit is how long a start may take to fail. After it, whatever goes wrong is shown as a
// problem, and polling goes on.
const connectLimit = 8 * time.Second

// missingError is about a group or job that does not exist, or was not named clearly.
type missingError string

func (e missingError) Error() string { return string(e) }

// connect waits until the start has gone well or has failed: no source answers, or the subject
// does not exist. Only a start that has gone well leaves a recording, so that the corrected command
// finds its name free.
func (l live) connect(ctx context.Context, style text.Style) error {
	err := l.awaitStart(ctx, style)
	// After an interrupt there is no error, whether or not anything has answered.
	if err == nil && l.recorder != nil && noAnswer(l.Overview().Sources, style) == nil {
		l.recorder.Keep()
	}
	return err
}

func (l live) awaitStart(ctx context.Context, style text.Style) error {
	limited, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	var err error
	decided := l.until(limited, func() bool {
		r, sources := l.Report(), l.Overview().Sources
		if r != nil && r.Missing != nil {
			err = missingError(style.Text(r.Missing))
			return true
		}
		if sources.Kafka.State == report.SourceConnecting || sources.Flink.State == report.SourceConnecting {
			return false
		}
		err = noAnswer(sources, style)
		// Whether a job's group exists is known only once the job's metrics have been read.
		return err != nil || r == nil || r.Subject.Job == "" || r.Subject.Group == "" || r.Lag.Records.Known
	})
	if !decided && ctx.Err() == nil {
		return noAnswer(l.Overview().Sources, style)
	}
	return err
}

// noAnswer is an error if no source has ever answered.
func noAnswer(sources report.Sources, style text.Style) error {
	if sources.Kafka.Age.Known || sources.Flink.Age.Known {
		return nil
	}
	var causes []string
	for i, source := range []report.Source{sources.Kafka, sources.Flink} {
		cause := style.Text(source.Problem)
		if cause == "" {
			cause = "no answer"
		}
		if i == 0 && strings.Contains(cause, "; ") && !strings.Contains(cause, "; the port may ") { // It names its own fix, and not just a guess.
			causes = append(causes, "cannot read Kafka: "+cause)
		} else if source.State != report.SourceOff {
			causes = append(causes, fmt.Sprintf([]string{"cannot read Kafka (%s): check -b", "cannot read Flink (%s): check --flink"}[i], cause))
		}
	}
	return errors.New(strings.Join(causes, "; "))
}
