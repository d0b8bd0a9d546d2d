package main

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// settler is a flag with work to do once every flag has its value.
type settler interface{ settle() error }

// configure runs before every command.
func configure(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if s, ok := f.Value.(settler); ok && !cmd.Flags().Changed("replay") {
			err = cmp.Or(err, s.settle())
		}
	})
	return err
}
