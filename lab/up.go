package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/lab/internal/control"
	"github.com/whylag/whylag/lab/internal/jvm"
)

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start the lab, print the flags that point whylag at it, and run until interrupted",
		Args:  cobra.NoArgs,
	}
	opts := addLabFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withLab(cmd, *opts, newProgress(cmd.ErrOrStderr()), func(lab runningLab) error {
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

// withLab starts the lab, prints the ready line, and stops everything when use returns.
func withLab(cmd *cobra.Command, flags labFlags, log *progress, use func(runningLab) error) error {
	cache, err := jvm.CacheDir()
	if err != nil {
		return err
	}
	lab, err := flags.start(cmd.Context(), log.logger())
	if err != nil {
		return err
	}
	defer lab.Stop()
	server, err := control.Serve(cache, os.Getpid(), lab.Switch)
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintln(cmd.OutOrStdout(), "ready", strings.Join(lab.Flags(), " ")); err == nil {
		err = use(lab)
	}
	return errors.Join(err, server.Close())
}
