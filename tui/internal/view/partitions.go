package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
)

// mostListed bounds a table of partitions or subtasks, which is formatted for every frame.
const mostListed = 500

// partitions is the heatmap and its legend, then as many of the worst partitions as fit.
func (s scene) partitions(width, height int) content { return s.partitionsIn(width, height, height) }

func (s scene) allPartitions(width, height int) content {
	return s.partitionsIn(width, height, height+mostListed)
}

// partitionsIn sizes the map for a pane of height rows, and lets the table run on to row limit.
func (s scene) partitionsIn(width, height, limit int) content {
	if len(s.Partitions) == 0 {
		return content{lines: ink.Dim.Say("No partition is known yet.").Wrap(width, height)}
	}
	scale := s.heatScale()
	heats := make([]heat, len(s.Partitions))
	for i := range s.Partitions {
		heats[i] = scale.of(&s.Partitions[i])
	}
	legend := first(s.legend(scale, heats, width), max(height-2, 1))
	mapRows := height - len(legend) - 1
	if mapRows > 6 {
		mapRows = max(mapRows/2, 5)
	}
	lines, merged := s.heatmap(scale, heats, width, mapRows)
	lines = append(lines, legend...)

	worst := s.worstFirst(scale, heats)
	switch room := limit - len(lines); {
	case room >= 5:
		lines = append(append(lines, nil), s.partitionTable(first(worst, room-2), scale, width)...)
	case room >= 3:
		lines = append(lines, s.partitionTable(first(worst, room-1), scale, width)...)
	case room >= 1:
		lines = append(lines, s.worstLine(worst[0], width))
	}

	return content{lines: lines, aside: mapCaption(scale, merged, width-len("3 Partitions")-asideMargins)}
}

// mapCaption says what the map measures, and how many partitions share a cell.
func mapCaption(scale heatScale, merged, width int) ink.Line {
	measure := "time behind"
	if scale.byLag {
		measure = "lag in records"
	}
	if merged == 1 {
		return ink.Dim.Say(measure)
	}
	perCell := fmt.Sprintf("%d per cell", merged)
	return ink.FirstFit(width, ink.Dim.Say(measure+", worst of "+perCell), ink.Dim.Say(perCell))
}

func (s scene) worstFirst(scale heatScale, heats []heat) []*model.Partition {
	order := make([]int, len(heats))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := &s.Partitions[i], &s.Partitions[j]
		return cmp.Or(cmp.Compare(heats[j], heats[i]), cmp.Compare(scale.measure(b).Or(0), scale.measure(a).Or(0)),
			cmp.Compare(b.Lag.Or(0), a.Lag.Or(0)), i-j)
	})
	worst := make([]*model.Partition, min(len(order), mostListed))
	for i := range worst {
		worst[i] = &s.Partitions[order[i]]
	}
	return worst
}

// partitionName cuts the topic, never the number.
func (s scene) partitionName(p *model.Partition, width int) ink.Line {
	number := "/" + strconv.Itoa(int(p.Partition))
	return ink.Concat(ink.Plain.Say(s.style.Name(p.Topic)).Cut(width-len(number)), ink.Plain.Say(number))
}

func (s scene) worstLine(p *model.Partition, width int) ink.Line {
	figures := ink.Join(2, figure(s.duration(p.Behind), ink.Plain), figure(s.count(p.Lag), ink.Plain))
	if p.State != model.PartitionLive {
		figures = ink.Dim.Say(s.id(p.State.String()))
	}
	return ink.Concat(ink.Dim.Say("worst "), s.partitionName(p, width-figures.Width()-8), ink.Gap(2), figures)
}

func (s scene) partitionTable(partitions []*model.Partition, scale heatScale, width int) []ink.Line {
	t := table{columns: []column{
		{title: "  worst first"}, numeric("behind"), numeric("lag"), numeric("in"), numeric("out"),
		{title: "owner"}, numeric("leader"), numeric("position"), numeric("end"), numeric("lost"), numeric("held back"),
	}}
	exact := func(n model.Opt[int64]) string {
		if !n.Known {
			return unknown
		}
		return strconv.FormatInt(n.Value, 10)
	}
	for _, p := range partitions {
		tone := ink.Plain
		if p.State != model.PartitionLive {
			tone = ink.Dim
		}
		leader := model.Opt[int64]{Value: int64(p.Leader.Value), Known: p.Leader.Known}
		t.add(ink.Join(1, scale.tile(scale.of(p), 1), s.partitionName(p, max(width/3, 14)).Tint(tone)), tone,
			s.duration(p.Behind), s.count(p.Lag), s.rate(p.Input), s.rate(p.Processing),
			cmp.Or(ink.Plain.Say(s.name(p.Owner)).Cut(max(width/5, 12)).String(), unknown),
			exact(leader), exact(p.Position), exact(p.End), s.count(p.Lost), s.count(p.HeldBack))
	}
	return t.lines(width)
}
