package view

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// freshAge is the age up to which a row's reading passes as current.
const freshAge = 5 * time.Second

func (f format) readingAge(row report.Summary) string {
	return f.style.Duration(row.Age.Round(time.Second))
}

func (f format) subjectName(subject sample.Subject) ink.Line {
	group, job := f.name(subject.Group), f.name(subject.Job)
	switch {
	case job == "":
		return ink.Plain.Say(group)
	case group == "":
		return ink.Join(1, ink.Dim.Say("job"), ink.Plain.Say(job))
	default:
		return ink.Join(1, ink.Plain.Say(group), ink.Dim.Say("· job "+job))
	}
}

func statusMark(status report.Status, wide bool) ink.Line {
	switch {
	case status == report.StatusOK:
		return ink.Good.Say("✓ ok")
	case status == report.StatusWarn:
		return ink.StrongWarn.Say("! WARN")
	case status == report.StatusCritical && wide:
		return ink.StrongBad.Say("✗ CRITICAL")
	case status == report.StatusCritical:
		return ink.StrongBad.Say("✗ CRIT")
	case wide:
		return ink.Dim.Say("? unknown")
	default:
		return ink.Dim.Say("? unkn")
	}
}

// listedBehind marks a wait, which stands in where no age is known, with a tilde.
func (f format) listedBehind(row report.Summary) ink.Line {
	tone := ink.Plain
	if row.Status == report.StatusCritical {
		tone = ink.StrongBad
	}
	if !row.Behind.Known && !row.BehindAtLeast.Known && row.Wait.Known {
		return tone.Say("~" + f.duration(row.Wait))
	}
	return figure(f.age(row.Behind, row.BehindAtLeast), tone)
}

func (f format) listedLag(row report.Summary) string {
	if row.UnknownPartitions > 0 && row.Lag.Known {
		return f.count(row.Lag) + "+" + unknown
	}
	return f.count(row.Lag)
}

func (f format) listedETA(row report.Summary) ink.Line {
	switch drain := row.Drain; {
	case drain.State == report.DrainCaughtUp:
		return ink.Dim.Say("-")
	case drain.State == report.DrainNever:
		return ink.Warn.Say("never")
	case drain.State != report.DrainClosing || !drain.ETA.Known:
		return ink.Dim.Say(unknown)
	case drain.Rough:
		return ink.Plain.Say("~" + f.duration(drain.ETA))
	default:
		return ink.Plain.Say(f.duration(drain.ETA))
	}
}

func members(row report.Summary) string {
	if row.Subject.Group == "" {
		return ""
	}
	return exact(row.Members)
}

// preview is what the list knows of one subject, with its lag as a chart.
func (f format) preview(row report.Summary, width, height int) content {
	facts := []ink.Line{statusMark(row.Status, true), fact("behind", f.age(row.Behind, row.BehindAtLeast)), fact("wait", f.duration(row.Wait))}
	if row.State != "" {
		facts = append(facts, fact("state", f.word(row.State)))
	}
	if row.Subject.Group != "" {
		facts = append(facts, fact("members", members(row)))
	}
	if row.Age > freshAge {
		facts = append(facts, fact("read", f.readingAge(row)+" ago"))
	}
	if row.UnknownPartitions > 0 {
		facts = append(facts, ink.Warn.Say(plural(row.UnknownPartitions, "partition")+" unknown"))
	}
	lines := first(ink.Pack(width, 3, facts...), height-3)
	series, covers := chart.Stretch(row.LagTrend, width-scaleWidth-1-latestWidth)
	if !slices.ContainsFunc(series, func(v opt.Opt[float64]) bool { return v.Known }) {
		return content{lines: append(lines, ink.Dim.Say("No lag is known yet."))}
	}
	plot := f.trendPlot(series, covers, trendPlot{
		top: chart.Ceiling(max(series.Peak(), calmLag)), now: fact("lag", f.listedLag(row)), tone: ink.Backlog, figure: f.style.Count,
	}, height-len(lines))
	return content{lines: append(lines, plot...), aside: ink.Dim.Say("lag, last " + f.style.Duration(covers))}
}
