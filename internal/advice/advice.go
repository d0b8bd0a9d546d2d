// Package advice is an error in whylag's own words, with its cause and its fix as fields. Tunnels,
// proxies and logins return one, and a reader turns it into a sample.Failure.
package advice

import (
	"strings"

	"github.com/whylag/whylag/model/sample"
)

// Error is safe to show and to record: it quotes no secret, and nothing that a server has said.
type Error struct {
	Cause string
	// Fix is what the user can do. It may be empty.
	Fix string
}

// New returns a cause with its fix.
func New(cause, fix string) Error { return Error{Cause: cause, Fix: fix} }

// Plain returns a cause for which there is no fix to give.
func Plain(cause string) Error { return Error{Cause: cause} }

const separator = "; "

func (e Error) Error() string {
	if e.Fix == "" {
		return e.Cause
	}
	return e.Cause + separator + e.Fix
}

// After puts words before the cause.
func (e Error) After(words string) Error { return New(words+e.Cause, e.Fix) }

// AndFix adds a fix after any that is there.
func (e Error) AndFix(fix string) Error {
	if e.Fix != "" {
		fix = e.Fix + separator + fix
	}
	return New(e.Cause, fix)
}

// Failure is the Error as a reading holds it.
func (e Error) Failure(kind sample.FailureKind, address string) *sample.Failure {
	return &sample.Failure{Kind: kind, Address: address, Detail: e.Error(), Fix: e.Fix}
}

// In is the inverse of Error.Failure.
func In(failure *sample.Failure) Error {
	if failure.Fix == "" {
		return Plain(failure.Detail)
	}
	return New(strings.TrimSuffix(failure.Detail, separator+failure.Fix), failure.Fix)
}
