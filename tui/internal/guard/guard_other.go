//go:build !unix

package guard

import (
	"errors"
	"os"
)

// Start guards nothing here.
func Start(*os.File) (release func(), err error) { return nil, errors.ErrUnsupported }
