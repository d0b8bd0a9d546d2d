//go:build unix

package tokens

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/kafka"
)

// The grandchild holds a pipe open for as long as it lives.
func TestACommandThatHangsEndsWithItsChildren(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	said := make(chan []byte, 1)
	go func() {
		pipe, err := os.Open(path)
		cancel()
		if assert.NoError(t, err) {
			content, _ := io.ReadAll(pipe)
			said <- content
			assert.NoError(t, pipe.Close())
		}
	}()
	_, err := Command{"sh", "-c", `(sleep 5; echo outlived) >"$0" & wait`, path}.Token(ctx, kafka.TokenRequest{})
	require.ErrorContains(t, err, "did not finish")
	select {
	case content := <-said:
		assert.Empty(t, string(content))
	case <-time.After(time.Minute):
		t.Fatal("the pipe stays open")
	}
}

func TestACommandInheritsNoSecretOfWhylags(t *testing.T) {
	for _, name := range []string{"WHYLAG_FLINK_TOKEN", "WHYLAG_SOCKS5_PASSWORD", "WHYLAG_WEBHOOK", "WHYLAG_FLINK"} {
		t.Setenv(name, "s3cret")
	}
	t.Setenv("VAULT_TOKEN", "its-own")
	token, err := Command{"sh", "-c", "echo $VAULT_TOKEN$WHYLAG_FLINK_TOKEN$WHYLAG_SOCKS5_PASSWORD$WHYLAG_WEBHOOK$WHYLAG_FLINK"}.Token(t.Context(), kafka.TokenRequest{})
	require.NoError(t, err)
	assert.Equal(t, "its-own", token.Value)
}
