package score

import (
	"context"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/trial"
)

type runTrial func(context.Context, trial.Trial) error

// schedule keeps the CPU from being the limit where it is not the fault. A trial that burns a core
// has only plain consumers beside it. The others that start JVMs take their turns afterwards.
func (r Runner) schedule(ctx context.Context, trials []trial.Trial, run runTrial) error {
	var groups, hungry []trial.Trial
	// Trials with brokers of their own are filed under no version.
	byVersion := map[cluster.Version][]trial.Trial{}
	for _, t := range trials {
		switch plan := t.Plan(r.Seed); {
		case plan.Hungry():
			hungry = append(hungry, t)
		case plan.Job != nil:
			byVersion[plan.Job.Flink] = append(byVersion[plan.Job.Flink], t)
		case plan.BrokerDelay > 0:
			byVersion[""] = append(byVersion[""], t)
		default:
			groups = append(groups, t)
		}
	}
	lanes, ctx := errgroup.WithContext(ctx)
	lanes.Go(func() error { return runLane(ctx, groups, r.Groups, run) })
	lanes.Go(func() error {
		if err := runLane(ctx, hungry, 1, run); err != nil {
			return err
		}
		// With a fixed share of the places for each version, a trial finds the cluster that the one
		// before it left, and few need to be started.
		placesEach := float64(r.Jobs) / float64(len(trials)-len(groups)-len(hungry))
		for _, lane := range byVersion {
			places := max(1, int(math.Round(placesEach*float64(len(lane)))))
			lanes.Go(func() error { return runLane(ctx, lane, places, run) })
		}
		return nil
	})
	return lanes.Wait()
}

func runLane(ctx context.Context, trials []trial.Trial, atOnce int, run runTrial) error {
	lane, ctx := errgroup.WithContext(ctx)
	lane.SetLimit(atOnce)
	for _, t := range trials {
		lane.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return run(ctx, t)
		})
	}
	return lane.Wait()
}
