package recording

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/sample"
)

// These stand for the files that users keep, so they are never made again. If one fails, mend the
// reader. A new format adds a file.
func TestFrozenRecordingsOpenWhole(t *testing.T) {
	for name, sum := range map[string]string{
		// A real Flink job behind a slow sink.
		"version1.whylag": "31765cb0ac2e4bcfbc803aa02678dcd8d455f764f3ff9aa9e11a4b55895248ca",
		// serve with 65 named groups on a fake broker, by a whylag that could not read it back.
		"version1-65-groups.whylag": "8f71740e4206915c09738a39028adaec04f3366081654f78d180371348872617",
		// One made-up Sample with every field set.
		"version1-fields.whylag": "83262a5b2e594b0917ddc2586e35aa8c43abf32996861267117be159c7db05c5",
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile("testdata/" + name)
			require.NoError(t, err)
			require.Equal(t, sum, fmt.Sprintf("%x", sha256.Sum256(file)), "a frozen file has changed")
			unpacker, err := zstd.NewReader(bytes.NewReader(file))
			require.NoError(t, err)
			defer unpacker.Close()
			text, err := io.ReadAll(unpacker)
			require.NoError(t, err)

			unread := slices.Collect(bytes.Lines(text))[1:]
			summary, err := Read(bytes.NewReader(file), func(sample sample.Sample) error {
				kept, err := json.Marshal(sample)
				require.Empty(t, lost("", unread[0], kept))
				unread = unread[1:]
				return err
			})
			require.NoError(t, err)
			assert.False(t, summary.CutShort)
			assert.Zero(t, len(unread))
		})
	}
}

// lost gives the paths of the stored values that are not kept. Further fields may be.
func lost(path string, stored, kept json.RawMessage) (paths []string) {
	var storedFields, keptFields map[string]json.RawMessage
	var storedItems, keptItems []json.RawMessage
	switch {
	case json.Unmarshal(stored, &storedFields) == nil && json.Unmarshal(kept, &keptFields) == nil:
		for name, value := range storedFields {
			paths = append(paths, lost(path+"."+name, value, keptFields[name])...)
		}
	case json.Unmarshal(stored, &storedItems) == nil && json.Unmarshal(kept, &keptItems) == nil && len(storedItems) == len(keptItems):
		for i := range storedItems {
			paths = append(paths, lost(path+"[]", storedItems[i], keptItems[i])...)
		}
	case !bytes.Equal(stored, kept):
		return []string{path}
	}
	return paths
}

func TestALostValueIsNoticed(t *testing.T) {
	stored := []byte(`{"a":[{"b":1,"c":2}],"d":[1],"e":null}`)
	assert.Empty(t, lost("", stored, []byte(`{"a":[{"b":1,"c":2,"new":3}],"d":[1],"e":null}`)))
	assert.ElementsMatch(t, []string{".a[].b", ".a[].c", ".d"}, lost("", stored, []byte(`{"a":[{"b":0}],"d":[],"e":null}`)))
}
