//go:build unix

package recording

import (
	"errors"
	"os"
	"syscall"
)

// tryLock is false only if another has the lock. A file system without locks can be recorded to.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
