package monitor

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// tape holds values in few bytes. It is written and read by the same calls, which take pointers, so
// that the fields of a type are listed once.
type tape struct {
	bytes   []byte
	reading bool
	names   table[string]
	members table[*sample.Member]
}

// table keeps each of some values once, so that a tape needs only its place.
type table[T comparable] struct {
	values []T
	places map[T]int // Only while writing.
}

func (s *table[T]) refer(t *tape, value *T) {
	place, seen := s.places[*value]
	if !seen && !t.reading {
		place, s.values = len(s.values), append(s.values, *value)
		s.places[*value] = place
	}
	whole(t, &place)
	*value = s.values[place]
}

type integer interface {
	~uint8 | ~int | ~int32 | ~int64
}

func whole[N integer](t *tape, n *N) {
	if !t.reading {
		t.bytes = binary.AppendVarint(t.bytes, int64(*n))
		return
	}
	value, length := binary.Varint(t.bytes)
	*n, t.bytes = N(value), t.bytes[length:]
}

// optional spends one byte on a value that is 0, known or not.
func optional[N integer](t *tape, values ...*opt.Opt[N]) {
	const known, notZero = 1, 2
	for _, o := range values {
		var flags uint8
		if o.Known {
			flags |= known
		}
		if o.Value != 0 {
			flags |= notZero
		}
		whole(t, &flags)
		o.Known = flags&known != 0
		if flags&notZero != 0 {
			whole(t, &o.Value)
		}
	}
}

// floats are turned end for end, which makes a round number short.
func (t *tape) floats(values ...*opt.Opt[float64]) {
	for _, o := range values {
		turned := opt.Opt[int64]{Value: int64(bits.ReverseBytes64(math.Float64bits(o.Value))), Known: o.Known}
		optional(t, &turned)
		o.Value = math.Float64frombits(bits.ReverseBytes64(uint64(turned.Value)))
		o.Known = turned.Known
	}
}
