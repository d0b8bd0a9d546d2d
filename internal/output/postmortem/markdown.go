package postmortem

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

// page is Markdown in the making. Names stand in code spans, where nothing is a link, a mention or
// markup, and never in a table, where a bar would end the cell.
type page struct {
	strings.Builder
	text.Style
}

func (p *page) line(text string)    { p.WriteString(text + "\n") }
func (p *page) heading(text string) { p.line("\n## " + text + "\n") }
func (p *page) at(t time.Time) string {
	return p.In(t).Format("15:04:05")
}

func codeSpan(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Write writes the incident up. It needs at least one Report.
func (n *Incident) Write(w io.Writer, style text.Style) error {
	p := &page{Style: style}
	p.Mask = func(kind text.SpanKind, name string) string {
		if style.Mask != nil {
			name = style.Mask(kind, name)
		}
		return codeSpan(name)
	}
	var names []string
	if n.last.Group != "" {
		names = append(names, "group "+p.Name(n.last.Group))
	}
	if n.last.Job != nil {
		names = append(names, "job "+p.Name(n.last.Job.Name))
	}
	p.line(strings.TrimSuffix("# Lag report: "+strings.Join(names, ", "), ": "))
	p.line(fmt.Sprintf("\nRecorded from %s, for %s.", p.In(n.first.Time).Format("2006-01-02 15:04:05 MST"), p.Duration(n.last.Time.Sub(n.first.Time))))
	n.writeFigures(p)
	p.heading("Lag and rates")
	p.line("```text\n" + n.charts(style) + "\n```")
	n.writeCause(p)
	n.writeTimeline(p)
	n.writeFollowUps(p)
	_, err := io.WriteString(w, p.String())
	return err
}

func (n *Incident) writeFigures(p *page) {
	cause, peak, behind, over, drain := "No fault was named", "Unknown", "Unknown", "Unknown", "Unknown"
	if r := n.mainFault(); r != nil {
		cause = "`" + string(r.Verdict.Cause) + "`"
	}
	if n.worstBehind.Known {
		behind = p.Duration(n.worstBehind.Value)
		over = p.Duration(n.overSLO)
	}
	if n.beganOver {
		over = "At least " + over + ": it began before the recording"
	}
	if n.peak != nil {
		peak = p.Count(float64(n.peak.Lag.Records.Value)) + " records, at " + p.at(n.peak.Time)
	}
	switch {
	case n.peak == nil:
	case !n.peak.Drain.Peak.Known && n.last.Drain.State == report.DrainCaughtUp:
		drain = "There was no backlog"
	case n.drained != nil:
		drain = p.Duration(n.drained.Time.Sub(n.peak.Time)) + " from the peak, until " + p.at(n.drained.Time)
	case n.last.Drain.State == report.DrainClosing:
		drain = "Not drained when the recording ends; about " + p.Duration(n.last.Drain.ETA.Value) + " to go"
	default:
		drain = "Not drained when the recording ends"
	}
	p.line("\n| Figure | While recording |\n|---|---|")
	row := func(label, value string) { p.line("| " + label + " | " + value + " |") }
	row("Cause", cause)
	row("Peak lag", peak)
	row("Furthest behind", behind)
	row("Time over the SLO of "+p.Duration(n.last.SLO), over)
	row("Time to catch up", drain)
	if n.lost > 0 {
		row("Records lost to retention", p.Count(float64(n.lost)))
	}
	// Every recording starts with a few seconds of warming up.
	if n.blind > 15*time.Second {
		row("Time in which lag could not be judged", p.Duration(n.blind))
	}
	row("Status at the end", n.last.Status.String())
}

func (n *Incident) writeCause(p *page) {
	r := n.mainFault()
	p.heading("Cause and evidence")
	if r == nil {
		r = n.last
	}
	p.line(fmt.Sprintf("**%s**, as of %s. %s", r.Verdict.Cause, p.at(r.Time), p.Text(r.Verdict.Summary)))
	p.line(fmt.Sprintf("\nScaling: **%s**. %s\n", strings.ReplaceAll(string(r.Verdict.Scaling), "_", " "), p.Text(r.Verdict.Advice)))
	titles := [...]string{"Source above normal?", "Sink slow?", "Skew or hot key?", "Resource limit?"}
	for i, q := range [...]report.Question{r.Questions.Source, r.Questions.Sink, r.Questions.Skew, r.Questions.Resources} {
		p.line(fmt.Sprintf("- %s %s: %s.", titles[i], [...]string{"Unknown", "No", "**Yes**"}[q.Answer], p.Text(q.Evidence)))
	}
	for _, also := range r.Verdict.Also {
		p.line("- Also found: `" + string(also) + "`.")
	}
	for _, f := range n.faults {
		if v := f.worst.Verdict; f.worst != r && v.Cause != report.CauseDraining {
			p.line(fmt.Sprintf("- For %s the cause was `%s`. %s", p.Duration(f.shown), v.Cause, p.Text(v.Summary)))
		}
	}
}

func (n *Incident) writeTimeline(p *page) {
	type entry struct {
		time time.Time
		text string
	}
	entries := []entry{{n.first.Time, "recording begins"}}
	events := slices.Clone(n.events)
	if r := n.mainFault(); r != nil {
		if began, ok := r.Lag.Began.Get(); ok {
			entries = append(entries, entry{began, "the lag begins, by estimate"})
		}
		events = append(events, slices.DeleteFunc(slices.Clone(r.Events), func(e report.Event) bool { return e.Kind != report.EventOnset })...)
	}
	for _, e := range events {
		entries = append(entries, entry{e.Time, p.Text(e.Text)})
	}
	if n.peak != nil && n.peak.Drain.Peak.Known {
		entries = append(entries, entry{n.peak.Time, "lag peaks at " + p.Count(float64(n.peak.Lag.Records.Value))})
		if n.drained != nil {
			entries = append(entries, entry{n.drained.Time, "caught up"})
		}
	}
	for i, b := range n.breaches {
		if i == 0 && n.beganOver {
			entries = append(entries, entry{b.began, "already over the SLO"})
		} else {
			entries = append(entries, entry{b.began, "over the SLO"})
		}
		if ended, ok := b.ended.Get(); ok {
			entries = append(entries, entry{ended, "back within the SLO"})
		}
	}
	entries = append(entries, entry{n.last.Time, "recording ends"})
	slices.SortStableFunc(entries, func(a, b entry) int { return a.time.Compare(b.time) })
	p.heading("Timeline (" + p.In(n.first.Time).Format("MST") + ")")
	const most = 100
	for i, e := range entries {
		layout := "15:04:05"
		if p.In(e.time).YearDay() != p.In(n.first.Time).YearDay() {
			layout = "Jan 2 15:04:05"
		}
		if i < most/2 || i >= len(entries)-most/2 {
			p.line("- **" + p.In(e.time).Format(layout) + "** " + e.text)
		} else if i == most/2 {
			p.line(fmt.Sprintf("- %d more events", len(entries)-most))
		}
	}
}

func (n *Incident) writeFollowUps(p *page) {
	var items []string
	add := func(texts ...text.Text) {
		for _, text := range texts {
			if item := p.Text(text); !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
	}
	switch r := n.mainFault(); {
	case r == nil, r.Verdict.Cause == report.CauseDraining:
	case r.Verdict.Cause == report.CauseSourceSpike && n.drained != nil:
		// A spike's own actions are for while its backlog lasts.
		items = append(items, "Ask the producers what raised the input, and whether it will come again.")
	default:
		add(r.Verdict.Actions...)
	}
	if from, to := n.firstParallelism, n.last.Sizing.Current; from.Known && to.Known && from.Value > 0 && to.Value > from.Value {
		items = append(items, fmt.Sprintf("Parallelism went from %d to %d: decide whether to keep it, once input is normal.", from.Value, to.Value))
	}
	if plan := n.last.Plan; plan != nil && plan.Headroom.Ratio.Known {
		items = append(items, "Review capacity as it stands at the end. "+p.Text(plan.Headroom.Summary))
	}
	if n.lost > 0 {
		items = append(items, "Find out what the lost records held, and raise retention.")
	}
	// Hold times start with the recording, so a breach that is older says nothing about them.
	if n.overSLO > 0 && len(n.alerts) == 0 && !n.beganOver {
		items = append(items, "The SLO was broken and no alert fired: review the alerts' hold times.")
	}
	add(n.last.Problems...)
	p.heading("Follow-ups")
	for _, item := range items {
		p.line("- [ ] " + item)
	}
	if len(items) == 0 {
		p.line("None.")
	}
}
