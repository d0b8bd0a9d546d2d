package display

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestChangesLeaveWhatAWholeRedrawWould(t *testing.T) {
	pieces := []string{"lag ", " ", "      ", "────", "▇▇", "\x1b[38;5;167m▅▅\x1b[m", "\x1b[41m ! \x1b[m", "注文", "? help  q quit"}
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		width, height := 1+r.IntN(60), 1+r.IntN(6)
		rows, terminal, whole := make([][]string, height), vt.NewEmulator(width, height), vt.NewEmulator(width, height)
		var differ Differ
		for range 60 {
			// Rows gain and lose pieces, so that the rest of them shifts.
			y := r.IntN(height)
			at := r.IntN(len(rows[y]) + 1)
			rest := rows[y][min(at+r.IntN(2), len(rows[y])):]
			rows[y] = append(append(rows[y][:at:at], pieces[r.IntN(len(pieces))]), rest...)
			lines := make([]string, height)
			for y, row := range rows {
				lines[y] = ansi.Truncate(strings.Join(row, ""), width, "")
			}
			_, err := terminal.Write(differ.Changes(Frame{width, height, strings.Join(lines, "\n")}))
			require.NoError(t, err)
			_, err = whole.WriteString(ansi.CursorHomePosition + ansi.EraseEntireScreen + strings.Join(lines, "\r\n"))
			require.NoError(t, err)
			require.Equal(t, whole.Render(), terminal.Render(), "seed %d", seed)
		}
	}
}

// tap is a Terminal that keeps what it is sent.
type tap struct {
	*os.File
	mu   sync.Mutex
	sent bytes.Buffer
}

func (t *tap) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sent.Write(output)
}

func (t *tap) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.sent.Reset()
	return t.sent.String()
}

func TestOnlyAnUrgentFrameCutsAPauseShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal := &tap{}
		d := New(terminal)
		go d.Run(t.Context().Done())
		sent := func() string {
			synctest.Wait()
			return terminal.take()
		}
		show := func(text string, urgent bool) string {
			d.Show(Frame{10, 1, text}, urgent)
			return sent()
		}
		bubbletea := func(output string) string {
			_, err := d.Write([]byte(output))
			require.NoError(t, err)
			return sent()
		}
		assert.Empty(t, show("aaa", true), "the alternate screen is not up yet")
		assert.NotContains(t, bubbletea(ansi.SetModeAltScreenSaveCursor)+bubbletea(ansi.EraseEntireScreen), "aaa")
		assert.Contains(t, bubbletea(ansi.CursorHomePosition), "aaa")
		assert.Empty(t, bubbletea(ansi.CursorHomePosition+Placeholder))

		assert.Empty(t, show("bbb", false))
		assert.Contains(t, show("ccc", true), "ccc")
		assert.Empty(t, show("ddd", false)+show("eee", false))
		time.Sleep(time.Second)
		assert.Equal(t, "eee", strings.TrimSpace(ansi.Strip(sent())), "only the latest is sent")

		assert.Equal(t, "\x1b[H\x1b[2J"+ansi.ResetModeAltScreenSaveCursor, bubbletea(ansi.ResetModeAltScreenSaveCursor))
		assert.Empty(t, show("fff", true), "the shell has the terminal")
	})
}
