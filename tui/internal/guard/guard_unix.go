//go:build unix

// Package guard restores the terminal if the program crashes.
//
// A panic in a library's goroutine, or a fatal error of the runtime, runs no deferred call. So a
// shell waits for the runtime's crash report, and then turns into a second copy of the program,
// which restores the terminal and prints the report where it can be read.
package guard

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"
)

const (
	// modeVariable makes a process the guard, and holds the mode to restore.
	modeVariable = "WHYLAG_GUARDED_MODE"
	// headVariable holds the report's first line, if the shell has read it.
	headVariable = "WHYLAG_GUARDED_HEAD"
	// waiter is the shell's script. A shell idles in a tenth of the memory that the program would.
	waiter = `trap '' INT TERM HUP QUIT TSTP TTOU; IFS= read -r head && export ` + headVariable + `="$head" && exec "$0"`
)

func init() {
	if mode := os.Getenv(modeVariable); mode != "" {
		keep(mode)
		os.Exit(0)
	}
}

// Start guards a terminal, in the mode that it has now, until release is called.
func Start(terminal *os.File) (release func(), err error) {
	state, err := term.GetState(terminal.Fd())
	if err != nil {
		return nil, err
	}
	mode, encodeErr := json.Marshal(state)
	program, findErr := os.Executable()
	if err := errors.Join(encodeErr, findErr); err != nil {
		return nil, err
	}
	crashes, reports, err := narrowPipe()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = crashes.Close(), reports.Close() }() // The runtime and the guard have copies.
	guard := exec.Command(program)                             // Without a shell the program does its own waiting.
	if shell, err := exec.LookPath("/bin/sh"); err == nil {
		guard = exec.Command(shell, "-c", waiter, program)
	}
	guard.Env = []string{modeVariable + "=" + string(mode), "TERM=dumb"}
	guard.Stdin = reports
	guard.Stdout = terminal
	guard.Stderr = os.Stderr
	if err := guard.Start(); err != nil {
		return nil, err
	}
	unmute := func() {}
	if debug.SetCrashOutput(crashes, debug.CrashOptions{}) == nil {
		unmute = muteStderr()
	}
	return func() {
		unmute()
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // This closes the pipe, which ends the guard.
		_ = guard.Wait()
	}, nil
}

// narrowPipe holds only a few writes. A crashing program thus waits for its guard, and the shell
// does not get the terminal back until it has been restored.
func narrowPipe() (in, out *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	_ = unix.SetsockoptInt(ends[0], unix.SOL_SOCKET, unix.SO_SNDBUF, 1) // Without it the guard only races the shell.
	return os.NewFile(uintptr(ends[0]), "crashes"), os.NewFile(uintptr(ends[1]), "reports"), nil
}

// muteStderr keeps the runtime's own copy of a report off the screen, where it would mix with the guard's.
func muteStderr() (unmute func()) {
	unmute = func() {}
	if !term.IsTerminal(os.Stderr.Fd()) {
		return unmute
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return unmute
	}
	defer func() { _ = nowhere.Close() }()
	saved, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return unmute
	}
	_ = unix.Dup2(int(nowhere.Fd()), unix.Stderr)
	return func() { _, _ = unix.Dup2(saved, unix.Stderr), unix.Close(saved) }
}

// keep is the guard's whole life. It has nobody to tell of a failure.
func keep(mode string) {
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGTTOU)
	head, woken := os.LookupEnv(headVariable)
	head += "\n"
	if !woken {
		var first [1]byte
		n, _ := os.Stdin.Read(first[:])
		head = string(first[:n])
	}
	var state term.State
	if head == "" || json.Unmarshal([]byte(mode), &state) != nil {
		return
	}
	_ = term.Restore(os.Stdout.Fd(), &state)
	_, _ = os.Stdout.WriteString(ansi.ResetStyle + ansi.ResetModeBracketedPaste + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor)
	report := io.Discard // A redirected standard error has the runtime's own copy.
	if term.IsTerminal(os.Stderr.Fd()) {
		report = os.Stderr
	}
	_, _ = io.WriteString(report, head)
	_, _ = bufio.NewReader(os.Stdin).WriteTo(report)
}
