//go:build !linux

package drill

import "syscall"

// endWithLab asks for nothing: only Linux can signal a child when its parent is killed.
func endWithLab() *syscall.SysProcAttr { return nil }
