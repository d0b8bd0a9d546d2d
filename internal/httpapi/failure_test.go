package httpapi

import (
	"net"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/model/sample"
)

func TestFailuresToDial(t *testing.T) {
	for detail, cause := range map[string]error{
		"no such host":                         &net.DNSError{IsNotFound: true},
		"the host name could not be looked up": &net.DNSError{IsTimeout: true},
		"connection timed out":                 os.ErrDeadlineExceeded,
	} {
		err := &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: cause}}
		assert.Equal(t, newFailure(sample.FailureUnreachable, "api:8081", detail), Service{}.transportFailure(err, "api:8081"))
	}
}
