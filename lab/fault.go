package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/lab/internal/control"
	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/scenario"
)

func faultCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fault NAME",
		Short: "Switch the running lab's fault and wait until it holds; healthy lifts it",
		Args:  cobra.ExactArgs(1),
	}
	pid := cmd.Flags().Int("pid", 0, "the lab's process id, when several are running")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		fault, err := scenario.FindFault(args[0])
		if err != nil {
			return fmt.Errorf("%w; any other cause needs a lab of its own, from `go run ./lab up --fault NAME`", err)
		}
		cache, err := jvm.CacheDir()
		if err != nil {
			return err
		}
		newProgress(cmd.ErrOrStderr()).logger().Info("switching to " + fault.Name + " and waiting for it to show in Flink's metrics")
		measured, err := control.Request(cmd.Context(), cache, *pid, fault.Name)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s holds: %s\n", fault.Name, measured)
		return err
	}
	return cmd
}
