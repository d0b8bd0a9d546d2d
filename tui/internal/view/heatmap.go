package view

import (
	"slices"
	"strconv"

	"github.com/whylag/whylag/tui/internal/ink"
)

// tiling is how partitions are laid out as tiles.
type tiling struct {
	// A tile is width cells wide with gap cells after it, and stands for merged partitions.
	width, gap, merged int
	perRow             int
	// byTopic starts a new row for each topic.
	byTopic bool
}

// heatmap draws every partition in at most height rows. Each row is labelled with its first one.
func (s scene) heatmap(scale heatScale, heats []heat, width, height int) (lines []ink.Line, merged int) {
	topics := s.topicSizes()
	nameWidth, numberWidth, start := 0, 1, 0
	for _, size := range topics {
		nameWidth = max(nameWidth, ink.Plain.Say(s.style.Name(s.Partitions[start].Topic)).Width())
		start += size
		numberWidth = max(numberWidth, len(strconv.Itoa(int(s.Partitions[start-1].Partition))))
	}
	nameWidth = min(nameWidth, width/4)
	t := chooseTiling(topics, max(width-nameWidth-numberWidth-2, 1), max(height, 1))
	if !t.byTopic {
		topics = []int{len(heats)}
	}

	start = 0
	for _, size := range topics {
		for row := range slices.Chunk(heats[start:start+size], t.perRow*t.merged) {
			var name string
			if lead := s.Partitions[start].Topic; start == 0 || !t.byTopic || lead != s.Partitions[start-1].Topic {
				name = s.style.Name(lead)
			}
			number := ink.Dim.Say(strconv.Itoa(int(s.Partitions[start].Partition)))
			line := ink.Concat(ink.Plain.Say(name).Left(nameWidth), number.Right(numberWidth+1), ink.Gap(1-t.gap))
			for tile := range slices.Chunk(row, t.merged) {
				line = append(append(line, ink.Gap(t.gap)...), scale.tile(slices.Max(tile), t.width)...)
			}
			lines = append(lines, line)
			start += len(row)
		}
	}
	return lines, t.merged
}

// topicSizes counts the partitions of each topic, in order.
func (s scene) topicSizes() []int {
	var sizes []int
	for i := range s.Partitions {
		if i == 0 || s.Partitions[i].Topic != s.Partitions[i-1].Topic {
			sizes = append(sizes, 0)
		}
		sizes[len(sizes)-1]++
	}
	return sizes
}

// chooseTiling takes the largest tiles that fit, and merges partitions only when the smallest do not.
func chooseTiling(topics []int, width, height int) tiling {
	fits := func(t tiling) bool {
		rows := 0
		for _, size := range topics {
			rows += divideUp(size, t.perRow*t.merged)
		}
		return rows <= height
	}
	for _, size := range []int{6, 5, 4, 3, 2, 1} {
		t := tiling{width: size, gap: 1, merged: 1, perRow: roundCount((width+1)/(size+1), slices.Max(topics)), byTopic: true}
		if t.perRow > 0 && fits(t) {
			return t
		}
	}
	if width >= 10 {
		width -= width % 5
	}
	t := tiling{width: 1, perRow: width, byTopic: len(topics) <= height}
	total := 0
	for _, size := range topics {
		total += size
	}
	t.merged = divideUp(total, width*height)
	for t.byTopic && !fits(t) {
		t.merged++
	}
	return t
}

// roundCount lowers a number of tiles in a row, by a third at most, so that a topic of size
// partitions has no short row; failing that, to a number that is easy to count by.
func roundCount(n, size int) int {
	for even := n; n < size && even > 0 && 3*even >= 2*n; even-- {
		if size%even == 0 {
			return even
		}
	}
	if n >= 10 && n < size {
		return n - n%5
	}
	return n
}

func divideUp(n, by int) int { return (n + by - 1) / by }
