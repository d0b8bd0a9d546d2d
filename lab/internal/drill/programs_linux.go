package drill

import "syscall"

// endWithLab has the kernel stop a program if the lab is killed.
func endWithLab() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
