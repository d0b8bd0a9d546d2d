package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/lab/internal/score"
	"github.com/whylag/whylag/lab/internal/trial"
)

func scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score",
		Short: "Run whylag on every trial and score its verdicts; run it again to resume",
		Args:  cobra.NoArgs,
	}
	flags := addRunFlags(cmd, nil)
	rescore := cmd.Flags().Bool("rescore", false, "start nothing: score the stored recordings with the present model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		trials, err := flags.resolve(cmd)
		if err != nil {
			return err
		}
		attempts, err := score.Attempts(flags.dir)
		if err != nil {
			return err
		}
		var remaining []trial.Trial
		if !*rescore {
			remaining = score.Remaining(trials, flags.seed, attempts)
		}
		if len(remaining) > 0 {
			err := flags.withRunner(cmd, func(ctx context.Context, runner score.Runner) error { return runner.Record(ctx, remaining) })
			if err != nil {
				return err
			}
			if attempts, err = score.Attempts(flags.dir); err != nil {
				return err
			}
		}
		if len(flags.only) > 0 {
			attempts = slices.DeleteFunc(attempts, func(a score.Attempt) bool {
				return !slices.ContainsFunc(trials, func(t trial.Trial) bool { return t.Name == a.Trial })
			})
		}
		if len(attempts) == 0 {
			return fmt.Errorf("nothing to score in %s: give the --seed or --dir of an earlier run", flags.dir)
		}
		return printScore(cmd, score.NewCard(attempts), len(score.Remaining(remaining, flags.seed, attempts)))
	}
	return cmd
}

func printScore(cmd *cobra.Command, card score.Card, unstaged int) error {
	if _, err := fmt.Fprint(cmd.OutOrStdout(), card); err != nil {
		return err
	}
	shortfalls := card.Shortfalls()
	if unstaged > 0 {
		shortfalls = append(shortfalls, fmt.Sprintf("%d trials not staged, which running this again retries", unstaged))
	}
	if len(shortfalls) > 0 {
		return errors.New(strings.Join(shortfalls, "; "))
	}
	return nil
}
