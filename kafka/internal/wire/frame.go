package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	clientID = "whylag"
	// responseHeaderBytes is the length and correlation id that open every response.
	responseHeaderBytes = 8
	// largestReply is sarama's limit too.
	largestReply = 100 << 20
	// firstCorrelation keeps clear of sarama's ids, which count from 0.
	firstCorrelation = 1 << 30
)

var errNotKafka = errors.New("not Kafka's protocol")

// lengthError is the length that a reply claimed, and cannot have.
type lengthError int32

func (lengthError) Error() string { return errNotKafka.Error() }
func (lengthError) Unwrap() error { return errNotKafka }

// roundTrip makes one request outside sarama, which must have none in flight. It returns what follows
// the reply's correlation id, in the buffer if that is large enough.
func roundTrip(conn net.Conn, request kmsg.Request, correlation int32, limit int32, buffer []byte) ([]byte, error) {
	buffer = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(buffer[:0], request, correlation)
	if _, err := conn.Write(buffer); err != nil {
		return nil, err
	}
	header := buffer[:responseHeaderBytes]
	if _, err := io.ReadFull(conn, header); err != nil {
		return nil, err
	}
	size := int32(binary.BigEndian.Uint32(header))
	if size < 4 || size > limit {
		return nil, lengthError(size)
	}
	if int32(binary.BigEndian.Uint32(header[4:])) != correlation {
		return nil, errNotKafka
	}
	buffer = slices.Grow(buffer[:0], int(size-4))[:size-4]
	_, err := io.ReadFull(conn, buffer)
	return buffer, err
}
