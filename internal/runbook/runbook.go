// Package runbook acts on alerts and on the recommended parallelism: it posts to a webhook and runs
// the user's command. Each has a queue of its own, so neither holds up the other or the polling.
package runbook

import (
	"context"
	"crypto/rand"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/whylag/whylag/internal/subjects"
	"github.com/whylag/whylag/model"
)

// lastCall is how long posts that are queued at the end may still take.
const lastCall = 3 * time.Second

// Config says what to do. With neither a Webhook nor a Command, Events are only logged.
type Config struct {
	Cluster string
	Webhook *Webhook
	Command *Command
	// PostOn and RunOn are the kinds of Event that each gets.
	PostOn, RunOn []Kind
	// DryRun logs the command in place of running it.
	DryRun bool
	// Repeat is how long a recommendation may stand undone before the command gets it again.
	Repeat time.Duration
	Log    *log.Logger
}

// Runbook is safe for concurrent use.
type Runbook struct {
	config      Config
	posts, runs *queue

	mu      sync.Mutex
	tracker tracker
}

// Start returns a Runbook that must be closed.
func Start(config Config) *Runbook {
	r := &Runbook{config: config, tracker: tracker{repeatAfter: config.Repeat}}
	r.posts, r.runs = startQueue(r.post), startQueue(r.run)
	return r
}

// Observe queues the Events that an Overview brings.
func (r *Runbook) Observe(overview *model.Overview) {
	r.mu.Lock()
	events := r.tracker.observe(overview.Time, subjects.Distinct(overview.Reports))
	r.mu.Unlock()
	for _, e := range events {
		e.ID, e.Cluster = rand.Text(), r.config.Cluster
		runs := r.config.Command != nil && slices.Contains(r.config.RunOn, e.Kind)
		if runs || !e.repeat {
			r.config.Log.Print(e.Message)
		}
		r.queuePost(e)
		if runs && !r.runs.add(e) {
			r.config.Log.Printf("the command was not run for that: %d events are waiting for it", queueLength)
		}
	}
}

func (r *Runbook) queuePost(e Event) {
	if r.config.Webhook != nil && !e.repeat && slices.Contains(r.config.PostOn, e.Kind) && !r.posts.add(e) {
		r.config.Log.Printf("that was not posted: %d events are waiting for the webhook", queueLength)
	}
}

func (r *Runbook) post(ctx context.Context, e Event) Result {
	if err := r.config.Webhook.post(ctx, e); err != nil {
		r.config.Log.Printf("the webhook did not take a %s event: %v", e.Kind, err)
		return ResultFailed
	}
	return ResultOK
}

func (r *Runbook) run(ctx context.Context, e Event) Result {
	r.mu.Lock()
	stale := e.Kind == Resize && !r.tracker.claim(e)
	r.mu.Unlock()
	switch {
	case stale:
		r.config.Log.Printf("the command was not run for a resize to %d, which is out of date", e.Recommended.Value)
		return ResultSkipped
	case r.config.DryRun:
		r.config.Log.Printf("dry run: would run %s", r.config.Command.describe(e))
		return ResultSkipped
	}
	output, err := r.config.Command.run(ctx, e)
	if output != "" {
		output = "; it printed: " + model.Style{}.Name(output)
	}
	if err != nil {
		r.config.Log.Printf("the command for %s %v%s", e.Kind, err, output)
		r.queuePost(e.failure(err))
		return ResultFailed
	}
	r.config.Log.Printf("the command for %s succeeded%s", e.Kind, output)
	return ResultOK
}

// Tallies counts what has become of the posts and of the command's runs.
func (r *Runbook) Tallies() (posts, runs Tally) { return r.posts.tally(), r.runs.tally() }

// Close ends a command that is running, and gives the webhook a moment. Observe may not follow it.
func (r *Runbook) Close() {
	if dropped := r.runs.close(0) + r.posts.close(lastCall); dropped > 0 {
		r.config.Log.Printf("stopped with %d posts or commands undone", dropped)
	}
}
