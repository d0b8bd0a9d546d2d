package wire

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReplyThatIsTooLongOrIsAWebPageIsNamed(t *testing.T) {
	for reply, detail := range map[string]string{
		"\x06\x40\x00\x01\x00\x00\x00\x00\x00": "the answer is larger than 100 MB",
		"HTTP/1.1 502 Bad Gateway\r\n\r\n":     "answered with HTTP",
	} {
		options := Options{Timeout: time.Minute, Clock: func() time.Duration { return 0 }, Memory: NewMemory(nil)}
		options.Memory.answered("broker:9092")
		options.Dial = func(context.Context, string, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			go func() {
				defer func() { _ = theirs.Close() }()
				for length := int32(0); binary.Read(theirs, binary.BigEndian, &length) == nil; {
					_, _ = io.CopyN(io.Discard, theirs, int64(length))
					go func() { _, _ = io.WriteString(theirs, reply) }()
				}
			}()
			return ours, nil
		}
		conn := NewConn("broker:9092", options)
		_, fault := conn.Metadata(t.Context(), nil, false)
		conn.Close()
		require.NotNil(t, fault)
		assert.Contains(t, fault.Failure.Detail, detail)
	}
}
