package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [-- WHYLAG FLAGS]",
		Short: "Start the lab and open whylag on it; quitting whylag stops the lab",
	}
	opts := addLabFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, extra []string) error {
		if len(extra) > 0 && cmd.ArgsLenAtDash() != 0 {
			return fmt.Errorf("unexpected %q: name a fault with --fault, and put whylag's flags after --", extra[0])
		}
		// The build comes first, so that a compile error shows before the wait for the servers.
		log := newProgress(cmd.ErrOrStderr())
		binary, remove, err := buildWhylag(cmd.Context(), log.logger())
		if err != nil {
			return err
		}
		defer remove()
		return withLab(cmd, *opts, log, func(lab runningLab) error {
			log.mute()
			return runOnTerminal(cmd.Context(), binary, append(lab.Flags(), extra...))
		})
	}
	return cmd
}

func runOnTerminal(ctx context.Context, binary string, args []string) error {
	whylag := exec.CommandContext(ctx, binary, args...)
	whylag.Stdin = os.Stdin
	whylag.Stdout = os.Stdout
	whylag.Stderr = os.Stderr
	whylag.SysProcAttr = endWithLab()
	// SIGTERM gives it the chance to restore the terminal.
	whylag.Cancel = func() error { return whylag.Process.Signal(syscall.SIGTERM) }
	whylag.WaitDelay = 5 * time.Second
	if err := whylag.Run(); err != nil {
		return fmt.Errorf("whylag: %w", err)
	}
	return nil
}
