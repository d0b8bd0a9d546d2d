package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// checkNew says why a new file could not be made at a path, and leaves none there.
func checkNew(path string) error {
	switch _, err := os.Lstat(path); {
	case err == nil:
		return existsAlready(path)
	case !errors.Is(err, fs.ErrNotExist):
		return cannotRecord(path, err)
	}
	// Only making a file shows that one can be made. It has another name, in case of a kill.
	trial, err := os.CreateTemp(filepath.Dir(path), ".whylag-")
	if err == nil {
		err = cmp.Or(trial.Close(), os.Remove(trial.Name()))
	}
	if err != nil {
		return cannotRecord(path, err)
	}
	return nil
}

func existsAlready(path string) error {
	return fmt.Errorf("%q exists already and is left as it is; record to another name", path)
}

func cannotRecord(path string, cause error) error {
	return fmt.Errorf("cannot record to %q: %w", path, pathless(cause))
}

// createNew never opens a file that exists. The new one is locked until it is closed.
func createNew(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		tryLock(file)
	}
	return file, err
}

// pathless drops the operation and path from a file error, since the caller names the file.
func pathless(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
