package wire

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripted is a peer that says the same whatever it is sent.
type scripted struct {
	net.Conn
	says io.Reader
}

func (s scripted) Read(p []byte) (int, error)  { return s.says.Read(p) }
func (s scripted) Write(p []byte) (int, error) { return len(p), nil }

const offerOfPlain = "\x00\x00\x00\x15\x40\x00\x00\x00\x00\x21\x00\x00\x00\x02\x00\x05PLAIN\x00\x02\x1b["

func TestOnlyWellFormedMechanismsAreRepeated(t *testing.T) {
	_, offered, err := propose(scripted{says: bytes.NewBufferString(offerOfPlain)}, "GSSAPI")
	require.NoError(t, err)
	assert.Equal(t, "PLAIN", offered)
}

func TestRefusedLoginIsTriedLessAndLessOften(t *testing.T) {
	memory := NewMemory(nil)
	var tries []time.Duration
	for now := time.Duration(0); now < 100*time.Second; now += time.Second {
		if memory.standingRefusal("a", now) == nil {
			tries = append(tries, now/time.Second)
			memory.refused("a", &Fault{}, now)
			memory.refused("a", &Fault{}, now) // By another lane.
		}
	}
	assert.Equal(t, []time.Duration{0, 1, 3, 7, 15, 31, 61, 91}, tries)
}

func FuzzLoginReplies(f *testing.F) {
	f.Add([]byte(offerOfPlain))
	f.Fuzz(func(t *testing.T, reply []byte) {
		_, _ = greet(scripted{says: bytes.NewReader(reply)})
		_, offered, _ := propose(scripted{says: bytes.NewReader(reply)}, "PLAIN")
		require.Regexp(t, `^[\w -]*$`, offered)
	})
}
