// Package help writes a command's --help: its flags under headings, in 80 columns. pflag's own list
// has no headings, and shows each switch as if it took a value.
package help

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	width = 80
	// meaningColumn is where the text beside a flag starts, and summaryColumn that beside a command.
	meaningColumn = 34
	summaryColumn = 14
)

// Topic names flags that belong under one heading.
type Topic struct {
	Title string
	Flags []string
}

// Section is the flags of one command under one heading.
type Section struct {
	Title string
	Flags []*pflag.Flag
}

// Sections gives first the flags that are in no topic, with no title, and then those of each topic.
// A flag goes to the first topic that names it. No section is empty, and none holds --help.
func Sections(cmd *cobra.Command, topics []Topic) []Section {
	sections := []Section{{}}
	for _, topic := range topics {
		sections = append(sections, Section{Title: topic.Title})
	}
	add := func(flag *pflag.Flag) {
		if !flag.Hidden && flag.Name != "help" {
			i := 1 + slices.IndexFunc(topics, func(t Topic) bool { return slices.Contains(t.Flags, flag.Name) })
			sections[i].Flags = append(sections[i].Flags, flag)
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	for i, topic := range topics {
		slices.SortFunc(sections[i+1].Flags, func(a, b *pflag.Flag) int {
			return slices.Index(topic.Flags, a.Name) - slices.Index(topic.Flags, b.Name)
		})
	}
	return slices.DeleteFunc(sections, func(s Section) bool { return len(s.Flags) == 0 })
}

// Spelling is a flag as it is typed, such as "-g, --group GROUP".
func Spelling(flag *pflag.Flag) string {
	spelling := "--" + flag.Name
	if flag.Shorthand != "" {
		spelling = "-" + flag.Shorthand + ", " + spelling
	}
	if flag.Value.Type() == "bool" {
		return spelling
	}
	placeholder, _ := pflag.UnquoteUsage(flag)
	return spelling + " " + strings.ToUpper(placeholder)
}

// Meaning is a flag's usage, with its default if it has one.
func Meaning(flag *pflag.Flag) string {
	_, usage := pflag.UnquoteUsage(flag)
	if value := strings.Trim(flag.DefValue, "[]"); !slices.Contains([]string{"", "0", "false"}, value) {
		return fmt.Sprintf("%s (default: %s)", usage, value)
	}
	return usage
}

// Paragraphs are those of a command's description, each on one line unless it is indented.
func Paragraphs(cmd *cobra.Command) []string {
	paragraphs := strings.Split(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")), "\n\n")
	for i, paragraph := range paragraphs {
		if !isIndented(paragraph) {
			paragraphs[i] = strings.Join(strings.Fields(paragraph), " ")
		}
	}
	return paragraphs
}

func isIndented(text string) bool { return strings.TrimLeft(text, " \t") != text }

// Text is the whole of a command's help.
func Text(cmd *cobra.Command, topics []Topic) string {
	var out strings.Builder
	for _, paragraph := range Paragraphs(cmd) {
		if !isIndented(paragraph) {
			paragraph = entry("", 0, paragraph)
		}
		out.WriteString(paragraph + "\n\n")
	}
	fmt.Fprintf(&out, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&out, "  %s COMMAND [flags]\n\nCommands, each with its own --help:\n", cmd.CommandPath())
	}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			out.WriteString(entry("  "+child.Name(), summaryColumn, child.Short) + "\n")
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(&out, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, section := range Sections(cmd, topics) {
		fmt.Fprintf(&out, "\n%s:\n", cmp.Or(section.Title, "Flags"))
		for _, flag := range section.Flags {
			out.WriteString(entry("  "+Spelling(flag), meaningColumn, Meaning(flag)) + "\n")
		}
	}
	return out.String()
}

// entry wraps text that starts at a column, after a label. It never breaks at a hyphen, which would
// split the name of a flag.
func entry(label string, column int, text string) string {
	lines := []string{fmt.Sprintf("%-*s", column, label)}
	if label != "" && len(label)+2 > column {
		lines = []string{label, strings.Repeat(" ", column)}
	}
	for word := range strings.FieldsSeq(text) {
		switch last := &lines[len(lines)-1]; {
		case len(*last) == column:
			*last += word
		case len(*last)+1+len(word) <= width:
			*last += " " + word
		default:
			lines = append(lines, strings.Repeat(" ", column)+word)
		}
	}
	return strings.Join(lines, "\n")
}
