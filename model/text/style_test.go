package text_test

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/text"
)

func TestQuantitiesAreRoundedForReading(t *testing.T) {
	var style text.Style
	for n, want := range map[float64]string{0: "0", 7: "7", 2.54: "2.5", 950: "950", 999.7: "1.0k", 9375: "9.4k", 81e6: "81.0M", 999_960: "1.0M", -5600: "-5.6k"} {
		assert.Equal(t, want, style.Count(n))
	}
	for d, want := range map[time.Duration]string{
		100 * time.Millisecond: "0.1s", time.Minute: "60s", 330 * time.Second: "5m30s", 3599600 * time.Millisecond: "1h",
		90 * time.Minute: "1h30m", 51 * time.Hour: "2d03h",
	} {
		assert.Equal(t, want, style.Duration(d))
	}
	assert.Equal(t, "<0.1/s", style.Rate(0.01))
}

func TestMasksAndZonesApplyInsideSentences(t *testing.T) {
	sentence := text.Text{{Kind: text.SpanHost, String: "db-1"}, {String: " since "}, {Kind: text.SpanTime, Time: time.Date(2026, 12, 25, 14, 32, 7, 0, time.UTC)}}
	style := text.Style{Location: time.FixedZone("IST", 19800), Mask: func(text.SpanKind, string) string { return "host-a" }}
	assert.Equal(t, "host-a since 20:02 IST", style.Text(sentence))
}

func FuzzNamesAreInert(f *testing.F) {
	f.Add("a\x1b]0;title\a\u202e\xff\n訂単")
	f.Fuzz(func(t *testing.T, name string) {
		require.False(t, strings.ContainsFunc(text.Style{}.Name(name), func(r rune) bool { return !unicode.IsPrint(r) }))
		require.False(t, strings.ContainsFunc(text.Style{ASCII: true}.Name(name), func(r rune) bool { return r < ' ' || r > '~' }))
	})
}
