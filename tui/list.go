package tui

import (
	"slices"
	"strings"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
	"github.com/whylag/whylag/tui/internal/view"
)

// list is the groups and jobs to choose from.
type list struct {
	overview *report.Overview
	// rows may be the overview's own, and are never changed in place.
	rows   []report.Summary
	cursor int
	// chosen keeps the cursor on its subject when rows change places. It is unknown until the user
	// moves, and until then the cursor stays on the worst.
	chosen opt.Opt[sample.Subject]
	filter string
	typing bool
	order  view.Order
	// mask, while it is set, makes the filter go by the aliases on show.
	mask    func(text.SpanKind, string) string
	visible visible
}

func (l *list) show(overview *report.Overview) {
	if overview != l.overview {
		l.overview = overview
		l.setFilter(l.filter)
	}
}

// setFilter keeps the subjects whose group or job contains filter, in any case.
func (l *list) setFilter(filter string) {
	l.filter, l.rows = filter, nil
	if l.overview != nil {
		l.rows = l.overview.Subjects
	}
	if filter != "" || l.order != (view.Order{}) {
		wanted := strings.ToLower(filter)
		l.rows = slices.DeleteFunc(slices.Clone(l.rows), func(row report.Summary) bool {
			return !strings.Contains(strings.ToLower(l.shownName(row.Subject.Group)+"\n"+l.shownName(row.Subject.Job)), wanted)
		})
		view.SortList(l.rows, l.order)
	}
	l.cursor = max(slices.IndexFunc(l.rows, func(row report.Summary) bool { return opt.Some(row.Subject) == l.chosen }), 0)
}

func (l *list) shownName(name string) string {
	if l.mask == nil || name == "" {
		return name
	}
	return l.mask(text.SpanName, name)
}

func (l *list) move(by int) {
	if len(l.rows) > 0 {
		l.cursor = min(max(l.cursor+by, 0), len(l.rows)-1)
		l.chosen = opt.Some(l.rows[l.cursor].Subject)
	}
}

func (l *list) view() view.List {
	return view.List{Overview: l.overview, Rows: l.rows, Order: l.order, Cursor: l.cursor, Filter: l.filter, Typing: l.typing}
}
