package view

import "github.com/whylag/whylag/tui/internal/ink"

// figures lists the numbers that the verdict has no room for, in as many columns as fit.
func (s scene) figures(width, height int) content {
	lag := s.Lag
	figures := []struct{ label, value string }{
		{"wait", s.duration(lag.Wait)},
		{"lag in bytes", s.bytes(lag.Bytes)},
		{"until loss", s.duration(lag.UntilLoss)},
		{"lag max", s.count(lag.Max)},
		{"lag p95", s.count(lag.P95)},
		{"lost", s.count(lag.Lost)},
		{"capacity", s.rate(s.Rates.Capacity)},
		{"normal input", s.rate(s.Rates.Normal)},
		{"held back", s.count(lag.HeldBack)},
		{"replay", s.count(lag.Replay)},
		{"lag shape", s.shape()},
		{"watched for", s.style.Duration(s.watched())},
	}
	const leastCell, gap = 21, 4
	columns := min(max((width+gap)/(leastCell+gap), 1), 6)
	if columns == 5 {
		columns = 4 // So that the last row is full.
	}
	cell := min((width+gap)/columns-gap, 28)
	lines := make([]ink.Line, divideUp(len(figures), columns))
	for i, f := range figures {
		lines[i/columns] = ink.Join(gap, lines[i/columns], ink.Spread(ink.Dim.Say(f.label), figure(f.value, ink.Plain), cell))
	}
	return content{lines: first(lines, height)}
}
