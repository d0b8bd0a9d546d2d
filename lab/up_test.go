package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/labtest"
)

var readyLine = regexp.MustCompile(`^ready -b (127\.0\.0\.1:\d+) -g orders-enricher --flink http://(127\.0\.0\.1:\d+)\n$`)

func TestKillingTheLabLeavesNothing(t *testing.T) {
	labtest.Require(t)
	binary := filepath.Join(t.TempDir(), "lab")
	out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput()
	require.NoError(t, err, "%s", out)
	killWhenReady(t, exec.CommandContext(t.Context(), binary, "up"))
}

func TestKillingGoRunLeavesNothing(t *testing.T) {
	labtest.Long(t)
	killWhenReady(t, exec.CommandContext(t.Context(), "go", "run", ".", "up", "--fault", "slow_sink", "--flink", "1.20"))
}

func killWhenReady(t *testing.T, lab *exec.Cmd) {
	temp := t.TempDir()
	lab.Env = append(os.Environ(), "TMPDIR="+temp)
	lab.Stderr = t.Output()
	stdout, err := lab.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, lab.Start())

	line, readErr := bufio.NewReader(stdout).ReadString('\n')
	addresses := readyLine.FindStringSubmatch(line)
	listened := addresses != nil && listens(addresses[1]) && listens(addresses[2])
	_ = lab.Process.Kill() // The lab may have failed by itself, which the next lines report.
	require.Error(t, lab.Wait())
	require.NoError(t, readErr)
	require.True(t, listened, "the first line was %q", line)

	labtest.Until(t, "the servers and their files to go", func(context.Context) error {
		left, err := filepath.Glob(filepath.Join(temp, "whylag-lab-*"))
		if len(left) > 0 || listens(addresses[1]) || listens(addresses[2]) {
			return fmt.Errorf("a port is open or files are left: %v", left)
		}
		return err
	})
}

func listens(address string) bool {
	connection, err := net.Dial("tcp", address)
	return err == nil && connection.Close() == nil
}
