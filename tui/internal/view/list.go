package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// List is the groups and jobs to choose from.
type List struct {
	Overview *report.Overview
	// Rows are the subjects that pass Filter, as SortList left them. Cursor is the index of the chosen one.
	Rows   []report.Summary
	Order  Order
	Cursor int
	Filter string
	// Typing says that keys go to the filter.
	Typing bool
}

// OnPage is the rows on show, given the Page of the list's Picture.
func (l List) OnPage(page int) []report.Summary { return first(l.Rows[l.Cursor/page*page:], page) }

func listSortings() []sorting[report.Summary] {
	return []sorting[report.Summary]{
		{title: worstFirst, compare: func(_, _ report.Summary) int { return 0 }}, // The model's own order.
		{title: "behind", figure: func(s report.Summary) opt.Opt[float64] { return seconds(either(s.Behind, s.BehindAtLeast)) }},
		{title: "lag", figure: func(s report.Summary) opt.Opt[float64] { return toFloat(s.Lag) }},
		{title: "in", figure: func(s report.Summary) opt.Opt[float64] { return s.Input }},
		{title: "out", figure: func(s report.Summary) opt.Opt[float64] { return s.Processing }},
		{title: "name", compare: func(a, b report.Summary) int {
			return cmp.Compare(cmp.Or(a.Subject.Group, a.Subject.Job), cmp.Or(b.Subject.Group, b.Subject.Job))
		}},
	}
}

// SortList sorts rows that are in the Overview's order.
func SortList(rows []report.Summary, order Order) { sortRows(rows, listSortings(), order) }

// List draws the page of the list that holds the cursor, and more on that row where there is space.
func (s Screen) List(l List) Picture {
	f, overview := format{s.Style}, l.Overview
	top := []ink.Line{s.header(heading{titles: f.titles(sample.Subject{}, nil), sources: overview.Sources, time: overview.Time})}
	top = append(top, margin(slices.Concat(
		ink.Pack(s.Width-2, 2, f.tally(overview)...), f.noticeLines(f.problems(overview.Sources, overview.Problems), s.Width-2, 3)))...)
	if l.Typing || l.Filter != "" {
		line := ink.Concat(ink.Key.Say(" / "), ink.Strong.Say(f.word(l.Filter)))
		if l.Typing {
			line = ink.Concat(line, ink.Key.Say("_"))
		}
		top = append(top, line)
	}
	fade := func(c content) content {
		if age, silent := silence(overview.Sources); silent {
			return faded(c, age)
		}
		return c
	}
	page := s.bodyHeight(top) - 3
	if page >= spaciousHeight {
		page -= page / 4
	}
	var chosen *pane
	if len(l.Rows) > 0 {
		row := l.Rows[l.Cursor]
		chosen = &pane{name: f.subjectName(row.Subject).String(), draw: func(width, height int) content { return fade(f.preview(row, width, height)) }}
	}
	picture := s.zoom(top, pane{name: "Groups and jobs", draw: func(width, height int) content {
		return fade(f.list(l, width, min(page+1, height)))
	}}, 0, chosen)
	picture.Page = max(page, 1)
	return picture
}

// tally counts the subjects by status.
func (f format) tally(overview *report.Overview) []ink.Line {
	if len(overview.Subjects) == 0 {
		return nil
	}
	var items []ink.Line
	for _, status := range []report.Status{report.StatusCritical, report.StatusWarn, report.StatusUnknown, report.StatusOK} {
		n := 0
		for _, subject := range overview.Subjects {
			if subject.Status == status {
				n++
			}
		}
		filled, _ := statusTones(status)
		if _, silent := silence(overview.Sources); silent {
			filled = ink.BadgeUnknown
		}
		if n > 0 {
			items = append(items, badge(filled, fmt.Sprintf("%d %s", n, strings.ToUpper(status.String()))))
		}
	}
	return append(items, ink.Dim.Say("(SLO "+f.style.Duration(overview.SLO)+")"))
}

