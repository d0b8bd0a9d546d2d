package model_test

import (
	"encoding/hex"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
)

func TestHowKeysAreDrawn(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]string{
		"customer 7": "customer 7", "東京": "東京", "": `""`, "a ": `"a "`, "\x1b[2J": `"\x1b[2J"`, "a\u202eb": `"a\u202eb"`,
		"a\ufe0f": `"a\ufe0f"`, "\x00\x00\x00*": "hex:0000002a", "\xff": "hex:ff", "hex:ff": `"hex:ff"`, `"a"`: `"\"a\""`,
	} {
		assert.Equal(t, want, model.Style{}.Key(model.Key{Start: key}))
	}
	assert.Equal(t, `"abc"... (900 bytes, sha256 01)`, model.Style{}.Key(model.Key{Start: "abc", Size: 900, Digest: "01"}))
	masked := model.Style{Mask: func(model.SpanKind, string) string { return "name-1" }}
	assert.Equal(t, "name-1", masked.Key(model.Key{Start: "alice"}))
}

func FuzzADrawnKeyIsSafeAndCanBeReadBack(f *testing.F) {
	for _, key := range []string{"", "plain", "\x1b]52;c;\a", "\xff\x00", `"`, "hex:", "é\u0301"} {
		f.Add(key, false)
		f.Add(key, true)
	}
	f.Fuzz(func(t *testing.T, key string, ascii bool) {
		drawn := model.Style{ASCII: ascii}.Key(model.Key{Start: key})
		assert.False(t, strings.ContainsFunc(drawn, func(r rune) bool { return !unicode.IsPrint(r) || ascii && r > unicode.MaxASCII }))
		if digits, binary := strings.CutPrefix(drawn, "hex:"); binary {
			assert.Equal(t, hex.EncodeToString([]byte(key)), digits)
			return
		}
		if drawn[0] == '"' {
			var err error
			drawn, err = strconv.Unquote(drawn)
			require.NoError(t, err)
		}
		assert.Equal(t, key, drawn)
	})
}
