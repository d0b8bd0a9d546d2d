package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/scenario"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [-- WHYLAG FLAGS]",
		Short: "Start the lab and open whylag on it; quitting whylag stops the lab",
	}
	opts := scenarioFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, extra []string) error {
		if len(extra) > 0 && cmd.ArgsLenAtDash() != 0 {
			return fmt.Errorf("unexpected %q: name a fault with --fault, and put whylag's flags after --", extra[0])
		}
		scratch, err := jvm.NewScratch("bin")
		if err != nil {
			return err
		}
		defer scratch.Remove()

		// The build comes first, so that a compile error shows before the wait for the servers.
		log := newProgress(cmd.ErrOrStderr())
		log.logger().Info("building whylag")
		binary := filepath.Join(scratch.Path, "whylag")
		build := exec.CommandContext(cmd.Context(), "go", "build", "-o", binary, "github.com/whylag/whylag/cmd/whylag")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building whylag: %w\n%s", err, out)
		}
		return withLab(cmd, *opts, log, func(lab *scenario.Scenario) error {
			log.mute()
			return runOnTerminal(cmd.Context(), binary, append(lab.Flags(), extra...))
		})
	}
	return cmd
}

func runOnTerminal(ctx context.Context, binary string, args []string) error {
	whylag := exec.CommandContext(ctx, binary, args...)
	whylag.Stdin, whylag.Stdout, whylag.Stderr = os.Stdin, os.Stdout, os.Stderr
	whylag.SysProcAttr = endWithLab()
	// SIGTERM gives it the chance to restore the terminal.
	whylag.Cancel = func() error { return whylag.Process.Signal(syscall.SIGTERM) }
	whylag.WaitDelay = 5 * time.Second
	if err := whylag.Run(); err != nil {
		return fmt.Errorf("whylag: %w", err)
	}
	return nil
}
