// Package opt has a value that may be unknown. Unknown is its zero value, so nothing is 0 by accident.
package opt

import (
	"bytes"
	"encoding/json"
)

// Opt is a value that may be unknown. The zero Opt is unknown, and is null in JSON.
type Opt[T comparable] struct {
	Value T
	Known bool
}

// Some returns a known value.
func Some[T comparable](value T) Opt[T] { return Opt[T]{Value: value, Known: true} }

// Get returns the value and whether it is known.
func (o Opt[T]) Get() (T, bool) { return o.Value, o.Known }

// Or returns the value if it is known, and otherwise the fallback.
func (o Opt[T]) Or(fallback T) T {
	if o.Known {
		return o.Value
	}
	return fallback
}

// MarshalJSON writes the value, or null.
func (o Opt[T]) MarshalJSON() ([]byte, error) {
	if !o.Known {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON reads a value, or null.
func (o *Opt[T]) UnmarshalJSON(data []byte) error {
	*o = Opt[T]{Known: !bytes.Equal(data, []byte("null"))}
	if !o.Known {
		return nil
	}
	return json.Unmarshal(data, &o.Value)
}

// Maybe returns a value that is known only if a condition holds.
func Maybe[T comparable](value T, known bool) Opt[T] { return Opt[T]{Value: value, Known: known} }

// Blend is the mean of those that are known, in which y has a weight from 0 to 1.
func Blend(x, y Opt[float64], weight float64) Opt[float64] {
	return Opt[float64]{x.Or(y.Value)*(1-weight) + y.Or(x.Value)*weight, x.Known || y.Known}
}
