package view

import (
	"slices"
	"strconv"

	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/tui/internal/ink"
)

// noCursor is a place that no tile holds.
const noCursor = -1

// grid draws every partition as it is now, in at most height rows.
func (m heatmap) grid(width, height, cursor int) drawnMap {
	labels := m.labels(width, m.choices.Grouping == ByTopic)
	d := drawnMap{tiling: chooseTiling(m.sizes, width-labels.width(), max(height, 1))}
	d.rows = d.tiling.rows(m.sizes)
	looks := m.scale.looks()
	for _, row := range d.rows {
		if d.captioned {
			d.lines = append(d.lines, ink.Concat(m.label(row, rowLabels{name: labels.name}), m.captionedTiles(row, d.tiling, cursor)))
			continue
		}
		var tiles ink.Strip
		tiles.Add(' ', ink.Plain, 1-d.gap)
		for from := row.from; from < row.to; from += d.merged {
			to := min(from+d.merged, row.to)
			look, cells := looks[slices.Max(m.heats[from:to])], d.width
			tiles.Add(' ', ink.Plain, d.gap)
			if from <= cursor && cursor < to {
				tiles.Add('◆', cursorTone(look.tone), 1)
				cells--
			}
			tiles.Add(look.glyph, look.tone, cells)
		}
		d.lines = append(d.lines, ink.Concat(m.label(row, labels), tiles.Line()))
	}
	return d
}

// cursorTone keeps the colour of a tile in trouble, which the cursor may cover whole.
func cursorTone(tile ink.Tone) ink.Tone {
	switch tile {
	case ink.Bad:
		return ink.BadgeBad
	case ink.Warn:
		return ink.BadgeWarn
	default:
		return ink.BadgeInfo
	}
}

func (m heatmap) captionedTiles(row tileRow, t tiling, cursor int) ink.Line {
	const figureWidth = 7
	numberWidth := 1
	for i := range m.Partitions {
		numberWidth = max(numberWidth, len(strconv.Itoa(int(m.Partitions[i].Partition))))
	}
	var line ink.Line
	for place := row.from; place < row.to; place++ {
		p, look := m.partition(place), m.scale.looks()[m.heats[place]]
		number, value := ink.Dim.Say(strconv.Itoa(int(p.Partition))), figure(m.measured(p), ink.Plain)
		if place == cursor {
			number = ink.Concat(ink.Strong.Say("◆"), number.Tint(ink.Key))
		}
		if p.State != report.PartitionLive {
			value = value.Tint(ink.Dim)
		}
		bar := look.tone.Repeat(string(look.glyph), t.width-numberWidth-figureWidth-2)
		line = ink.Concat(line, ink.Join(1, number.Right(t.gap+numberWidth), bar, value).Left(t.gap+t.width))
	}
	return line
}

func (m heatmap) measured(p *report.Partition) string {
	if m.scale.metric == MetricBehind {
		return m.age(p.Behind, p.BehindAtLeast)
	}
	return number(m.scale.measure(p), func(value float64) string { return m.inUnit(m.scale.metric, value) })
}
