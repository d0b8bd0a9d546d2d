package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/wait"
)

// Signature is the lab's own measurement of the scenario over about 10 s.
type Signature struct {
	// Input is the growth of the log ends, and Normal the healthy rate, in records a second.
	Input, Normal     float64
	Source, Map, Sink cluster.Vertex
	// Cores is the CPU that the TaskManager used, where 1 is all that it has.
	Cores float64
}

// Processing is the records a second that reach the map.
func (s Signature) Processing() float64 { return s.Map.Rate() }

func (s Signature) fallsBehind() bool {
	return s.Processing() > 0 && s.Processing() < 0.7*s.Input && s.Source.Mean().BackPressured > 0.5
}

// caughtUp rests on this: with a backlog to read, the job would be at its limit somewhere.
func (s Signature) caughtUp() bool {
	return s.Processing() >= 0.9*s.Input && s.Processing() <= 1.15*s.Input && s.Source.Mean().BackPressured < 0.1
}

func (s Signature) String() string {
	parts := []string{fmt.Sprintf("in %.0f/s, out %.0f/s, %.2f cores", s.Input, s.Processing(), s.Cores)}
	for _, vertex := range []cluster.Vertex{s.Source, s.Map, s.Sink} {
		var busy []string
		for _, subtask := range vertex.Subtasks {
			busy = append(busy, fmt.Sprintf("%.0f", 100*subtask.Busy))
		}
		parts = append(parts, fmt.Sprintf("%s busy %s%%, back-pressured %.0f%%",
			vertex.Name, strings.Join(busy, "/"), 100*vertex.Mean().BackPressured))
	}
	return strings.Join(parts, "; ")
}

// Measure returns the signature of the next whole window, which takes 10 to 20 s.
func (s *Scenario) Measure(ctx context.Context) (Signature, error) {
	return s.await(ctx, "a measurement", func(Signature) bool { return true })
}

// AwaitCaughtUp returns once the backlog is gone. The healthy job gains about its normal rate.
func (s *Scenario) AwaitCaughtUp(ctx context.Context) (Signature, error) {
	return s.await(ctx, "the job to catch up", Signature.caughtUp)
}

func (s *Scenario) await(ctx context.Context, what string, holds func(Signature) bool) (Signature, error) {
	meter := s.Job.Meter()
	var signature Signature
	err := wait.Until(ctx, what, func(ctx context.Context) (err error) {
		if signature, err = s.measure(ctx, meter); err != nil {
			return wait.Hopeless(err)
		}
		s.opts.Log.Info(signature.String())
		if !holds(signature) {
			return errors.New(signature.String())
		}
		return nil
	})
	return signature, err
}

func (s *Scenario) measure(ctx context.Context, meter *cluster.Meter) (Signature, error) {
	began := time.Now()
	before, err := s.written(ctx)
	if err != nil {
		return Signature{}, err
	}
	activity, err := meter.Next(ctx)
	if err != nil {
		return Signature{}, err
	}
	after, err := s.written(ctx)
	if err != nil {
		return Signature{}, err
	}
	return Signature{
		Input: float64(after-before) / time.Since(began).Seconds(), Normal: s.opts.Rate, Cores: activity.Cores,
		Source: activity.Vertices[0], Map: activity.Vertices[1], Sink: activity.Vertices[2],
	}, nil
}

func (s *Scenario) written(ctx context.Context) (int64, error) {
	ends, err := s.Kafka.Ends(ctx, Topic)
	var total int64
	for _, end := range ends {
		total += end
	}
	return total, err
}
