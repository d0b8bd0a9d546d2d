package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/lab/internal/cluster"
	"github.com/whylag/whylag/lab/internal/control"
	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/scenario"
)

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start the lab, print the flags that point whylag at it, and run until interrupted",
		Args:  cobra.NoArgs,
	}
	opts := scenarioFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withLab(cmd, *opts, newProgress(cmd.ErrOrStderr()), func(lab *scenario.Scenario) error {
			for {
				select {
				case <-cmd.Context().Done():
					return nil
				case <-time.After(time.Second):
				}
				if err := lab.Alive(); err != nil {
					return err
				}
			}
		})
	}
	return cmd
}

func scenarioFlags(cmd *cobra.Command) *scenario.Options {
	var opts scenario.Options
	flags := cmd.Flags()
	flags.StringVar(&opts.Fault, "fault", scenario.Healthy, "the fault to stage; 'lab help' lists them")
	flags.StringVar((*string)(&opts.Flink), "flink", string(cluster.Flink22), fmt.Sprint("the Flink version, one of ", cluster.Versions()))
	flags.DurationVar(&opts.Checkpoint, "checkpoint", 10*time.Second, "the job's checkpoint interval")
	return &opts
}

// withLab starts the scenario, prints the ready line, and stops everything when use returns.
func withLab(cmd *cobra.Command, opts scenario.Options, log *progress, use func(*scenario.Scenario) error) error {
	cache, err := jvm.CacheDir()
	if err != nil {
		return err
	}
	opts.Log = log.logger()
	lab, err := scenario.Start(cmd.Context(), opts)
	if err != nil {
		return err
	}
	defer lab.Stop()
	server, err := control.Serve(cache, os.Getpid(), func(ctx context.Context, fault string) (string, error) {
		signature, err := lab.SetFault(ctx, fault)
		return signature.String(), err
	})
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintln(cmd.OutOrStdout(), "ready", strings.Join(lab.Flags(), " ")); err == nil {
		err = use(lab)
	}
	return errors.Join(err, server.Close())
}
