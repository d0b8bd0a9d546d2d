// Package noquery keeps bubbletea from querying the terminal before main runs.
//
// bubbletea's init asks for the background colour, and waits five seconds on a terminal that does
// not answer. It does not ask when TERM is dumb. Go initialises ready packages in the order of
// their import paths, so a package that needs only os runs before os/signal, which bubbletea
// needs. For that reason this package must import nothing else.
package noquery

import "os"

var term, hadTerm = os.LookupEnv("TERM")

func init() {
	_ = os.Setenv("TERM", "dumb") // It fails only for a malformed name.
}

// Restore puts TERM back. Call it from the init of a package that imports bubbletea.
func Restore() {
	if hadTerm {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
