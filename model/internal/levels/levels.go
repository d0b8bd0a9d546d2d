// Package levels reads a history of input rates: its usual level, and when it left that level.
package levels

import (
	"cmp"
	"slices"
	"time"
)

// Segment is the mean rate over a stretch of time. Histories run from old to new.
type Segment struct {
	From, To time.Duration
	Rate     float64
}

// Length is the time that the Segment covers.
func (s Segment) Length() time.Duration { return s.To - s.From }

// Length is the time that the Segments cover.
func Length(history []Segment) time.Duration {
	var total time.Duration
	for _, s := range history {
		total += s.Length()
	}
	return total
}

// Median is the rate that the history was at or below for half of its time.
func Median(history []Segment) float64 {
	sorted := slices.SortedFunc(slices.Values(history), func(a, b Segment) int { return cmp.Compare(a.Rate, b.Rate) })
	left := Length(history) / 2
	for _, s := range sorted {
		left -= s.Length()
		if left <= 0 {
			return s.Rate
		}
	}
	return 0
}

// Recent is the mean rate over the newest Segments that cover a window.
func Recent(history []Segment, window time.Duration) float64 {
	var records float64
	var covered time.Duration
	for i := len(history) - 1; i >= 0 && covered < window; i-- {
		records += history[i].Rate * history[i].Length().Seconds()
		covered += history[i].Length()
	}
	return records / max(covered.Seconds(), 1e-9)
}

// alike is the factor within which two rates count as one level.
const alike = 1.3

// Usual is the level before the latest change, or the level throughout if there was none. The
// second result is the history that it is based on.
func Usual(history []Segment, current float64) (float64, []Segment) {
	atCurrent := func(s Segment) bool { return s.Rate <= current*alike && current <= s.Rate*alike }
	before := history[:RunStart(history, atCurrent)]
	// A few odd moments at the edge of a long history are no level.
	if Length(before) < min(Length(history)/20, 5*time.Minute) || len(before) == 0 {
		return Median(history), history
	}
	level := Median(before)
	if level > current*alike {
		// Input that is back where it was before is at its usual level, however long the spike was.
		same := slices.DeleteFunc(slices.Clone(before), func(s Segment) bool { return !atCurrent(s) })
		if Length(same) >= Length(before)/10 {
			return Median(same), same
		}
		// So is input that has been low for longer than it was ever seen high.
		if run := history[len(before):]; Length(run) > Length(before) {
			return Median(run), run
		}
	}
	return level, before
}

// RunStart is the index at which the latest run of fitting Segments begins, or len(history) if
// the history does not end in one. A break shorter than half of the run so far does not end it.
func RunStart(history []Segment, fits func(Segment) bool) int {
	// The newest moments may not show a change yet, or may be noise.
	const grace = 20 * time.Second
	start := len(history)
	var score, best time.Duration
	for i := len(history) - 1; i >= 0 && score > best/2-grace; i-- {
		if !fits(history[i]) {
			score -= history[i].Length()
		} else if score += history[i].Length(); score > best {
			start, best = i, score
		}
	}
	return start
}

// Spike is a stretch of raised input.
type Spike struct {
	Segment
	// Excess is the records beyond the usual level.
	Excess float64
}

// LastSpike is the latest run of Segments at or above a threshold.
func LastSpike(history []Segment, usual, threshold float64) (Spike, bool) {
	high := func(s Segment) bool { return s.Rate >= threshold && s.Rate > 0 }
	end := len(history)
	for end > 0 && !high(history[end-1]) {
		end--
	}
	if end == 0 {
		return Spike{}, false
	}
	run := history[RunStart(history[:end], high):end]
	if len(run) == 0 {
		return Spike{}, false
	}
	spike := Segment{From: run[0].From, To: run[len(run)-1].To, Rate: Recent(run, Length(run))}
	return Spike{spike, (spike.Rate - usual) * Length(run).Seconds()}, true
}

// Between is the part of a history that lies between two times.
func Between(history []Segment, from, to time.Duration) []Segment {
	var part []Segment
	for _, s := range history {
		s.From, s.To = max(s.From, from), min(s.To, to)
		if s.From < s.To {
			part = append(part, s)
		}
	}
	return part
}

// Backlog finds how far back input must have outrun a steady throughput to leave a backlog. If it
// never did by that much, it gives the time that explains the most, and how much that is.
func Backlog(history []Segment, throughput, backlog float64) (from time.Duration, explained float64) {
	if len(history) == 0 {
		return 0, 0
	}
	from = history[len(history)-1].To
	var excess float64
	for _, s := range slices.Backward(history) {
		gain := (s.Rate - throughput) * s.Length().Seconds()
		if gain > 0 && excess+gain >= backlog {
			return s.To - time.Duration(float64(s.Length())*(backlog-excess)/gain), backlog
		}
		excess += gain
		if excess > explained {
			from, explained = s.From, excess
		}
		// Consumers with this much to spare would have cleared whatever came before.
		if explained-excess > backlog/2 {
			break
		}
	}
	return from, explained
}
