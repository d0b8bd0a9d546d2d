package e2eserve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/jvm"
	"github.com/whylag/whylag/lab/internal/labtest"
)

const examples = "../../docs/examples"

func needPrometheus(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs Prometheus or promtool, which -short leaves out")
	}
	need(t, "prometheus", "prometheus", "promtool")
}

// need skips a test whose programs are missing, except in CI.
func need(t *testing.T, debianPackage string, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("%s is not on the PATH: it is in Debian's package %s", program, debianPackage)
		}
	}
}

// startBuild builds whylag and lagload while servers start. finish gives their folder.
func startBuild(t *testing.T) (finish func() string) {
	var output strings.Builder
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "../../cmd/whylag", "../../cmd/lagload")
	build.Stderr = &output
	require.NoError(t, build.Start())
	return func() string {
		require.NoError(t, build.Wait(), "%s", &output)
		return dir
	}
}

// background runs a program until stop or the end of the test. stop gives its exit code and output.
func background(t *testing.T, env []string, program string, args ...string) (stop func() (int, string)) {
	var output strings.Builder
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"))
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	require.NoError(t, cmd.Start())
	stop = func() (int, string) {
		cancel()
		_ = cmd.Wait() // The exit code says more.
		return cmd.ProcessState.ExitCode(), output.String()
	}
	t.Cleanup(func() {
		if _, said := stop(); t.Failed() {
			t.Logf("%s said:\n%s", program, said)
		}
	})
	return stop
}

func freeAddress(t *testing.T) string {
	ports, err := jvm.FreePorts(1)
	require.NoError(t, err)
	return jvm.Loopback(ports[0])
}

func get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, errors.Join(err, response.Body.Close())
}

// prometheus is the address of one that scrapes a target, and has the example rules.
type prometheus string

func startPrometheus(t *testing.T, target string) prometheus {
	dir, address := t.TempDir(), freeAddress(t)
	rules, err := filepath.Abs(filepath.Join(examples, "prometheus-rules.yaml"))
	require.NoError(t, err)
	config := fmt.Sprintf("global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: [%q]\n"+
		"scrape_configs: [{job_name: whylag, static_configs: [{targets: [%q]}]}]\n", rules, target)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	background(t, nil, "prometheus", "--config.file", filepath.Join(dir, "config.yaml"), "--storage.tsdb.path", dir, "--web.listen-address", address)
	return prometheus(address)
}

// await waits until a query finds some series, and gives the group of each.
func (p prometheus) await(t *testing.T, query string) (groups []string) {
	t.Helper()
	labtest.Until(t, query, func(ctx context.Context) error {
		body, err := get(ctx, "http://"+string(p)+"/api/v1/query?query="+url.QueryEscape(query))
		if err != nil {
			return err
		}
		var reply struct {
			Data struct {
				Result []struct{ Metric struct{ Group string } }
			}
		}
		err = json.Unmarshal(body, &reply)
		for _, series := range reply.Data.Result {
			groups = append(groups, series.Metric.Group)
		}
		if len(groups) == 0 {
			return errors.Join(errors.New("no series"), err)
		}
		return nil
	})
	return groups
}
