// Package near finds the names that a mistyped one may have meant.
package near

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Names lists up to three known names that contain the typed one or are a few edits from it,
// the nearest first. Letter case is ignored.
func Names(typed string, known []string) []string {
	type candidate struct {
		name     string
		distance int
	}
	typed = strings.ToLower(typed)
	var candidates []candidate
	for _, name := range known {
		lower := strings.ToLower(name)
		if d := levenshtein.ComputeDistance(typed, lower); d <= max(2, len(typed)/4) || strings.Contains(lower, typed) {
			candidates = append(candidates, candidate{name, d})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var names []string
	for _, c := range candidates[:min(len(candidates), 3)] {
		names = append(names, c.name)
	}
	return names
}
