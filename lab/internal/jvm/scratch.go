package jvm

import (
	"errors"
	"os"
	"os/exec"
)

// sweeper removes a folder once its pipe closes. A second try outlasts JVMs that are still dying.
const sweeper = `read -r _ <&3; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

// Scratch is a temporary folder that goes away even if this program is killed.
type Scratch struct {
	Path     string
	sweeper  *exec.Cmd
	lifeline *os.File
}

// NewScratch makes a folder whose name includes the label.
func NewScratch(label string) (*Scratch, error) {
	path, err := os.MkdirTemp("", "whylag-lab-"+label+"-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-c", sweeper, "sweeper", path)
	lifeline, err := startWithLifeline(cmd)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &Scratch{Path: path, sweeper: cmd, lifeline: lifeline}, nil
}

// Remove deletes the folder. It may be called again.
func (s *Scratch) Remove() {
	if s.lifeline.Close() == nil {
		_ = s.sweeper.Wait() // A leftover temporary folder is no reason to fail a run.
	}
}
