package config

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/whylag/whylag/internal/cli/units"
	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// read parses a value into its place. A blank one leaves the place as it is.
func read[T any](e entry, into *T, parse func(string) (T, error)) error {
	text, err := e.text()
	if err != nil || text == "" {
		return err
	}
	if *into, err = parse(text); err != nil {
		return e.errorf("%s is %q: %w", e.key, text, err)
	}
	return nil
}

func optional[T comparable](parse func(string) (T, error)) func(string) (opt.Opt[T], error) {
	return func(text string) (opt.Opt[T], error) {
		value, err := parse(text)
		return opt.Some(value), err
	}
}

func positiveDuration(text string) (time.Duration, error) {
	d, err := units.ParseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("it must be more than 0")
	}
	return d, err
}

func parseCount(text string) (int64, error) {
	number, err := units.ParseQuantity(text)
	return int64(min(number, 1<<62)), err
}

func parseAlerts(alerts entry) (sample.AlertRules, error) {
	defaults := model.DefaultAlertRules()
	var names []string
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		names = append(names, string(name))
	}
	fields, err := alerts.fields(names)
	rules := sample.AlertRules{}
	for _, field := range fields {
		name := sample.AlertName(field.key)
		if rules[name], err = parseAlert(field, defaults[name]); err != nil {
			break
		}
	}
	return rules, err
}

// parseAlert reads on, off, or the choices that the alert has a default for.
func parseAlert(alert entry, defaults sample.AlertRule) (rule sample.AlertRule, err error) {
	isOff := optional(func(text string) (bool, error) {
		on, err := units.ParseSwitch(text)
		return !on, err
	})
	if alert.value.Kind == yaml.ScalarNode {
		err = read(alert, &rule.Off, isOff)
		return rule, err
	}
	keys := []string{"enabled", "for", "clear"}
	if defaults.Share.Known {
		keys = append(keys, "share")
	}
	if defaults.Margin.Known {
		keys = append(keys, "margin")
	}
	fields, err := alert.fields(keys)
	for _, field := range fields {
		switch field.key {
		case "enabled":
			err = read(field, &rule.Off, isOff)
		case "for":
			err = read(field, &rule.For, optional(units.ParseDuration))
		case "clear":
			err = read(field, &rule.Clear, optional(units.ParseDuration))
		case "share":
			err = read(field, &rule.Share, optional(units.ParseShare))
		case "margin":
			err = read(field, &rule.Margin, optional(units.ParseDuration))
		}
		if err != nil {
			break
		}
	}
	return rule, err
}

// overrideKey is a flag that may also be set for a group or job.
type overrideKey struct {
	name  string
	read  func(entry) error
	clear func()
}

func key[T any](name string, place *T, parse func(string) (T, error)) overrideKey {
	return overrideKey{name, func(e entry) error { return read(e, place, parse) }, func() { *place = *new(T) }}
}

func overrideKeys(o *sample.Override) []overrideKey {
	return []overrideKey{
		key("slo", &o.SLO, positiveDuration),
		key("latency-slo", &o.LatencySLO, positiveDuration),
		key("lateness", &o.Lateness, positiveDuration),
		key("normal-rate", &o.NormalRate, optional(units.ParseQuantity)),
		key("below", &o.Target.Below, parseCount),
		key("within", &o.Target.Within, positiveDuration),
		key("restart", &o.Target.Restart, optional(units.ParseDuration)),
		key("utilisation", &o.Target.Utilisation, units.ParseShare),
		key("burst", &o.Target.Burst, positiveDuration),
	}
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// addSubjects reads groups or jobs.
func (s *section) addSubjects(subjects entry) error {
	entries, err := subjects.entries(exactly)
	for _, subject := range entries {
		if err := s.addSubject(subject, subjects.key == "groups"); err != nil {
			return err
		}
	}
	// Later overrides win, and a name is to beat a pattern wherever it stands.
	rank := func(o sample.Override) int {
		if isPattern(o.Group + o.Job) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(s.overrides, func(a, b sample.Override) int { return rank(a) - rank(b) })
	return err
}

func (s *section) addSubject(subject entry, isGroup bool) error {
	var link sample.Subject
	own, partner, partnerKey := &link.Job, &link.Group, "group"
	if isGroup {
		own = &link.Group
		partner = &link.Job
		partnerKey = "job"
	}
	*own = subject.key
	// Flink SQL's job names hold brackets, and are taken as they are.
	if _, err := path.Match(subject.key, ""); subject.key == "" || (err != nil && isGroup) {
		return subject.errorf("%q is not a name, nor a pattern such as billing-*", subject.key)
	}
	o := sample.Override{Group: link.Group, Job: link.Job}
	keys := append(overrideKeys(&o),
		key(partnerKey, partner, func(name string) (string, error) { return name, nil }),
		key("autoscale", &o.Autoscale, optional(units.ParseSwitch)),
		overrideKey{name: "alerts", read: func(e entry) (err error) {
			o.Alerts, err = parseAlerts(e)
			return err
		}})
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	fields, err := subject.fields(names)
	for _, field := range fields {
		if err := keys[slices.Index(names, field.key)].read(field); err != nil {
			return err
		}
	}
	s.overrides = append(s.overrides, o)
	if err != nil || *partner == "" {
		return err
	}
	return s.addLink(subject, link)
}

func (s *section) addLink(subject entry, link sample.Subject) error {
	if strings.ContainsAny(link.Group+link.Job, "*?") {
		return subject.errorf("a link joins one group and one job: write their names, not patterns")
	}
	if at := slices.IndexFunc(s.links, func(l sample.Subject) bool { return l.Group == link.Group && l != link }); at >= 0 {
		return subject.errorf("the group %q is already linked to the job %q: keep one", link.Group, s.links[at].Job)
	}
	s.links = append(s.links, link)
	return nil
}
