// Package repeats refuses a command line that gives a flag two values. pflag would keep the last,
// and say nothing of the first.
package repeats

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Error names a flag that takes one value and was given two. It quotes neither, as they may be secret.
type Error struct {
	Command *cobra.Command
	Flag    *pflag.Flag
}

func (e Error) Error() string {
	spelling := "--" + e.Flag.Name
	if e.Flag.Shorthand != "" {
		spelling = "-" + e.Flag.Shorthand + " (" + spelling + ")"
	}
	return fmt.Sprintf("%s is given twice, with different values, and %s takes one: keep one, or run it once for each",
		spelling, e.Command.CommandPath())
}

// Check returns an Error or nil, and sets no flag. A list may be repeated, and so may the same
// value. Any other fault in args is left for cobra to report.
func Check(root *cobra.Command, args []string) error {
	cmd, others, _ := root.Find(args) // It gives the nearest command in any case.
	if len(others) > 0 && (others[0] == cobra.ShellCompRequestCmd || others[0] == cobra.ShellCompNoDescRequestCmd) {
		return nil // The line is still being typed.
	}
	cmd.InitDefaultHelpFlag()
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())

	var repeated error
	given := map[*pflag.Flag]string{}
	_ = flags.ParseAll(others, func(flag *pflag.Flag, value string) error {
		_, isList := flag.Value.(pflag.SliceValue)
		if earlier, seen := given[flag]; seen && earlier != value && !isList {
			repeated = Error{cmd, flag}
		}
		given[flag] = value
		return repeated
	})
	return repeated
}
