//go:build unix

package runbook

import (
	"os/exec"
	"syscall"
)

// inOwnGroup makes the end of cmd's context send SIGTERM to all that it has started. The result
// kills what is left of them.
func inOwnGroup(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // The group may be gone.
}
