// Package statefile keeps a small file that one process owns, and that a kill at any moment leaves whole.
package statefile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/whylag/whylag/internal/auth/smallfile"
)

// largest is enough for every alert of a large cluster, with the posts that wait.
const largest = 64 << 20

// ErrInUse says that another process has the file open.
var ErrInUse = errors.New("another whylag serve is using it")

// DefaultPath lies in systemd's state directory, or else in the user's. Each identity has its own.
func DefaultPath(identity []string) (string, error) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	name := fmt.Sprintf("serve-%x.json", sum[:8])
	// systemd joins several directories with colons.
	if dir, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":"); dir != "" {
		return filepath.Join(dir, name), nil
	}
	// The XDG specification has a relative path ignored.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "whylag", name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, ".local", "state", "whylag", name), nil
}

// File is a state file, which need not exist yet.
type File struct {
	path string
	lock *flock.Flock
}

// Open makes the folder and takes the lock, which the system gives up when the process ends. The lock
// is on a file of its own, since each write replaces this one.
func Open(path string) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f := &File{path: path, lock: flock.New(path+".lock", flock.SetPermissions(0o600))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrInUse
	}
	f.removeUnfinished()
	return f, nil
}

// removeUnfinished removes what a kill in the middle of a write has left: atomicwriter's temporary
// files, whose names end in a random number.
func (f *File) removeUnfinished() {
	dir := filepath.Dir(f.path)
	entries, _ := os.ReadDir(dir) // A leftover does no harm.
	for _, entry := range entries {
		number, found := strings.CutPrefix(entry.Name(), ".tmp-"+filepath.Base(f.path))
		if found && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Read gives fs.ErrNotExist if nothing has been written yet.
func (f *File) Read() ([]byte, error) { return smallfile.Read(f.path, largest) }

// Write replaces the content at once, for the owner alone to read.
func (f *File) Write(content []byte) error { return atomicwriter.WriteFile(f.path, content, 0o600) }

// SetAside moves a file that cannot be used to a name that is free, and gives that name. It may be
// another file altogether, named by mistake.
func (f *File) SetAside() (string, error) {
	aside := f.path + ".damaged"
	for n := 2; ; n++ {
		_, err := os.Lstat(aside)
		if errors.Is(err, fs.ErrNotExist) {
			return aside, os.Rename(f.path, aside)
		}
		if err != nil {
			return "", err
		}
		aside = fmt.Sprintf("%s.damaged-%d", f.path, n)
	}
}

// Close gives up the lock.
func (f *File) Close() error { return f.lock.Close() }
