package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whylag/whylag/internal/config"
	"github.com/whylag/whylag/model/sample"
)

// addConfigFlags lets variables and the config file fill the flags of every command. No command
// may have a PersistentPreRunE of its own.
func addConfigFlags(root *cobra.Command) {
	var request config.Request
	root.PersistentFlags().StringVar(&request.Path, "config", "", "config `file` (default: ~/.config/whylag/config.yaml)")
	root.PersistentFlags().StringVar(&request.Context, "context", "", "`name` of a context in the config file")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error { return configure(cmd, request) }
}

// settler is a flag with work to do once every flag has its value.
type settler interface {
	settle(*pflag.FlagSet, config.Rules) error
}

func configure(cmd *cobra.Command, request config.Request) error {
	if slices.Contains([]string{"help", "completion", cobra.ShellCompRequestCmd}, topCommand(cmd).Name()) {
		return nil // These work even while the file is broken.
	}
	flags := cmd.Flags()
	if err := refuseEmptyNames(flags); err != nil {
		return err
	}
	gate := gate{flags: flags}
	request.Flags, request.Names, request.Admit = flags, fillableFlags(cmd.Root()), gate.admit
	readsNoCluster := flags.Lookup("bootstrap-server") == nil || flags.Changed("replay") || flags.Changed("backlog")
	if readsNoCluster && request.Path == "" && request.Context == "" {
		request.Excuse = func(err error) { cmd.PrintErrf("whylag: going on without the config file: %v\n", err) }
	}
	rules, err := config.Fill(request)
	if err != nil || readsNoCluster {
		return err
	}
	if len(gate.withheld) > 0 {
		cmd.PrintErrf("whylag: the config file's %s is for another address, and is not used; --context NAME would use it\n",
			strings.Join(gate.withheld, ", "))
	}
	flags.VisitAll(func(f *pflag.Flag) {
		if s, ok := f.Value.(settler); ok {
			err = cmp.Or(err, s.settle(flags, rules))
		}
	})
	return cmp.Or(err, refuseIdleFlags(flags))
}

// isTyped says whether a flag was on the command line.
func isTyped(flag *pflag.Flag) bool { return flag != nil && flag.Changed && config.Origin(flag) == "" }

func topCommand(cmd *cobra.Command) *cobra.Command {
	for cmd.HasParent() && cmd.Parent().HasParent() {
		cmd = cmd.Parent()
	}
	return cmd
}

// fillableFlags leaves out those that would make a command do something else altogether.
func fillableFlags(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !slices.Contains([]string{"help", "version", "config", "context", "replay", "list", "backlog", "input"}, f.Name) {
			names = append(names, f.Name)
		}
	})
	for _, child := range cmd.Commands() {
		names = append(names, fillableFlags(child)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// sloFlag is --slo. Every command that judges has it, so it also takes in the file's rules.
type sloFlag struct {
	durationFlag
	settings *sample.Settings
}

func (s sloFlag) settle(_ *pflag.FlagSet, rules config.Rules) error {
	s.settings.Alerts = rules.Alerts
	s.settings.Overrides = rules.Overrides
	s.settings.Links = rules.Links
	return nil
}

var flagInText = regexp.MustCompile(`(?:^|\s)(--[a-z0-9-]+|-[a-z]\b)`)

// withOrigins says where a flag that an error names was set, if the user did not type it.
func withOrigins(err error, flags *pflag.FlagSet) string {
	var origins []string
	for _, match := range flagInText.FindAllStringSubmatch(err.Error(), -1) {
		flag := flags.Lookup(match[1][2:])
		if len(match[1]) == 2 {
			flag = flags.ShorthandLookup(match[1][1:])
		}
		if flag != nil && config.Origin(flag) != "" {
			origins = append(origins, fmt.Sprintf(" (%s is from %s)", match[1], config.Origin(flag)))
		}
	}
	return err.Error() + strings.Join(slices.Compact(origins), "")
}
