package runbook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const (
	// endGrace is the time from asking a command to end to killing it.
	endGrace = 2 * time.Second
	// keptOutput is how many of the last bytes that a command printed are logged.
	keptOutput = 1000
)

// Command is the user's program. No shell reads its arguments, and no name is ever put in them.
type Command struct {
	args    []string
	passed  []string
	timeout time.Duration
}

// NewCommand checks that the program exists. The command inherits the variables in passed, besides
// a few basic ones.
func NewCommand(args, passed []string, timeout time.Duration) (*Command, error) {
	if _, err := exec.LookPath(args[0]); err != nil {
		fix := "give the path of a file that can be executed"
		if strings.ContainsAny(args[0], " \t") {
			fix = "no shell is used, so give the program and each argument with a --run of its own"
		}
		return nil, fmt.Errorf("cannot run %q: %s", args[0], fix)
	}
	for _, name := range passed {
		if strings.Contains(name, "=") || name == "" {
			return nil, errors.New("--run-env takes the name of a variable; set its value in whylag's environment")
		}
		if strings.HasPrefix(name, "WHYLAG_") {
			return nil, fmt.Errorf("--run-env cannot pass %q on: the variables that begin with WHYLAG_ are whylag's own", name)
		}
	}
	return &Command{args, passed, timeout}, nil
}

// describe leaves out the arguments, which may hold the command's own secrets.
func (c *Command) describe(e Event) string {
	return fmt.Sprintf("%q with %d arguments and %q", c.args[0], len(c.args)-1, e.variables())
}

// run gives the end of what the command printed. An error reads on from "the command".
func (c *Command) run(ctx context.Context, e Event) (string, error) {
	input, err := json.Marshal(e)
	if err != nil {
		return "", fmt.Errorf("was not started: %w", err)
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var output tail
	cmd := exec.CommandContext(limited, c.args[0], c.args[1:]...)
	cmd.Env = append(inherited(c.passed), e.variables()...)
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.Stdout = &output
	cmd.Stderr = &output
	cmd.WaitDelay = endGrace
	kill := inOwnGroup(cmd)
	ended, end := false, cmd.Cancel
	cmd.Cancel = func() error {
		ended = true
		return end()
	}

	err = cmd.Run()
	if ended {
		kill()
	}
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case ended && ctx.Err() != nil:
		err = errors.New("was ended, because whylag is stopping")
	case ended:
		err = fmt.Errorf("was ended after %s", c.timeout)
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil // It succeeded, and left something running on purpose.
	case exited:
		err = fmt.Errorf("ended with %w", err)
	case err != nil:
		err = fmt.Errorf("could not be started: %w", err)
	}
	return strings.TrimSpace(string(output)), err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = append((*t)[:0], (*t)[max(len(*t)-keptOutput, 0):]...)
	return len(data), nil
}
