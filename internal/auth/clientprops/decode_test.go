package clientprops

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALetterThatEndsInTheByteOfANoBreakSpaceIsNotTrimmed(t *testing.T) {
	values, err := decode([]byte("\u00a0ssl.key.password=voilà\u00a0\n"))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"ssl.key.password": "voil\u00c3\u00a0"}, values, "as Java reads it")
}

func TestAProvidersFileIsReadAsUTF8(t *testing.T) {
	for _, saved := range []string{"password=voilà\\u20ac", "\ufeffpassword=voilà€", "password=voil\xe0\\u20ac"} {
		values, err := decodeUTF8([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"password": "voilà€"}, values, saved)
	}
}
