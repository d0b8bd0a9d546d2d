//go:build unix

package tui

import "golang.org/x/sys/unix"

// hasJobControl is false in the session's own process group, as under ssh -t or kubectl exec. No
// shell would ever resume the program from there.
func hasJobControl() bool {
	session, err := unix.Getsid(0)
	group, groupErr := unix.Getpgid(0)
	return err == nil && groupErr == nil && session != group
}
