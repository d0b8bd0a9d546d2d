package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whylag/whylag/internal/auth/secret"
	"github.com/whylag/whylag/internal/runbook"
	"github.com/whylag/whylag/internal/runbook/statefile"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// serveState is the state file, and what it held at the start.
type serveState struct {
	path  string
	file  *statefile.File // Nil if it cannot be used.
	saved runbook.State
	// trouble says why the last run's cooldowns cannot go on, and is empty if they can.
	trouble string
}

// openState fails only where going on would have two serves act on the same subjects, or share a file.
func (s *serveFlags) openState(focus sample.Focus) (*serveState, error) {
	state := &serveState{path: secret.ExpandHome(s.state)}
	var err error
	if state.path == "" {
		if state.path, err = statefile.DefaultPath(s.identity(focus)); err != nil {
			state.trouble = fmt.Sprintf("there is no folder for a state file (%v), so nothing is kept across a restart; give one with --state", err)
			return state, nil
		}
	}
	state.file, err = statefile.Open(state.path)
	acts := len(s.command) > 0 && !s.dryRun
	switch {
	case errors.Is(err, statefile.ErrInUse) && (acts || s.state != ""):
		return nil, fmt.Errorf("cannot use the state file %q: %w; stop that one, or give each its own --state", state.path, err)
	case err != nil:
		state.trouble = fmt.Sprintf("cannot use the state file %q (%v), so nothing is kept across a restart; give another with --state", state.path, err)
	default:
		state.load()
	}
	return state, nil
}

// identity tells apart the serves that must not share a default state file.
func (s *serveFlags) identity(focus sample.Focus) []string {
	identity := []string{s.cluster, strings.Join(slices.Sorted(slices.Values(s.bootstrap)), ","), s.flink, s.route.SSH.Destination, s.route.SOCKS5, strconv.FormatBool(s.dryRun)}
	for _, subject := range focus.Watched {
		identity = append(identity, subject.Group, subject.Job)
	}
	return identity
}

func (s *serveState) load() {
	content, err := s.file.Read()
	if errors.Is(err, fs.ErrNotExist) {
		s.trouble = fmt.Sprintf("the state file %q is missing, as it is at a first start", s.path)
		return
	}
	if err == nil {
		s.saved, err = runbook.ParseState(content)
	}
	if err != nil {
		s.setAside(err)
		return
	}
	// A file that cannot be written may lack the last run's last resize.
	if err := s.file.Write(content); err != nil {
		s.trouble = fmt.Sprintf("cannot write the state file %q (%v)", s.path, err)
		s.saved.Memory.Time = time.Time{}
	}
}

func (s *serveState) setAside(cause error) {
	aside, err := s.file.SetAside()
	s.trouble = fmt.Sprintf("cannot use the state file %q (%v); it is now %q", s.path, cause, aside)
	if err != nil {
		s.trouble = fmt.Sprintf("cannot use the state file %q (%v), so nothing is kept across a restart; give another with --state", s.path, cause)
		s.close()
	}
}

func (s *serveState) announce(logger *log.Logger, cooldown time.Duration) {
	wait := "no resize for a full cooldown of " + text.Style{}.Duration(cooldown)
	switch age := time.Since(s.saved.Memory.Time); {
	case s.trouble != "":
		logger.Printf("%s: %s", s.trouble, wait)
	case age < 0 || age >= cooldown:
		logger.Printf("going on from the state file %q, which is not recent: %s", s.path, wait)
	default:
		logger.Printf("going on from the state file %q", s.path)
	}
}

func (s *serveState) store() runbook.Store {
	if s.file == nil {
		return nil
	}
	return s.file
}

func (s *serveState) close() {
	if s.file != nil {
		_ = s.file.Close() // The lock ends with the process in any case.
		s.file = nil
	}
}
