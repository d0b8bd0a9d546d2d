package view

import (
	"errors"
	"fmt"

	"github.com/whylag/whylag/model/keysample"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/tui/internal/ink"
)

// MostKeys is how many keys the view lists.
const MostKeys = 30

// HotKeys is a sample of keys. It is under way while Sample, Err and Unavailable are all empty.
type HotKeys struct {
	Query  keysample.Query
	Sample *keysample.Result
	Err    error
	// Unavailable says why no sample can be asked for.
	Unavailable string
	// Draft is known while a field is being typed.
	Draft  opt.Opt[string]
	Scroll int
}

// HotKeys draws a sample of keys below the verdict, which stays live.
func (s Screen) HotKeys(m Monitor, h HotKeys) Picture {
	sc, top := s.scene(m), s.top(m)
	if h.Draft.Known {
		top = append(top, ink.Concat(ink.Key.Say(" JSON field: "), ink.Strong.Say(sc.word(h.Draft.Value)), ink.Key.Say("_"),
			ink.Dim.Say("  such as customer.id; empty for the record's key")))
	}
	name := "Hot keys"
	if h.Unavailable == "" {
		name += " in " + s.Style.Text(h.Query.Place())
	}
	return s.zoom(top, pane{name: name, draw: func(width, _ int) content {
		drawn := content{lines: sc.hotKeys(h, width)}
		if h.Unavailable == "" {
			drawn.aside = ink.Dim.Say("by record key")
			if h.Query.Field != "" {
				drawn.aside = ink.Join(1, ink.Dim.Say("by field"), ink.Strong.Say(sc.name(h.Query.Field)))
			}
		}
		return drawn
	}}, h.Scroll, new(sc.pane(PanePartitions)))
}

func (f format) hotKeys(h HotKeys, width int) []ink.Line {
	warn := func(text string) []ink.Line {
		return ink.Hang(ink.StrongWarn.Say("! "), ink.Warn.Say(text), width, unlimited)
	}
	if refusal, typed := errors.AsType[keysample.Error](h.Err); typed {
		return warn(f.style.Text(refusal.Reason))
	}
	switch {
	case h.Unavailable != "":
		return ink.Plain.Say(h.Unavailable).Wrap(width, unlimited)
	case h.Err != nil:
		return warn(f.style.Name(h.Err.Error()))
	case h.Sample == nil:
		return ink.Dim.Say("Sampling recent records…").Wrap(width, unlimited)
	}
	sample := *h.Sample
	lines := ink.Dim.Say(f.style.Text(sample.Summary())).Wrap(width, unlimited)
	if sample.NoKey > sample.Records/2 {
		lines = append(lines, ink.Plain.Say("If the values are JSON, press f to count one of their fields.").Wrap(width, unlimited)...)
	}
	for _, problem := range sample.Problems() {
		lines = append(lines, warn(f.style.Text(problem))...)
	}
	if len(sample.Keys) == 0 {
		return lines
	}
	return append(append(lines, nil), f.keyTable(sample, width)...)
}

// keyTable gives a key as many rows as it needs, since one that is cut could pass for another.
func (f format) keyTable(sample keysample.Result, width int) []ink.Line {
	barWidth := min(width/6, 30)
	t := table{columns: []column{numeric("share"), {}, numeric("count"), {title: "partitions"}}}
	for _, key := range sample.Keys {
		t.rows = append(t.rows, []ink.Line{
			ink.Strong.Say(fmt.Sprintf("%.1f%%", 100*unit(key.Share))),
			meter(opt.Some(key.Share), barWidth),
			ink.Plain.Say(f.style.Count(float64(key.Count))),
			f.sentence(sample.Where(key)),
		})
	}
	figures := t.lines(width * 2 / 3)
	lines := []ink.Line{ink.Join(2, figures[0], ink.Dim.Say("key"))}
	for i, key := range sample.Keys {
		lines = append(lines, ink.Hang(ink.Concat(figures[i+1], ink.Gap(2)), ink.Plain.Say(key.Key.Draw(f.style)), width, unlimited)...)
	}
	return lines
}
