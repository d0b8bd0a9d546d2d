package tunnel

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/advice"
)

func TestDestinations(t *testing.T) {
	for text, want := range map[string]string{
		"bastion":                     "-- bastion",
		" sre@bastion.invalid ":       "-l sre -- bastion.invalid",
		"ssh://sre@corp@bastion:2222": "-l sre@corp -p 2222 -- bastion",
		"[::1]:22":                    "-p 22 -- ::1",
	} {
		args, err := target(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, strings.Join(args, " "))
	}
	for _, text := range []string{"", "-oProxyCommand=x", "sre@-v", "-l@host", "a b", "a;b", "$(a)", "sre:hunter2@host", "host:0", "host:99999"} {
		_, err := target(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAHostileAdvertisedNameNeverReachesSSH(t *testing.T) {
	for _, address := range []string{"-oProxyCommand=x:1", "a b:1", "a\n:1", "/run/socket:1", "a\x00b:1", "a:0", "a:-2", "a", strings.Repeat("a", 254) + ":1"} {
		_, err := forward(t.Context(), t.TempDir()+"/none", address, nil)
		assert.Equal(t, errBadAddress, err, address)
	}
}

func TestBackoffGrowsAndSparesAnAccount(t *testing.T) {
	assert.Equal(t, leastWait, backoff(0, false))
	assert.Equal(t, 3*time.Second, backoff(30*time.Second, false))
	assert.Equal(t, 10*time.Second, backoff(time.Hour, false))
	assert.Equal(t, time.Minute, backoff(0, true))
	assert.Equal(t, 15*time.Minute, backoff(time.Hour, true))
}

func TestARefusalIsNamedOnlyIfItCannotBeAnothers(t *testing.T) {
	const (
		unknown = "channel 2: open failed: connect failed: Name or service not known\r\n"
		refused = "channel 3: open failed: connect failed: Connection refused\r\n"
	)
	for said, want := range map[string]advice.Error{
		unknown + unknown: advice.Plain("the ssh host cannot look up this name"), unknown + refused: errCannotConnect, "": errCannotConnect,
	} {
		l, began := new(log), time.Now()
		_, _ = io.WriteString(l, said)
		assert.Equal(t, want, l.refusalSince(began))
	}
}

func FuzzTarget(f *testing.F) {
	f.Add("ssh://a@b:22")
	f.Fuzz(func(t *testing.T, text string) {
		args, err := target(text)
		if err != nil {
			return
		}
		require.Equal(t, "--", args[len(args)-2])
		for _, arg := range args {
			require.True(t, slices.Contains([]string{"-l", "-p", "--"}, arg) || arg[0] != '-')
			require.False(t, strings.ContainsAny(arg, " \t\n'\"`$;&|<>(){}\\"))
		}
	})
}

// FuzzWhatSSHSays covers both its standard error and its control socket.
func FuzzWhatSSHSays(f *testing.F) {
	f.Add([]byte("\x1b[2JPermission denied (publickey).\r\n"))
	f.Add([]byte("\x00\x00\x00\x08\x00\x00\x00\x01\x00\x00\x00\x04"))
	f.Fuzz(func(t *testing.T, said []byte) {
		var shown strings.Builder
		l := &log{echo: &shown}
		_, _ = l.Write(said)
		require.LessOrEqual(t, len(l.lines), maxLines)
		require.False(t, strings.ContainsFunc(strings.ReplaceAll(shown.String(), "\n", "")+l.lastLine(), unicode.IsControl))
		_, _ = receive(bytes.NewReader(said))
	})
}
