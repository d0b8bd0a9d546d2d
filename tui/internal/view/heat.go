package view

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

// heat is how a partition is drawn. Where partitions share a cell the highest wins, so one that
// cannot be read hides those that are fine, but never one that is far behind.
type heat uint8

const (
	heatAbandoned heat = iota
	heatLowest
	heatLow
	heatNoPosition
	heatStale
	heatUnknown
	heatHigh
	heatHighest
)

// heatScale sorts live partitions into four levels.
type heatScale struct {
	// byLag is set when the age of some partition's backlog is unknown. Records alone do not say
	// whether the SLO is met, so that scale has no colours of health.
	byLag bool
	// limits are the tops of the three lower levels, in seconds or in records.
	limits [3]float64
}

// calmLag is the least top of a scale in records, so that a few records in flight do not fill it.
const calmLag = 1000

func (s scene) heatScale() heatScale {
	ageUnknown, worstLag := false, int64(calmLag)
	for i := range s.Partitions {
		if p := &s.Partitions[i]; p.State == model.PartitionLive && p.Lag.Or(0) > 0 {
			ageUnknown = ageUnknown || !p.Behind.Known
			worstLag = max(worstLag, p.Lag.Value)
		}
	}
	if ageUnknown {
		top := chart.Ceiling(float64(worstLag))
		return heatScale{byLag: true, limits: [3]float64{top / 4, top / 2, top * 3 / 4}}
	}
	slo := s.SLO.Seconds()
	return heatScale{limits: [3]float64{slo / 4, slo, slo * 10}}
}

// measure is a partition's place on the scale, in its unit.
func (h heatScale) measure(p *model.Partition) model.Opt[float64] {
	if h.byLag || !p.Behind.Known && p.Lag.Or(1) <= 0 {
		return toFloat(p.Lag)
	}
	return model.Opt[float64]{Value: p.Behind.Value.Seconds(), Known: p.Behind.Known}
}

func (h heatScale) of(p *model.Partition) heat {
	value, known := h.measure(p).Get()
	switch {
	case p.State == model.PartitionStale:
		return heatStale
	case p.State == model.PartitionNoPosition:
		return heatNoPosition
	case p.State == model.PartitionAbandoned:
		return heatAbandoned
	case p.State != model.PartitionLive || !known:
		return heatUnknown
	case value <= h.limits[0]:
		return heatLowest
	case value <= h.limits[1]:
		return heatLow
	case value <= h.limits[2]:
		return heatHigh
	default:
		return heatHighest
	}
}

// tile draws a heat width cells wide. Height carries the level as well as colour does, and no glyph
// touches the row above.
func (h heatScale) tile(level heat, width int) ink.Line {
	look := [...]ink.Span{
		heatAbandoned:  {Text: "/", Tone: ink.Dim},
		heatLowest:     {Text: "▁", Tone: ink.Good},
		heatLow:        {Text: "▃", Tone: ink.Good},
		heatNoPosition: {Text: "-", Tone: ink.Dim},
		heatStale:      {Text: "~", Tone: ink.Warn},
		heatUnknown:    {Text: unknown, Tone: ink.Dim},
		heatHigh:       {Text: "▅", Tone: ink.Warn},
		heatHighest:    {Text: "▇", Tone: ink.Bad},
	}[level]
	if h.byLag && slices.Contains([]heat{heatLowest, heatLow, heatHigh, heatHighest}, level) {
		look.Tone = ink.Backlog
	}
	return look.Tone.Repeat(look.Text, width)
}

// legend explains the four levels, and each other heat that is on the map.
func (s scene) legend(scale heatScale, heats []heat, width int) []ink.Line {
	limit := func(i int) string {
		if scale.byLag {
			return "<" + s.style.Count(scale.limits[i])
		}
		return "<" + s.style.Duration(time.Duration(scale.limits[i]*float64(time.Second)))
	}
	entry := func(level heat, words string) ink.Line { return ink.Join(1, scale.tile(level, 1), ink.Dim.Say(words)) }
	levels := []ink.Line{entry(heatLowest, limit(0)), entry(heatLow, limit(1)), entry(heatHigh, limit(2)), entry(heatHighest, "more")}
	entries := []ink.Line{ink.FirstFit(width, ink.Join(2, levels...), ink.Join(1, levels...))}
	for level, words := range [...]string{heatAbandoned: "abandoned", heatNoPosition: "no position", heatStale: "stale", heatUnknown: "unknown"} {
		if words != "" && slices.Contains(heats, heat(level)) {
			entries = append(entries, entry(heat(level), words))
		}
	}
	return ink.Pack(width, 2, entries...)
}
