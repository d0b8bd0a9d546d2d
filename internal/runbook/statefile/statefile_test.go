//go:build unix

package statefile

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDefaultPath(t *testing.T) {
	dirOf := func() string {
		path, err := DefaultPath([]string{"a"})
		require.NoError(t, err)
		return filepath.Dir(path)
	}
	t.Setenv("HOME", "/home/sre")
	t.Setenv("XDG_STATE_HOME", "relative")
	t.Setenv("STATE_DIRECTORY", "")
	assert.Equal(t, "/home/sre/.local/state/whylag", dirOf())
	t.Setenv("XDG_STATE_HOME", "/state")
	assert.Equal(t, "/state/whylag", dirOf())
	t.Setenv("STATE_DIRECTORY", "/var/lib/whylag:/var/lib/other")
	assert.Equal(t, "/var/lib/whylag", dirOf())

	one, _ := DefaultPath([]string{"a", "b"})
	other, _ := DefaultPath([]string{"a b"})
	assert.NotEqual(t, one, other)
}

func TestAFileHasOneOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state")
	file, err := Open(path)
	require.NoError(t, err)
	_, err = file.Read()
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, file.Write([]byte("kept")))
	for name, mode := range map[string]fs.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), name)
	}

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(path, link))
	_, err = Open(link)
	require.ErrorIs(t, err, ErrInUse)
	require.NoError(t, file.Close())
	file, err = Open(link)
	require.NoError(t, err)
	assert.NoError(t, file.Write([]byte("through the link")))
	assert.NoError(t, file.Close())
}

const writerVariable, writtenLength = "STATEFILE_TEST_WRITER", 1 << 18

// writeForEver is the child of the test below.
func writeForEver(t *testing.T, path string) {
	file, err := Open(path)
	require.NoError(t, err)
	for n := byte(0); ; n++ {
		require.NoError(t, file.Write(bytes.Repeat([]byte{n}, writtenLength)))
		fmt.Println("written")
	}
}

func TestAKillLeavesAWholeFileAndNoLock(t *testing.T) {
	if path := os.Getenv(writerVariable); path != "" {
		writeForEver(t, path)
	}
	path := filepath.Join(t.TempDir(), "state")
	for range 10 {
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		writer.Env = append(os.Environ(), writerVariable+"="+path)
		printed, err := writer.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, writer.Start())
		line, _ := bufio.NewReader(printed).ReadString('\n')
		require.NoError(t, writer.Process.Kill())
		require.Error(t, writer.Wait())
		require.Equal(t, "written\n", line)

		file, err := Open(path)
		require.NoError(t, err)
		content, err := file.Read()
		require.NoError(t, err)
		require.NotEmpty(t, content)
		assert.Equal(t, writtenLength, bytes.Count(content, content[:1]))
		require.NoError(t, file.Close())
		left, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Len(t, left, 2, "the file and its lock")
	}
}
