package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

// workers lists the TaskManagers, those that use the most CPU first.
func (s scene) workers(width, height int) content {
	workers := slices.Clone(s.Job.Workers)
	slices.SortStableFunc(workers, func(a, b model.Worker) int { return cmp.Compare(b.CoresUsed.Or(0), a.CoresUsed.Or(0)) })
	t := table{columns: []column{{title: "TaskManager"}, numeric("cores"), numeric("GC"), numeric("heap")}}
	for _, w := range first(workers, height-1) {
		t.add(ink.Plain.Say(s.style.Name(w.ID)).Cut(width/2), ink.Plain,
			number(w.CoresUsed, s.style.Count)+" of "+number(w.CoreLimit, s.style.Count), s.share(w.GC), s.share(w.Heap))
	}
	c := content{lines: t.lines(width)}
	if hidden := len(workers) - len(t.rows); hidden > 0 {
		c.aside = ink.Dim.Say(fmt.Sprintf("+%d more", hidden))
	}
	return s.fadeIfStale(c)
}
