package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/wait"
)

// The exit codes that scripts rely on.
const (
	exitOK = iota
	exitWarn
	exitCritical
	exitUnknown
)

// binary is the path of whylag, which TestMain builds.
var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "whylag-e2e-")
	if err != nil {
		return err
	}
	if binary = filepath.Join(dir, "whylag"); !testing.Short() {
		out, err := exec.Command("go", "build", "-o", binary, "github.com/whylag/whylag/cmd/whylag").CombinedOutput()
		if err != nil {
			return errors.Join(fmt.Errorf("building whylag: %w\n%s", err, out), os.RemoveAll(dir))
		}
	}
	m.Run()
	return os.RemoveAll(dir)
}

// command gives a program the same locale and terminal type on every machine.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "TERM=xterm-256color", "TZ=UTC", "CI=", "NO_COLOR=", "STATE_DIRECTORY="+filepath.Dir(binary))
	return cmd
}

// outcome is what a finished run of whylag left behind.
type outcome struct {
	stdout, stderr string
	exit           int
	began          time.Time
	took           time.Duration
}

func run(t *testing.T, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), wait.Limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := command(ctx, binary, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	err := cmd.Run()
	require.NoError(t, ctx.Err(), "whylag %v did not end", args)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), began, time.Since(began)}
}

// newRecordingPath names a file that does not exist yet, among the test's artifacts.
func newRecordingPath(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp(t.ArtifactDir(), "")
	require.NoError(t, err)
	return filepath.Join(dir, "run.whylag")
}

// sideBySide runs subtests all at once, whatever -parallel says: they spend their time waiting.
func sideBySide[Shared any](t *testing.T, shared Shared, subtests map[string]func(*testing.T, Shared)) {
	var running sync.WaitGroup
	for name, subtest := range subtests {
		running.Go(func() { t.Run(name, func(t *testing.T) { subtest(t, shared) }) })
	}
	running.Wait()
}
