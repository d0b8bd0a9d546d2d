//go:build !unix

package child

import (
	"context"
	"os/exec"
)

// Detach does nothing where there are no sessions.
func Detach(*exec.Cmd) {}

// Shell runs a line that the user wrote.
func Shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "cmd", "/c", line)
}
