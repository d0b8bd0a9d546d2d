//go:build !linux

package jvm

// OneCoreLauncher returns nil: this system cannot pin a process to a core.
func OneCoreLauncher() []string { return nil }
