package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/whylag/whylag/model/sample"
)

// Summary describes a recording that has been read to its end.
type Summary struct {
	// Start is the first Sample's Elapsed, which is far from 0 in a later file of a rotated recording.
	// Length counts from it.
	Start, Length time.Duration
	// CutShort says that the file ends in the middle, as after kill -9 or on a full disk.
	CutShort bool
}

// ReadFile is Read on a file, which its errors name.
func ReadFile(path string, visit func(sample.Sample) error) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, fmt.Errorf("cannot open %q: %w", path, pathless(err))
	}
	defer func() { _ = file.Close() }()
	summary, err := Read(file, visit)
	if refused, ok := errors.AsType[refusal](err); ok {
		err = fmt.Errorf("%q %w", path, refused)
	}
	return summary, err
}

// refusal says what is wrong with a file. It reads on from the file's name.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	notARecording   refusal = "is not a whylag recording; make one with --record FILE"
	nothingRecorded refusal = "is empty, or was cut short before its first reading"
)

// Read hands each Sample to visit, in order, and stops at visit's first error. It holds one Sample
// at a time. A checksum covers a minute, so damage can come to light after visit has seen it.
func Read(file io.Reader, visit func(sample.Sample) error) (Summary, error) {
	lines, release, err := unpackLines(file)
	if err != nil {
		return Summary{}, err
	}
	defer release()
	if _, err := readHeader(lines); err != nil {
		return Summary{}, err
	}

	var summary Summary
	limits := newLimits()
	damaged := func(why error) error {
		return refusal(fmt.Sprintf("is damaged after %s (%v); use another copy", summary.Length.Round(time.Second), why))
	}
	for first := true; lines.Scan(); first = false {
		if oversized(lines.Bytes()) {
			return summary, tooLarge
		}
		var s sample.Sample
		if json.Unmarshal(lines.Bytes(), &s) != nil {
			return summary, damaged(errors.New("a line is not a reading"))
		}
		if err := limits.check(s); errors.Is(err, errTooMany) {
			return summary, tooLarge
		} else if err != nil {
			return summary, damaged(err)
		}
		if first {
			summary.Start = s.Elapsed
		}
		summary.Length = s.Elapsed - summary.Start
		if err := visit(s); err != nil {
			return summary, err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		summary.CutShort = true
	case errors.Is(err, bufio.ErrTooLong), errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return summary, tooLarge
	case err != nil:
		return summary, damaged(pathless(err))
	}
	return summary, nil
}

func unpackLines(file io.Reader) (lines *bufio.Scanner, release func(), err error) {
	unpacker, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(true))
	if err != nil {
		return nil, nil, err
	}
	lines = bufio.NewScanner(unpacker)
	lines.Buffer(nil, maxLineBytes+1)
	lines.Split(wholeLines)
	return lines, unpacker.Close, nil
}

// wholeLines drops a last line that has no end: it was being written when the file was cut.
func wholeLines(data []byte, _ bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i], nil
	}
	return 0, nil, nil
}

func readHeader(lines *bufio.Scanner) (header, error) {
	var h header
	if !lines.Scan() {
		if err := lines.Err(); err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
			return h, nothingRecorded
		}
		return h, notARecording
	}
	switch err := json.Unmarshal(lines.Bytes(), &h); {
	case err != nil || h.Format != formatName || h.Version < 1:
		return h, notARecording
	case h.Version > version:
		return h, refusal(fmt.Sprintf("has format version %d, and this whylag reads up to %d; upgrade whylag", h.Version, version))
	}
	return h, nil
}
