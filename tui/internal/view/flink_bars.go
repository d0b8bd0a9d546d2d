package view

import (
	"math"
	"slices"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/chart"
	"github.com/whylag/whylag/tui/internal/ink"
)

func barKey(backpressured string) ink.Line {
	return ink.Join(1, ink.Input.Say("■"), ink.Dim.Say("busy"), ink.Warn.Say("□"), ink.Dim.Say(backpressured))
}

// loadBar splits width cells into busy, back-pressured and the rest, which is idle only if both are known.
func loadBar(load model.Load, width int, busyTone ink.Tone) ink.Line {
	cells := func(share float64) int { return int(math.Round(unit(share) * float64(width))) }
	busy := cells(load.Busy.Or(0))
	held := max(cells(load.Busy.Or(0)+load.Backpressured.Or(0))-busy, 0)
	rest := ink.Border.Repeat("·", width-busy-held)
	if !load.Busy.Known || !load.Backpressured.Known {
		rest = ink.Dim.Say(unknown).Left(width - busy - held)
	}
	return ink.Concat(busyTone.Repeat("■", busy), ink.Warn.Repeat("□", held), rest)
}

// subtaskMarks draws how busy each subtask is. Where they share a cell, one that is not running wins,
// and then the busiest.
func subtaskMarks(subtasks []model.Subtask, width int, tone ink.Tone) ink.Line {
	if len(subtasks) == 0 || width <= 0 {
		return nil
	}
	levels := []rune("▁▂▃▄▅▆▇")
	gap := min(width/len(subtasks)/2, 1) // Apart, they can be counted.
	var line ink.Line
	for group := range slices.Chunk(subtasks, divideUp(len(subtasks), width)) {
		busiest, stopped := -1.0, false
		for _, subtask := range group {
			stopped = stopped || !subtask.Running
			if busy, known := subtask.Busy.Get(); known && chart.Finite(busy) {
				busiest = max(busiest, unit(busy))
			}
		}
		switch {
		case stopped:
			line = append(line, ink.StrongWarn.Say("✗")...)
		case busiest < 0:
			line = append(line, ink.Dim.Say(unknown)...)
		default:
			line = append(line, tone.Say(string(levels[int(math.Round(busiest*float64(len(levels)-1)))]))...)
		}
		line = append(line, ink.Gap(gap)...)
	}
	return line
}
