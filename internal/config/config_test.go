package config

import (
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// The commands' own flags are tested with them. These stand for any that come later.
func newRequest() Request {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.String("name", "", "")
	flags.String("out", "", "a `file`")
	flags.Int("top", 0, "")
	flags.Bool("quiet", false, "")
	flags.StringArray("run", nil, "a `program`")
	flags.StringSlice("hold", nil, "as `alert=duration`")
	return Request{Flags: flags, Names: []string{"name", "out", "top", "quiet", "run", "hold", "another"}}
}

func fillFrom(r Request, content string) (Rules, error) {
	f, err := parse("/etc/whylag/config.yaml", []byte(content), r.Names)
	if err != nil {
		return Rules{}, err
	}
	context, err := f.context("")
	if err != nil {
		return Rules{}, err
	}
	return rulesOf(f.shared, context, nil), r.fillFromKeys(&gate{flags: r.Flags}, context, f.shared)
}

const sampleFile = `version: 1
name: 007
out: logs/x
top: 010
quiet: On
run: [kubectl, scale, "a, b", ./c]
hold: {behind: 5 min}
another: [any, thing]
alerts: {slow: {for: 1, share: 50%}}
contexts:
  a: &a {alerts: {slow: {for: 2}}, jobs: {"Source: [1]": {group: g, below: 5k}}}
`

func TestAnyFlagIsFilled(t *testing.T) {
	r := newRequest()
	rules, err := fillFrom(r, sampleFile)
	require.NoError(t, err)
	for name, want := range map[string]string{
		"name": "007", "out": "/etc/whylag/logs/x", "top": "10", "quiet": "true", "run": `[kubectl,scale,"a, b",./c]`, "hold": "[behind=5 min]",
	} {
		assert.Equal(t, want, r.Flags.Lookup(name).Value.String())
		assert.True(t, r.Flags.Changed(name))
	}
	assert.Zero(t, r.Flags.NFlag(), "none was typed")
	assert.Equal(t, "/etc/whylag/config.yaml:4", Origin(r.Flags.Lookup("top")))
	assert.EqualValues(t, 2e9, rules.Alerts["slow"].For.Value)
	assert.Equal(t, opt.Some(0.5), rules.Alerts["slow"].Share)
	assert.Equal(t, []sample.Subject{{Group: "g", Job: "Source: [1]"}}, rules.Links)
}

func FuzzFile(f *testing.F) {
	f.Add(sampleFile)
	f.Add("contexts: {a: &a {<<: *a}}")
	f.Add("\xff\xfea\x00:\x00")
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := fillFrom(newRequest(), content); err != nil {
			require.Regexp(t, `^/etc/whylag/config\.yaml[^\n]*$`, err.Error())
		}
	})
}
