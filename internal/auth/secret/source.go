// Package secret reads passwords and tokens from a file, a variable or a command. No error quotes
// a secret, nor any text that a user may have taken for the place to put one.
package secret

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/whylag/whylag/internal/auth/child"
)

// The kinds of Source.
const (
	File    = "file"
	Env     = "env"
	Command = "command"
)

const maxBytes = 64 << 10

// Source is where a secret is kept.
type Source struct{ Kind, Place string }

// ErrNotASource is for text that may be the secret itself.
var ErrNotASource = errors.New("give file:PATH, env:NAME or command:LINE, never the secret itself")

// Parse reads file:PATH, env:NAME or command:LINE.
func Parse(text string) (Source, error) {
	kind, place, _ := strings.Cut(text, ":")
	s := Source{strings.ToLower(strings.TrimSpace(kind)), strings.TrimSpace(place)}
	if s.Place == "" || (s.Kind != File && s.Kind != Env && s.Kind != Command) {
		return Source{}, ErrNotASource
	}
	return s, nil
}

// Read is for a secret that is needed once, before the screen opens. It takes what Parse does.
func Read(ctx context.Context, text string) (string, error) {
	source, err := Parse(text)
	if err != nil {
		return "", err
	}
	return source.Read(ctx, true)
}

func (s Source) String() string { return s.Kind + ":" + s.Place }

// Read returns the secret without its line end. A command may ask on the terminal if mayAsk is set.
func (s Source) Read(ctx context.Context, mayAsk bool) (string, error) {
	var content capped
	var err error
	place := "the command's output"
	switch s.Kind {
	case Env:
		place = "the variable"
		_, _ = content.Write([]byte(os.Getenv(s.Place)))
	case File:
		place = fmt.Sprintf("the file %q", s.Place)
		err = s.readFile(&content)
	default:
		err = s.run(ctx, mayAsk, &content)
	}
	value := strings.TrimRight(strings.TrimPrefix(content.data.String(), "\ufeff"), "\r\n")
	switch {
	case content.overflowed:
		return "", fmt.Errorf("%s is larger than 64 kB", place)
	case err != nil:
		return "", err
	case value == "":
		return "", fmt.Errorf("%s is empty", place)
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", fmt.Errorf("%s must be one line of UTF-8 text", place)
	}
	return value, nil
}

func (s Source) readFile(content *capped) error {
	file, err := os.Open(ExpandHome(s.Place))
	if err == nil {
		_, err = io.Copy(content, file)
		_ = file.Close()
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %q: %w", s.Place, failed.Err)
	}
	return err
}

// run drops what the command says on standard error, which may repeat the secret.
func (s Source) run(ctx context.Context, mayAsk bool, content *capped) error {
	limit := 30 * time.Second
	if mayAsk {
		limit = 5 * time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := child.Shell(ctx, s.Place)
	cmd.Stdout = content
	cmd.WaitDelay = time.Second
	cmd.Env = child.Environ()
	if !mayAsk || !child.HasTerminal() {
		child.Detach(cmd)
	}
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return errors.New("the command did not end in time")
	case err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Success()):
		return fmt.Errorf("the command failed (%w); run it by hand to see why", err)
	}
	return nil
}

// ExpandHome does for a leading ~/ what a shell would, had it seen it at the start of a word.
func ExpandHome(path string) string {
	if inHome, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, inHome)
		}
	}
	return path
}

type capped struct {
	data       bytes.Buffer
	overflowed bool
}

func (c *capped) Write(data []byte) (int, error) {
	c.overflowed = c.overflowed || c.data.Len()+len(data) > maxBytes
	if c.overflowed {
		return 0, io.ErrShortWrite
	}
	return c.data.Write(data)
}
