// Package banner draws words in large type, out of half blocks.
package banner

import (
	"slices"
	"strings"

	"github.com/whylag/whylag/tui/internal/ink"
)

// font has a row of characters, and below it their five rows of dots. Any other is drawn as "?".
const font = `
A   B   C   D   E   F   G    H   I   J   K    L   M     N     O   P   Q    R   S   T   U   V     W     X   Y   Z
### ##. ### ##. ### ### #### #.# ### ..# #..# #.. #...# #...# ### ### ###. ### ### ### #.# #...# #...# #.# #.# ###
#.# #.# #.. #.# #.. #.. #... #.# .#. ..# #.#. #.. ##.## ##..# #.# #.# #.#. #.# #.. .#. #.# #...# #...# #.# #.# ..#
### ##. #.. #.# ##. ##. #.## ### .#. ..# ##.. #.. #.#.# #.#.# #.# ### #.#. ##. ### .#. #.# #...# #.#.# .#. ### .#.
#.# #.# #.. #.# #.. #.. #..# #.# .#. #.# #.#. #.. #...# #..## #.# #.. #.#. #.# ..# .#. #.# .#.#. ##.## #.# .#. #..
#.# ##. ### ##. ### #.. #### #.# ### ### #..# ### #...# #...# ### #.. #### #.# ### .#. ### ..#.. #...# #.# .#. ###

0   1   2   3   4   5   6   7   8   9   d   h   m     s    . ?   ~     _
### ##. ### ### #.# ### ### ### ### ### ..# #.. ..... .... . ### ..... .
#.# .#. ..# ..# #.# #.. #.. ..# #.# #.# ..# #.. ####. .### . ..# .#... .
#.# .#. ### ### ### ### ### ..# ### ### ### ### #.#.# ##.. . .## #.#.# .
#.# .#. #.. ..# ..# ..# #.# ..# #.# ..# #.# #.# #.#.# ..## . ... ...#. .
### ### ### ### ..# ### ### ..# ### ### ### #.# #.#.# ###. # .#. ..... .`

const dotsHigh = 5

func glyph(character rune) (rows [dotsHigh]string) {
	for part := range strings.SplitSeq(font[1:], "\n\n") {
		lines := strings.Split(part, "\n")
		if i := slices.Index(strings.Fields(lines[0]), string(character)); i >= 0 {
			for y := range rows {
				rows[y] = strings.Fields(lines[y+1])[i]
			}
			return rows
		}
	}
	return glyph('?')
}

// Draw makes each dot scale cells wide and about as high. With wholeBlocks it uses no half block,
// for which ASCII has no stand-in. The rows are all of one width.
func Draw(text string, tone ink.Tone, scale int, wholeBlocks bool) []ink.Line {
	var dots [dotsHigh]string
	for i, character := range strings.ReplaceAll(text, " ", "_") {
		for y, row := range glyph(character) {
			dots[y] += strings.Repeat(".", min(i, 1)) + row
		}
	}
	halves := scale
	if wholeBlocks {
		halves += scale % 2
	}
	lit := func(x, half int) bool { return half/halves < dotsHigh && dots[half/halves][x] == '#' }
	lines := make([]ink.Line, (dotsHigh*halves+1)/2)
	for y := range lines {
		var row ink.Strip
		for x := range len(dots[0]) {
			block := ' '
			switch upper, lower := lit(x, 2*y), lit(x, 2*y+1); {
			case upper && lower:
				block = '█'
			case upper:
				block = '▀'
			case lower:
				block = '▄'
			}
			row.Add(block, tone, scale)
		}
		lines[y] = row.Line()
	}
	return lines
}
