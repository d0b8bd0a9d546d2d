package view

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

// List is the groups and jobs to choose from.
type List struct {
	Overview *model.Overview
	// Rows are the subjects that pass Filter, and Cursor is the index of the chosen one.
	Rows   []model.Summary
	Cursor int
	Filter string
	// Typing says that keys go to the filter.
	Typing bool
}

// List draws the page of the list that holds the cursor.
func (s Screen) List(l List) Picture {
	f, overview := format{s.Style}, l.Overview
	top := []ink.Line{s.header(heading{titles: f.titles(model.Subject{}, nil), sources: overview.Sources, time: overview.Time})}
	top = append(top, margin(f.noticeLines(f.problems(overview.Sources, overview.Problems), s.Width-2, 3))...)
	if l.Typing || l.Filter != "" {
		line := ink.Concat(ink.Key.Say(" / "), ink.Strong.Say(f.word(l.Filter)))
		if l.Typing {
			line = ink.Concat(line, ink.Key.Say("_"))
		}
		top = append(top, line)
	}
	picture := s.scrolling(top, pane{name: "Groups and jobs", draw: func(width, height int) content {
		return f.list(l, width, height)
	}}, 0)
	picture.Page = max(picture.Page-1, 1)
	return picture
}

func (f format) list(l List, width, height int) content {
	if len(l.Rows) == 0 {
		return content{lines: ink.Dim.Say(whyEmpty(l.Overview)).Wrap(width, height)}
	}
	page := max(height-1, 1)
	from := l.Cursor / page * page
	// The names take what the figures leave, so that columns stay put from page to page.
	nameWidth, stateWidth := min(max(width-48, min(width/2, 28)), 60), 10
	if width >= 120 {
		stateWidth = 20
	}
	t := table{columns: []column{
		{title: "  name"}, numeric("lag"), numeric("in"), numeric("out"), {title: "state"}, numeric("members"), {title: "unknown"},
	}}
	for i, row := range first(l.Rows[from:], page) {
		cursor, tone := ink.Gap(2), ink.Plain
		if from+i == l.Cursor {
			cursor, tone = ink.Key.Say("▶ "), ink.Key
		}
		name := tone.Say(f.name(cmp.Or(row.Subject.Group, row.Subject.Job)))
		members := unknown
		if row.Members.Known {
			members = strconv.Itoa(row.Members.Value)
		}
		switch {
		case row.Subject.Group == "":
			name, members = ink.Join(1, ink.Dim.Say("job"), name), ""
		case row.Subject.Job != "":
			name = ink.Join(1, name, ink.Dim.Say("· job "+f.name(row.Subject.Job)))
		}
		lag, partial := f.count(row.Lag), ""
		if row.UnknownPartitions > 0 {
			partial = plural(row.UnknownPartitions, "partition")
			if row.Lag.Known {
				lag += "+" + unknown
			}
		}
		t.add(ink.Concat(cursor, name).Left(nameWidth), tone,
			lag, f.rate(row.Input), f.rate(row.Processing), ink.Plain.Say(f.word(row.State)).Cut(stateWidth).String(), members, partial)
	}
	lines := t.lines(width)
	return content{lines: lines[max(len(lines)-height, 0):], aside: ink.Dim.Say(fmt.Sprintf("%d of %d", l.Cursor+1, len(l.Rows)))}
}

func whyEmpty(overview *model.Overview) string {
	kafka, flink := overview.Sources.Kafka.State, overview.Sources.Flink.State
	switch {
	case len(overview.Subjects) > 0:
		return "Nothing matches the filter."
	case kafka == model.SourceConnecting || flink == model.SourceConnecting:
		return "Connecting…"
	default:
		return "No group or job has been found yet."
	}
}
