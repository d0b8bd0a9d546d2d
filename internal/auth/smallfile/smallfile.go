// Package smallfile reads a file that the user names, which may be a pipe, or the wrong file and huge.
package smallfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Read refuses a file of more than limit bytes. Its errors quote the path, and none of the content.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	var content []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		content, err = io.ReadAll(io.LimitReader(file, limit+1))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %q: %w", path, failed.Err)
	}
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%q is larger than %d MiB, so it is hardly the right file", path, limit>>20)
	}
	return content, err
}
