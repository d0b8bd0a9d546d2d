package wire

import (
	"encoding/binary"
	"errors"

	"github.com/IBM/sarama"
)

var errMalformed = errors.New("the answer was malformed")

// decoder reads the fields of a reply in place. After the first that does not fit, all read as zero
// and err says so. What bytes returns is valid only as long as the reply is.
type decoder struct {
	unread  []byte
	version int16
	// flexible replies have lengths as varints, and tagged fields after each struct.
	flexible bool
	broken   bool
	errors   replyErrors
}

func (d *decoder) err() error {
	if d.broken {
		return errMalformed
	}
	return nil
}

func (d *decoder) fail() { d.unread, d.broken = nil, true }

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.unread) {
		d.fail()
		return nil
	}
	taken := d.unread[:n]
	d.unread = d.unread[n:]
	return taken
}

func (d *decoder) int16() int16 {
	if field := d.take(2); len(field) == 2 {
		return int16(binary.BigEndian.Uint16(field))
	}
	return 0
}

func (d *decoder) errorCode() sarama.KError {
	code := sarama.KError(d.int16())
	d.errors.add(code)
	return code
}

func (d *decoder) int32() int32 {
	if field := d.take(4); len(field) == 4 {
		return int32(binary.BigEndian.Uint32(field))
	}
	return 0
}

func (d *decoder) int64() int64 {
	if field := d.take(8); len(field) == 8 {
		return int64(binary.BigEndian.Uint64(field))
	}
	return 0
}

// varint reads a length, count or tag.
func (d *decoder) varint() int {
	value, size := binary.Uvarint(d.unread)
	if size <= 0 || value >= 1<<31 {
		d.fail()
		return 0
	}
	d.unread = d.unread[size:]
	return int(value)
}

// bytes reads a string. Null is empty.
func (d *decoder) bytes() []byte {
	if d.flexible {
		return d.take(max(d.varint()-1, 0))
	}
	return d.take(max(int(d.int16()), 0))
}

// count reads the length of an array whose elements take at least so many bytes each. A reply
// cannot claim more of them than its bytes can hold, so the count is safe to allocate by. Null is empty.
func (d *decoder) count(leastBytes int) int {
	var n int
	if d.flexible {
		n = d.varint() - 1
	} else {
		n = int(d.int32())
	}
	if n > len(d.unread)/leastBytes {
		d.fail()
		return 0
	}
	return max(n, 0)
}

// skipSince passes over a field that came with this version.
func (d *decoder) skipSince(version int16, size int) {
	if d.version >= version {
		d.take(size)
	}
}

// endStruct passes over the tagged fields.
func (d *decoder) endStruct() {
	if !d.flexible {
		return
	}
	for n := d.varint(); n > 0 && !d.broken; n-- {
		d.varint()
		d.take(d.varint())
	}
}
