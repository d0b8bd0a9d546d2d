//go:build unix

package child

import (
	"context"
	"os/exec"
	"syscall"
)

// Detach gives a command a session of its own, in which there is no terminal to prompt on. If it
// has a context, the end of that also ends the command's children.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
}

// Shell runs a line that the user wrote.
func Shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", line)
}
