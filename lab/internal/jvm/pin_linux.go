package jvm

import (
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

// OneCoreLauncher returns a Command.Launcher that pins the JVM to one core, or nil if it cannot.
func OneCoreLauncher() []string {
	var allowed unix.CPUSet
	if _, err := exec.LookPath("taskset"); err != nil || unix.SchedGetaffinity(0, &allowed) != nil {
		return nil
	}
	// The last core is taken because the first tends to serve interrupts.
	last := 0
	for core, seen := 0, 0; seen < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			last, seen = core, seen+1
		}
	}
	return []string{"taskset", "-c", strconv.Itoa(last)}
}
