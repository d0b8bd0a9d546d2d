package recording

import (
	"cmp"
	"encoding/json"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"
)

// frameLength is how often a frame ends, and with it the stretch that a checksum covers.
const frameLength = time.Minute

// encoder turns Samples into the bytes of one file after another.
type encoder struct {
	nextFile func() (io.WriteCloser, error)
	header   header
	// file is nil between two files.
	file       io.WriteCloser
	packer     *zstd.Encoder
	frameStart time.Duration
}

func newEncoder(nextFile func() (io.WriteCloser, error), rotated bool) (*encoder, error) {
	packer, err := zstd.NewWriter(nil, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	e := &encoder{nextFile: nextFile, header: header{Format: formatName, Version: version, Rotated: rotated}, packer: packer}
	return e, e.open()
}

func (e *encoder) open() error {
	file, err := e.nextFile()
	if err != nil {
		return err
	}
	e.file = file
	e.packer.Reset(file)
	return json.NewEncoder(e.packer).Encode(e.header)
}

func (e *encoder) add(next entry) error {
	sample := next.sample
	line, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	if oversized(line) {
		return errOversized
	}
	if next.startsFile {
		if err := e.close(); err != nil {
			return err
		}
		if err := e.open(); err != nil {
			return err
		}
		e.frameStart = sample.Elapsed
	}
	if _, err := e.packer.Write(append(line, '\n')); err != nil || !sample.Tick {
		return err
	}
	// All up to the last tick is in the file, whatever happens to the process.
	if sample.Elapsed-e.frameStart < frameLength {
		return e.packer.Flush()
	}
	if err := e.packer.Close(); err != nil {
		return err
	}
	e.frameStart = sample.Elapsed
	e.packer.Reset(e.file)
	return nil
}

func (e *encoder) close() error {
	if e.file == nil {
		return nil
	}
	err := cmp.Or(e.packer.Close(), e.file.Close())
	e.file = nil
	return err
}
