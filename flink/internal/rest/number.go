package rest

import (
	"math"
	"strconv"
	"strings"

	"github.com/whylag/whylag/model/opt"
)

// Number is a count, size or time, which Flink may send as an integer, a float or a string. It is
// unknown where Flink means "no value": NaN, an infinity, anything negative (-1, Long.MIN_VALUE,
// the legacy consumer's markers), and Long.MAX_VALUE, the watermark after the last record.
type Number opt.Opt[int64]

// UnmarshalJSON never fails, so that one odd value does not cost the whole reply.
func (n *Number) UnmarshalJSON(data []byte) error {
	*n = Number(parseNumber(strings.Trim(string(data), `"`)))
	return nil
}

// Opt returns the number as the model holds it.
func (n Number) Opt() opt.Opt[int64] { return opt.Opt[int64](n) }

func parseNumber(text string) opt.Opt[int64] {
	// Integers come first, as a float would round offsets above 2^53.
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		if whole < 0 || whole == math.MaxInt64 {
			return opt.Opt[int64]{}
		}
		return opt.Some(whole)
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value < math.MaxInt64 {
		return opt.Some(int64(math.Round(value)))
	}
	return opt.Opt[int64]{}
}
