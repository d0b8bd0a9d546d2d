package rest

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]int64{`0`: 0, `"0.0"`: 0, `932.0`: 932, `"1.2E7"`: 12_000_000, `"9007199254740993"`: 1<<53 + 1} {
		var number Number
		require.NoError(t, json.Unmarshal([]byte(text), &number))
		assert.Equal(t, opt.Some(want), number.Opt(), text)
	}
}

func TestValuesThatMeanUnknown(t *testing.T) {
	for _, text := range []string{
		`"NaN"`, `"Infinity"`, `"-Infinity"`, `-1`, `"-9223372036854775808"`, `"9223372036854775807"`,
		`9.223372036854776E18`, `"-915623761776"`, `null`, `""`, `"n/a"`, `{}`,
	} {
		number := Number(opt.Some[int64](1))
		require.NoError(t, json.Unmarshal([]byte(text), &number))
		assert.Zero(t, number, text)
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"12", "-0.0", "1e19", "NaN", "9223372036854775806"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		number := parseNumber(text)
		if !number.Known {
			assert.Zero(t, number.Value)
			return
		}
		assert.GreaterOrEqual(t, number.Value, int64(0))
		assert.Equal(t, number, parseNumber(strconv.FormatInt(number.Value, 10)))
	})
}
