package tokens

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/internal/auth/child"
	"github.com/whylag/whylag/kafka"
)

// Command is a program and its arguments. It is run with no shell, input or terminal, and prints a token.
type Command []string

// Token implements kafka.TokenSource. What the program writes to standard error is dropped: it would
// tear the screen, and may hold a secret.
func (c Command) Token(ctx context.Context, _ kafka.TokenRequest) (kafka.Token, error) {
	var output capped
	command := exec.CommandContext(ctx, c[0], c[1:]...)
	command.Stdout = &output
	command.WaitDelay = time.Second
	command.Env = child.Environ()
	child.Detach(command)
	err := command.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return kafka.Token{}, advice.New("the token command did not finish", "run it by hand, as it may be waiting for input")
	case exited:
		return kafka.Token{}, advice.New(fmt.Sprintf("the token command failed (%s)", exit.ProcessState), "run it by hand to see why")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // An agent that it started may keep the pipe open.
		return kafka.Token{}, advice.New("the token command cannot be started", "check its path and permissions")
	}
	if token, ok := parse(output); ok {
		return token, nil
	} else if len(output) > largestToken {
		return kafka.Token{}, advice.New("the token command printed more than 256 kB", "it must print the token alone")
	}
	return kafka.Token{}, advice.New("the token command printed no token", "it must print the token alone, or JSON with access_token")
}

// capped keeps just enough output to tell that there was too much.
type capped []byte

func (c *capped) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), largestToken+1-len(*c))]...)
	return len(p), nil
}
