package banner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/tui/internal/ink"
)

func TestEveryCharacterHasAShapeOfItsOwn(t *testing.T) {
	// Causes have no digits and figures no capitals, so O may be 0 and S may be 5.
	for _, characters := range []string{"ABCDEFGHIJKLMNOPQRSTUVWXYZ ?", "0123456789dhms.~?"} {
		shapes := map[string]rune{}
		for _, character := range characters {
			lines := Draw(string(character), ink.Plain, 1, false)
			shape := ink.Concat(lines...)
			assert.Equal(t, 3*lines[0].Width(), shape.Width(), "%c is ragged", character)
			assert.NotContains(t, shapes, shape.String(), "%c", character)
			shapes[shape.String()] = character
		}
	}
}
