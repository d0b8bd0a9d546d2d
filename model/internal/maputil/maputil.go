// Package maputil has the two helpers for maps that the standard library lacks.
package maputil

import (
	"cmp"
	"maps"
	"slices"
)

// Entry returns the value for a key, and makes it first if need be.
func Entry[K comparable, V comparable](m map[K]V, key K, create func() V) V {
	value, ok := m[key]
	if !ok {
		value = create()
		m[key] = value
	}
	return value
}

// SortedKeys lists the keys in rising order.
func SortedKeys[K cmp.Ordered, V comparable](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
