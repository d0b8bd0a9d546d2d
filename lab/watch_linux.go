package main

import "syscall"

// endWithLab has the kernel stop whylag if the lab is killed.
func endWithLab() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