// listColumns are the widths of the columns that give way. They do not depend on the page, so they stay put.
type listColumns struct {
	name, trend int
	wide        bool
}

func (f format) listColumns(rows []report.Summary, width int) listColumns {
	const figures, wideFigures = 50, 92
	c := listColumns{wide: width >= 130}
	space := width - figures
	if c.wide {
		space = width - wideFigures
	}
	for _, row := range rows {
		c.name = max(c.name, f.subjectName(row.Subject).Width(), len("name"))
	}
	c.name = min(c.name, max(space-max(space/4, 6), min(width/3, 16)))
	c.trend = min(max(space-c.name, 6), 60)
	return c
}

func (f format) list(l List, width, height int) content {
	if len(l.Rows) == 0 {
		return content{lines: ink.Dim.Say(whyEmpty(l.Overview)).Wrap(width, height)}
	}
	page, c := max(height-1, 1), f.listColumns(l.Rows, width)
	_, by := chosenSorting(listSortings(), l.Order)
	t := table{sorted: by, indent: 2, tight: !c.wide, columns: []column{
		{title: "name"}, {title: "status"}, numeric("behind"), numeric("lag"), {title: "trend"}, numeric("in"), numeric("out"), numeric("ETA"),
		numeric("members"), {title: "state"},
	}}
	for i, row := range l.OnPage(page) {
		name := f.subjectName(row.Subject)
		if name.Width() > c.name && row.Subject.Group != "" {
			name = ink.Plain.Say(shorten(f.name(row.Subject.Group), c.name))
		}
		chosen := i == l.Cursor%page
		if chosen {
			name = name.Tint(ink.Key)
		}
		t.rows = append(t.rows, []ink.Line{
			ink.Concat(pointer(chosen), name.Left(c.name)), statusMark(row.Status, c.wide), f.listedBehind(row).Right(7),
			figure(f.listedLag(row), ink.Plain).Right(7), f.listedTrend(row, l.Overview, c.trend),
			figure(f.rate(row.Input), ink.Plain).Right(7), figure(f.rate(row.Processing), ink.Plain).Right(7), f.listedETA(row),
			figure(members(row), ink.Plain), ink.Plain.Say(f.word(row.State)).Cut(20),
		})
	}
	lines := t.lines(width)
	if len(l.Rows) > page { // A short last page is as tall as the rest.
		lines = append(lines, make([]ink.Line, page+1-len(lines))...)
	}
	position := ink.Dim.Say(fmt.Sprintf("%d of %d", l.Cursor+1, len(l.Rows)))
	return content{lines: lines[max(len(lines)-height, 0):], aside: ink.Join(2, by.words(), position)}
}

func whyEmpty(overview *report.Overview) string {
	kafka, flink := overview.Sources.Kafka.State, overview.Sources.Flink.State
	switch {
	case len(overview.Subjects) > 0:
		return "Nothing matches the filter."
	case kafka == report.SourceConnecting || flink == report.SourceConnecting:
		return "Connecting…"
	default:
		return "No group or job has been found yet."
	}
}

// listedTrend gives up the oldest part of the sparkline to the age of a reading that is not fresh.
func (f format) listedTrend(row report.Summary, overview *report.Overview, width int) ink.Line {
	spark := lagSpark(row, overview, width)
	if row.Age <= freshAge {
		return spark
	}
	age := ink.Dim.Say(f.readingAge(row))
	age = ink.FirstFit(max(width/2, age.Width()), ink.Concat(age, ink.Dim.Say(" ago")), age)
	covered := min(age.Width()+1, width)
	return ink.Concat(age.Left(covered), ink.Backlog.Say(string([]rune(spark.String())[covered:])))
}

// lagSpark is on the scale of the rates pane's lag, so that a healthy group looks calm.
func lagSpark(row report.Summary, overview *report.Overview, width int) ink.Line {
	series, _ := chart.Stretch(row.LagTrend, width)
	return chart.Spark(series, max(series.Peak(), row.Input.Or(0)*overview.SLO.Seconds()/4), 1, ink.Backlog)[0]
}
