// Package child keeps the programs that whylag starts away from its screen.
package child

import "os"

// HasTerminal says whether a child that is not detached could ask the user something.
func HasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil
}
