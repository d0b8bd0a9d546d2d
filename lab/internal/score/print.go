package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/whylag/whylag/model"
)

// String is the whole report: every attempt, the confusion table, each miss and the totals.
func (c Card) String() string {
	return strings.Join([]string{c.attempts(), c.confusion(), c.misses(), c.totals()}, "\n")
}

// table aligns rows whose cells are parted by tabs.
func table(rows []string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	// A strings.Builder cannot fail.
	_, _ = fmt.Fprintln(aligned, strings.Join(rows, "\n"))
	_ = aligned.Flush()
	return text.String()
}

func (c Card) attempts() string {
	rows := []string{"ATTEMPT\tFLINK\tTRUTH\tSCALING\tWHYLAG SAID\tSCALING\tRIGHT AT\tBASELINE"}
	for _, o := range c.Outcomes {
		rightAt, baseline := "never", "-"
		if o.TimeToRight.Known {
			rightAt = seconds(o.TimeToRight.Value)
		}
		if o.Baseline.Scales {
			baseline = "scale"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", o.Name(), cmp.Or(o.Flink, "-"),
			o.Label.Cause, o.Label.Scaling, o.Verdict.Cause, o.Verdict.Scaling, rightAt, baseline))
	}
	text := table(rows)
	for _, attempt := range c.Unstaged {
		reason, _, _ := strings.Cut(attempt.Problem, "\n")
		text += fmt.Sprintf("%s was not staged: %s\n", attempt.Name(), reason)
	}
	return text
}

// confusion has a row for each true cause. A square of 22 causes would fit no terminal, so the
// wrong answers are listed.
func (c Card) confusion() string {
	said := map[model.Cause]map[model.Cause]int{}
	for _, o := range c.Outcomes {
		if said[o.Label.Cause] == nil {
			said[o.Label.Cause] = map[model.Cause]int{}
		}
		said[o.Label.Cause][o.Verdict.Cause]++
	}
	rows := []string{"TRUTH\tRUNS\tRIGHT\tTAKEN FOR"}
	for _, truth := range slices.Sorted(maps.Keys(said)) {
		runs := 0
		var wrong []string
		for _, cause := range slices.Sorted(maps.Keys(said[truth])) {
			runs += said[truth][cause]
			if cause != truth {
				wrong = append(wrong, fmt.Sprintf("%s %d", cause, said[truth][cause]))
			}
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%s", truth, runs, said[truth][truth], cmp.Or(strings.Join(wrong, ", "), "-")))
	}
	return table(rows)
}

func (c Card) misses() string {
	var lines []string
	for _, o := range c.Outcomes {
		for _, miss := range o.misses() {
			lines = append(lines, o.Name()+": "+miss)
		}
	}
	if lines == nil {
		return "No misses.\n"
	}
	return "MISSES\n" + strings.Join(lines, "\n") + "\n"
}

func (o Outcome) misses() []string {
	var misses []string
	add := func(what string, v model.Verdict) {
		misses = append(misses, fmt.Sprintf("%s: %s, %s: %s", what, v.Cause, v.Scaling, v.Summary))
	}
	switch {
	case !o.right():
		add("wrong cause", o.Verdict)
	case !o.alsoRight():
		add(fmt.Sprintf("also %v in place of %v", o.Verdict.Also, o.Label.Also), o.Verdict)
	case !o.scalingRight():
		add(fmt.Sprintf("scaling is really %s", o.Label.Scaling), o.Verdict)
	}
	slips := []struct {
		what string
		*Slip
	}{{"flipped", o.Flip}, {"false alarm", o.FalseAlarm}, {"helps where wasted", o.Helps}, {"likely where wasted", o.Likely}}
	for _, slip := range slips {
		if slip.Slip != nil {
			add(slip.what+" at "+seconds(slip.At), slip.Verdict)
		}
	}
	if o.Complaints != "" {
		misses = append(misses, "on stderr: "+o.Complaints)
	}
	return misses
}

func (c Card) totals() string {
	scales := func(o Outcome) bool { return o.Baseline.Scales }
	everScales := func(o Outcome) bool { return o.Baseline.EverScales }
	rows := []string{"MEASURE\tWHYLAG\tLAG GROWS, SO SCALE"}
	for _, measure := range []struct {
		name                    string
		among, whylag, baseline test
	}{
		{"Right cause", anyRun, Outcome.right, nil},
		{"  on runs with a fault", faulty, Outcome.right, nil},
		{"Second finding named", func(o Outcome) bool { return o.Label.Also != nil }, Outcome.alsoRight, nil},
		{"Fault noticed", faulty, func(o Outcome) bool { return isFault(o.Verdict.Cause) }, scales},
		{"Flipped once right", faulty, func(o Outcome) bool { return o.Flip != nil }, nil},
		{"Alarm on a healthy run, ever", Outcome.healthy, func(o Outcome) bool { return o.FalseAlarm != nil }, everScales},
		{"Helps where wasted, ever", Outcome.scalingWasted, func(o Outcome) bool { return o.Helps != nil }, everScales},
		{"Likely where wasted, ever", Outcome.scalingWasted, func(o Outcome) bool { return o.Likely != nil }, nil},
		{"Says to scale where it helps", Outcome.scalingHelps, func(o Outcome) bool { return advisesScaling(o.Verdict.Scaling) }, scales},
	} {
		baseline := "-"
		if measure.baseline != nil {
			baseline = c.tally(measure.among, measure.baseline).String()
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s", measure.name, c.tally(measure.among, measure.whylag), baseline))
	}
	return table(rows) + fmt.Sprintf("\nTime to the right verdict\n  with Flink: %s\n  without:    %s\n%d attempts: %d scored, %d not staged\n",
		c.timing(true), c.timing(false), len(c.Outcomes)+len(c.Unstaged), len(c.Outcomes), len(c.Unstaged))
}
