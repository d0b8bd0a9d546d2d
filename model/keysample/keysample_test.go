package keysample_test

import (
	"encoding/hex"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/keysample"
	"github.com/whylag/whylag/model/text"
)

func TestHowKeysAreDrawn(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]string{
		"customer 7": "customer 7", "東京": "東京", "": `""`, "a ": `"a "`, "\x1b[2J": `"\x1b[2J"`, "a\u202eb": `"a\u202eb"`,
		"a\ufe0f": `"a\ufe0f"`, "\x00\x00\x00*": "hex:0000002a", "\xff": "hex:ff", "hex:ff": `"hex:ff"`, `"a"`: `"\"a\""`,
	} {
		assert.Equal(t, want, keysample.Key{Start: key}.Draw(text.Style{}))
	}
	assert.Equal(t, `"abc"... (900 bytes, sha256 01)`, keysample.Key{Start: "abc", Size: 900, Digest: "01"}.Draw(text.Style{}))
	masked := text.Style{Mask: func(text.SpanKind, string) string { return "name-1" }}
	assert.Equal(t, "name-1", keysample.Key{Start: "alice"}.Draw(masked))
}

func FuzzADrawnKeyIsSafeAndCanBeReadBack(f *testing.F) {
	for _, key := range []string{"", "plain", "\x1b]52;c;\a", "\xff\x00", `"`, "hex:", "é\u0301"} {
		f.Add(key, false)
		f.Add(key, true)
	}
	f.Fuzz(func(t *testing.T, key string, ascii bool) {
		drawn := keysample.Key{Start: key}.Draw(text.Style{ASCII: ascii})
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
