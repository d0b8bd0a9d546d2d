package recording

import (
	"cmp"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/whylag/whylag/model/sample"
)

const (
	// backlog is how many Samples may wait for a slow disk.
	backlog = 1024
	// closeTimeout is how long Close waits for a disk that hangs.
	closeTimeout = 5 * time.Second
)

// Writer appends Samples to a recording. It writes on a goroutine of its own, so a slow or full
// disk stops the recording and nothing else. Only Keep may run at the same time as another method.
//
// It puts every Sample to the reader's own checks, and stops short of one that would fail them.
type Writer struct {
	queue chan entry
	done  chan error
	// kept is closed once there is something to keep. Until then Samples wait in memory.
	kept     chan struct{}
	keepOnce sync.Once
	// limits has seen the Samples of the current file.
	limits *limits
	// series is nil unless the recording is rotated, and startsFile is set between two of its files.
	series     *series
	startsFile bool
	// failure is set once the recording has stopped. ended says that the goroutine has, too.
	failure error
	ended   bool
}

type entry struct {
	sample     sample.Sample
	startsFile bool
}

// Create prepares a recording in a new file that only its owner can read. It fails at once if the
// file could not be made, but makes it only after Keep.
func Create(path string) (*Writer, error) {
	if err := checkNew(path); err != nil {
		return nil, err
	}
	return startWriter(func() (io.WriteCloser, error) { return createNew(path) }, nil), nil
}

// NewWriter starts a recording on a file, which it closes in the end.
func NewWriter(file io.WriteCloser) *Writer {
	w := startWriter(func() (io.WriteCloser, error) { return file, nil }, nil)
	w.Keep()
	return w
}

// CreateRotated starts a recording whose files together stay within a limit, in bytes. The newest is
// at path. A recording that is there already moves aside, and setAside is then its new path.
func CreateRotated(path string, limit int64) (w *Writer, setAside string, err error) {
	s := &series{path: path, limit: limit}
	if setAside, err = s.begin(); err != nil {
		return nil, setAside, err
	}
	w = startWriter(s.next, s)
	w.Keep()
	return w, setAside, nil
}

func startWriter(nextFile func() (io.WriteCloser, error), s *series) *Writer {
	w := &Writer{queue: make(chan entry, backlog), done: make(chan error, 1), kept: make(chan struct{}), limits: newLimits(), series: s}
	go func() { w.done <- pathless(w.write(nextFile)) }()
	return w
}

// Keep has the file made, with every Sample so far. Without it, Close leaves no file.
func (w *Writer) Keep() { w.keepOnce.Do(func() { close(w.kept) }) }

// Rotate ends the current file of a rotated recording if it has no space for the next Sample, and says
// whether it did. The caller must then record what a new file opens with.
func (w *Writer) Rotate(next sample.Sample) bool {
	if w.series == nil || w.failure != nil {
		return false
	}
	if !w.series.full.Swap(false) && w.limits.admit(next) {
		return false
	}
	w.limits = newLimits()
	w.startsFile = true
	return true
}

// Record queues a Sample. It returns a Failure once, when it finds that the recording has stopped.
func (w *Writer) Record(s sample.Sample) *sample.Failure {
	if w.failure != nil {
		return nil
	}
	w.failure = w.enqueue(s)
	if w.failure == nil {
		return nil
	}
	return &sample.Failure{Kind: sample.FailureOther, Detail: w.failure.Error()}
}

func (w *Writer) enqueue(s sample.Sample) error {
	select {
	case err := <-w.done:
		w.ended = true
		return err
	default:
	}
	if err := w.limits.check(s); err != nil {
		return err
	}
	select {
	case w.queue <- entry{s, w.startsFile}:
		w.startsFile = false
		return nil
	default:
		return errors.New("the disk does not keep up")
	}
}

// Close writes what is queued and closes the file. It returns what stopped the recording, if anything did.
func (w *Writer) Close() error {
	close(w.queue)
	if w.ended {
		return w.failure
	}
	select {
	case err := <-w.done:
		return cmp.Or(w.failure, err)
	case <-time.After(closeTimeout):
		return cmp.Or(w.failure, errors.New("the disk does not answer"))
	}
}

// write returns nil only after Close.
func (w *Writer) write(nextFile func() (io.WriteCloser, error)) error {
	held, keep := w.holdUntilKept()
	if !keep {
		return nil
	}
	out, err := newEncoder(nextFile, w.series != nil)
	if err != nil {
		return err
	}
	err = w.drain(held, out)
	return cmp.Or(err, out.close())
}

func (w *Writer) drain(held []entry, out *encoder) error {
	for _, e := range held {
		if err := out.add(e); err != nil {
			return err
		}
	}
	for e := range w.queue {
		if err := out.add(e); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) holdUntilKept() (held []entry, keep bool) {
	for {
		select {
		case <-w.kept:
			return held, true
		case e, open := <-w.queue:
			if open {
				held = append(held, e)
				continue
			}
			select {
			case <-w.kept:
				return held, true
			default:
				return nil, false
			}
		}
	}
}
