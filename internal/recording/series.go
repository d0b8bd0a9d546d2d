package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// filesInSeries is how many full files fit in the limit. Space is freed a file at a time.
	filesInSeries = 10
	// endLayout is the time in an older file's name: when it was last written, in UTC. It sorts as text.
	endLayout = "20060102T150405.000Z"
)

// series is the files of a rotated recording, and writes to the newest. Older ones are deleted by size
// and not by count, so that many restarts push nothing out.
type series struct {
	path  string
	limit int64
	// full is set once for each file, when it has reached its share of the limit.
	full atomic.Bool

	// file is nil between two files.
	file *os.File
	size int64
	// older is the files that may be deleted, the oldest first, and olderSize is their sum.
	older     []olderFile
	olderSize int64
}

type olderFile struct {
	path string
	size int64
}

// begin makes the first file. It moves a recording that is in the way, and gives its new path.
func (s *series) begin() (setAside string, err error) {
	switch info, err := os.Lstat(s.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", cannotRecord(s.path, err)
	case !info.Mode().IsRegular():
		return "", existsAlready(s.path)
	default:
		if err := checkMovable(s.path); err != nil {
			return "", err
		}
		if setAside, err = s.moveAside(); err != nil {
			return "", cannotRecord(s.path, err)
		}
	}
	if err := s.create(); err != nil {
		return setAside, cannotRecord(s.path, err)
	}
	return setAside, nil
}

// checkMovable passes only a recording that nobody is writing to.
func checkMovable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return cannotRecord(path, err)
	}
	defer func() { _ = file.Close() }()
	if !tryLock(file) {
		return fmt.Errorf("another whylag is recording to %q; record to another name", path)
	}
	// A kill or a full disk can leave any number of the first bytes, or none.
	_, err = headerOf(file)
	if errors.Is(err, notARecording) || (errors.Is(err, nothingRecorded) && !beginsLikeAFrame(file)) {
		return existsAlready(path)
	}
	return nil
}

func headerOf(file io.Reader) (header, error) {
	lines, release, err := unpackLines(file)
	if err != nil {
		return header{}, err
	}
	defer release()
	return readHeader(lines)
}

func beginsLikeAFrame(file io.ReaderAt) bool {
	magic := []byte{0x28, 0xb5, 0x2f, 0xfd}
	first := make([]byte, len(magic))
	n, _ := file.ReadAt(first, 0) // The file may be shorter.
	return bytes.HasPrefix(magic, first[:n])
}

// next gives the file to write to: the one that begin made, and after each Close a new one.
func (s *series) next() (io.WriteCloser, error) {
	if s.file != nil {
		return s, nil
	}
	// Someone may have moved the file away to keep it.
	if _, err := s.moveAside(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return s, s.create()
}

// nameParts are what stands before and after the time in an older file's name.
func (s *series) nameParts() (before, after string) {
	name := filepath.Base(s.path)
	return strings.TrimSuffix(name, filepath.Ext(name)) + ".", filepath.Ext(name)
}

func (s *series) moveAside() (string, error) {
	info, err := os.Lstat(s.path)
	if err != nil {
		return "", err
	}
	before, after := s.nameParts()
	for end := info.ModTime().UTC(); ; end = end.Add(time.Millisecond) {
		aside := filepath.Join(filepath.Dir(s.path), before+end.Format(endLayout)+after)
		if _, err := os.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
			return aside, os.Rename(s.path, aside)
		} else if err != nil {
			return "", err
		}
	}
}

func (s *series) create() (err error) {
	if err := s.findOlder(); err != nil {
		return err
	}
	s.file, err = createNew(s.path)
	s.size = 0
	return err
}

// findOlder goes by both name and header, so a file that was renamed, or not written by a series, stays.
func (s *series) findOlder() error {
	dir := filepath.Dir(s.path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	s.older, s.olderSize = nil, 0
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.Type().IsRegular() || !s.isOlderName(entry.Name()) || !isRotated(path) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			s.older = append(s.older, olderFile{path, info.Size()})
			s.olderSize += info.Size()
		}
	}
	return nil
}

func (s *series) isOlderName(name string) bool {
	before, after := s.nameParts()
	end, hasBefore := strings.CutPrefix(name, before)
	end, hasAfter := strings.CutSuffix(end, after)
	_, err := time.Parse(endLayout, end)
	return hasBefore && hasAfter && err == nil
}

func isRotated(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	h, err := headerOf(file)
	return err == nil && h.Rotated
}

// Write first deletes as many of the oldest files as it takes to stay within the limit.
func (s *series) Write(p []byte) (int, error) {
	for len(s.older) > 0 && s.olderSize+s.size+int64(len(p)) > s.limit {
		oldest := s.older[0]
		if err := os.Remove(oldest.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		s.older = s.older[1:]
		s.olderSize -= oldest.size
	}
	n, err := s.file.Write(p)
	share, before := s.limit/filesInSeries, s.size
	s.size += int64(n)
	if before < share && s.size >= share {
		s.full.Store(true)
	}
	return n, err
}

// Close ends the newest file.
func (s *series) Close() error {
	err := s.file.Close()
	s.file = nil
	return err
}
