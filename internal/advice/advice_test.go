package advice

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/model/sample"
)

func TestAFailureKeepsCauseAndFixApart(t *testing.T) {
	for detail, e := range map[string]Error{
		"refused":                       Plain("refused"),
		"one; two":                      Plain("one; two"),
		"refused; log in":               Plain("refused").AndFix("log in"),
		"by ssh, down; wait; use a VPN": New("down", "wait").After("by ssh, ").AndFix("use a VPN"),
	} {
		failure := e.Failure(sample.FailureOther, "host:1")
		assert.Equal(t, &sample.Failure{Kind: sample.FailureOther, Address: "host:1", Detail: detail, Fix: e.Fix}, failure)
		assert.Equal(t, e, In(failure))
	}
}
