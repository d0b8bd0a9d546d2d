package runbook

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"time"

	"github.com/whylag/whylag/internal/runbook/statefile"
	"github.com/whylag/whylag/model/text"
)

// StateOptions say where a run keeps its State.
type StateOptions struct {
	// Path is the file that the user named. Without one, Identity chooses a file in the usual folder.
	Path     string
	Identity []string
	// Acts says that this run starts a command, so that no other may watch over the same subjects.
	Acts bool
}

// Saved is the state file, and what it held at the start.
type Saved struct {
	State State

	path string
	file *statefile.File // Nil if it cannot be used.
	// trouble says why the last run's cooldowns cannot go on, and is empty if they can.
	trouble string
}

// OpenSaved fails only where going on would have two runs act on the same subjects, or share a file.
func OpenSaved(options StateOptions) (*Saved, error) {
	state := &Saved{path: options.Path}
	var err error
	if state.path == "" {
		if state.path, err = statefile.DefaultPath(options.Identity); err != nil {
			state.trouble = fmt.Sprintf("there is no folder for a state file (%v), so nothing is kept across a restart; give one with --state", err)
			return state, nil
		}
	}
	state.file, err = statefile.Open(state.path)
	switch {
	case errors.Is(err, statefile.ErrInUse) && (options.Acts || options.Path != ""):
		return nil, fmt.Errorf("cannot use the state file %q: %w; stop that one, or give each its own --state", state.path, err)
	case err != nil:
		state.trouble = fmt.Sprintf("cannot use the state file %q (%v), so nothing is kept across a restart; give another with --state", state.path, err)
	default:
		state.load()
	}
	return state, nil
}

func (s *Saved) load() {
	content, err := s.file.Read()
	if errors.Is(err, fs.ErrNotExist) {
		s.trouble = fmt.Sprintf("the state file %q is missing, as it is at a first start", s.path)
		return
	}
	if err == nil {
		s.State, err = ParseState(content)
	}
	if err != nil {
		s.setAside(err)
		return
	}
	// A file that cannot be written may lack the last run's last resize.
	if err := s.file.Write(content); err != nil {
		s.trouble = fmt.Sprintf("cannot write the state file %q (%v)", s.path, err)
		s.State.Memory.Time = time.Time{}
	}
}

func (s *Saved) setAside(cause error) {
	aside, err := s.file.SetAside()
	s.trouble = fmt.Sprintf("cannot use the state file %q (%v); it is now %q", s.path, cause, aside)
	if err != nil {
		s.trouble = fmt.Sprintf("cannot use the state file %q (%v), so nothing is kept across a restart; give another with --state", s.path, cause)
		s.Close()
	}
}

// Announce logs whether the last run's cooldowns go on.
func (s *Saved) Announce(logger *log.Logger, cooldown time.Duration) {
	wait := "no resize for a full cooldown of " + text.Style{}.Duration(cooldown)
	switch age := time.Since(s.State.Memory.Time); {
	case s.trouble != "":
		logger.Printf("%s: %s", s.trouble, wait)
	case age < 0 || age >= cooldown:
		logger.Printf("going on from the state file %q, which is not recent: %s", s.path, wait)
	default:
		logger.Printf("going on from the state file %q", s.path)
	}
}

// Store is nil if nothing can be kept.
func (s *Saved) Store() Store {
	if s.file == nil {
		return nil
	}
	return s.file
}

// Close gives up the file.
func (s *Saved) Close() {
	if s.file != nil {
		_ = s.file.Close() // The lock ends with the process in any case.
		s.file = nil
	}
}
