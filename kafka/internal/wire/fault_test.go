package wire

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDialErrorsInPlainWords(t *testing.T) {
	for detail, cause := range map[string]error{
		"no such host":                         &net.DNSError{Name: "broker.invalid", IsNotFound: true},
		"the host name could not be looked up": &net.DNSError{Name: "broker.invalid", IsTimeout: true},
		"timed out connecting":                 context.DeadlineExceeded,
		"could not connect":                    errors.New("words that are not ours"),
	} {
		assert.Equal(t, detail, dialDetail(&net.OpError{Op: "dial", Err: cause}))
	}
}
