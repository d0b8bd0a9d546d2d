package secret

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEverySourceGivesTheSameSecret(t *testing.T) {
	const want = ` a$b"c `
	path := fileWith(t, "\ufeff"+want+"\r\n")
	t.Setenv("HOME", filepath.Dir(path))
	t.Setenv("SECRET", want)
	for _, text := range []string{"file:" + path, "File: ~/secret", "env:SECRET", `command:printf '%s\n' "$SECRET"`} {
		got, err := Read(t.Context(), text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestFailuresQuoteNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"hunter2":                                        "never the secret itself",
		"env:hunter2":                                    "the variable is empty",
		"file:" + t.TempDir() + "/none":                  "no such file",
		"file:" + fileWith(t, "\n"):                      "is empty",
		"command:echo hunter2; echo two":                 "must be one line",
		"command:yes hunter2":                            "larger than 64 kB",
		"command:echo hunter2; echo hunter2 >&2; exit 7": "exit status 7",
	} {
		_, err := Read(t.Context(), text)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRenewalIsPacedAndKeepsTheLastGoodValue(t *testing.T) {
	runs := fileWith(t, "")
	k := NewKeeper(t.Context())
	s, err := k.Read(fmt.Sprintf("command:printf x >>%[1]s; test $(cat %[1]s) = x && echo hunter2", runs))
	require.NoError(t, err)

	for range 100 {
		k.Renew()
	}
	k.running.Wait()
	k.Close()

	assert.Equal(t, "hunter2", s.Value())
	content, err := os.ReadFile(runs)
	require.NoError(t, err)
	assert.Equal(t, "xx", string(content))
}

func TestCloseEndsARenewalThatHangs(t *testing.T) {
	mark := fileWith(t, "")
	k := NewKeeper(t.Context())
	_, err := k.Read(fmt.Sprintf("command:if test -s %[1]s; then echo >>%[1]s; sleep 600; fi; echo a | tee %[1]s", mark))
	require.NoError(t, err)
	k.Renew()
	require.Eventually(t, func() bool {
		content, _ := os.ReadFile(mark)
		return string(content) == "a\n\n"
	}, time.Minute, time.Millisecond)

	k.Close()

	assert.False(t, k.renewing)
}

func FuzzParse(f *testing.F) {
	f.Add("file:/run/a:b")
	f.Add(" ENV : A")
	f.Fuzz(func(t *testing.T, text string) {
		source, err := Parse(text)
		if err != nil {
			require.ErrorIs(t, err, ErrNotASource)
			return
		}
		again, err := Parse(source.String())
		require.NoError(t, err)
		require.Equal(t, source, again)
		require.True(t, strings.Contains(text, source.Place))
	})
}
