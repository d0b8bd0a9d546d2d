//go:build unix

package runbook

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/report"
)

// script is run in a folder of its own.
func script(t *testing.T, timeout time.Duration, text string, passed ...string) (command *Command, dir string) {
	dir = t.TempDir()
	command, err := NewCommand([]string{"sh", "-c", `cd "$0" && ` + text, dir}, passed, timeout)
	require.NoError(t, err)
	return command, dir
}

func contents(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func start(config Config) (*Runbook, *strings.Builder) {
	logged := new(strings.Builder)
	config.RunOn, config.PostOn = []Kind{Firing, Resolved, Resize}, []Kind{Firing, Resolved, Resize, Failed}
	config.Repeat, config.Log = 5*time.Minute, log.New(logged, "", 0)
	return Start(config), logged
}

func observe(r *Runbook, reports ...*report.Report) { r.Observe(&report.Overview{Reports: reports}) }

func awaitRuns(t *testing.T, r *Runbook, result Result, count int) {
	require.Eventually(t, func() bool {
		_, runs := r.Tallies()
		return runs.Results[result] == count
	}, time.Minute, time.Millisecond)
}

func TestACommandGetsNamesAsTextAndNoSecret(t *testing.T) {
	for _, name := range []string{"WHYLAG_WEBHOOK", "KAFKA_PASSWORD", "AWS_SECRET_ACCESS_KEY"} {
		t.Setenv(name, "s3cret")
	}
	t.Setenv("NAMESPACE", "payments")
	command, dir := script(t, time.Minute, `env >env; printf %s "$WHYLAG_EVENT_GROUP" >group; cat >input`, "NAMESPACE")
	_, err := command.run(t.Context(), firingOn(hostile+"\xff"))
	require.NoError(t, err)

	assert.Equal(t, hostile+"\xff", contents(t, dir, "group"))
	var input Event
	require.NoError(t, json.Unmarshal([]byte(contents(t, dir, "input")), &input))
	assert.Equal(t, hostile+"\ufffd", input.Group.Value)
	assert.NoFileExists(t, filepath.Join(dir, "pwned"))
	env := contents(t, dir, "env")
	assert.Subset(t, strings.Split(env, "\n"), []string{"WHYLAG_EVENT=firing", "WHYLAG_EVENT_ALERT=behind", "WHYLAG_EVENT_PEAK_LAG_RECORDS=81000", "NAMESPACE=payments"})
	assert.NotRegexp(t, "s3cret|WHYLAG_EVENT_LAG_RECORDS|RECOMMENDED", env)

	_, err = command.run(t.Context(), firingOn("a\x00b"))
	require.NoError(t, err)
	assert.Empty(t, contents(t, dir, "group"))
}

func TestATimeoutEndsAllThatTheCommandStarted(t *testing.T) {
	t.Parallel()
	command, dir := script(t, 300*time.Millisecond, `(trap '' TERM; exec sleep 600 >lifeline 2>&1) & sleep 600`)
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "lifeline"), 0o600))
	childEnded := make(chan struct{})
	go func() {
		defer close(childEnded)
		_, _ = os.ReadFile(filepath.Join(dir, "lifeline"))
	}()
	_, err := command.run(t.Context(), firingOn("billing"))
	assert.EqualError(t, err, "was ended after 300ms")
	select {
	case <-childEnded:
	case <-time.After(time.Minute):
		t.Fatal("the child that ignores SIGTERM is still running")
	}
}

func TestAFailedCommandIsPostedWithoutWhatItPrinted(t *testing.T) {
	bodies := make(chan string, 2)
	webhook, _ := hook(t, func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		bodies <- string(body)
	})
	command, _ := script(t, time.Minute, `yes | head -c 100000; printf 'its own t0ken\033[2J'; exit 7`)
	r, logged := start(Config{Webhook: webhook, Command: command})
	observe(r, reportOn("billing", 0, 3, 6))
	assert.Contains(t, <-bodies, `"recommended_parallelism":6`)
	failure := <-bodies
	r.Close()
	assert.Contains(t, failure, `"message":"FAILED: the command ended with exit status 7. It was run for RESIZE billing`)
	assert.NotContains(t, failure, "t0ken")
	assert.Contains(t, logged.String(), `its own t0ken\x1b[2J`)
	assert.Less(t, logged.Len(), 3*keptOutput)
}

func TestAResizeThatWentOutOfDateInTheQueueIsNotRun(t *testing.T) {
	assert.Equal(t, "firing\nresize12\n", held(t, 1, reportOn("billing", 0, 6, 3), reportOn("billing", 1, 6, 12)))
}

// held keeps the command busy with a firing alert until all the Reports have been observed. One
// Resize is then due to run, and so many to be skipped.
func held(t *testing.T, skipped int, reports ...*report.Report) (ran string) {
	command, dir := script(t, time.Minute, `until [ -e go ]; do sleep 0.01; done; echo "$WHYLAG_EVENT$WHYLAG_EVENT_RECOMMENDED_PARALLELISM" >>ran`)
	r, _ := start(Config{Command: command})
	defer r.Close()
	for _, latest := range reports {
		latest.Alerts = []report.Alert{behind(report.AlertFiring, 0)}
		observe(r, latest)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
	require.Eventually(t, func() bool {
		_, runs := r.Tallies()
		return runs.Results[ResultOK]+runs.Results[ResultSkipped] == 2+skipped
	}, time.Minute, time.Millisecond)
	return contents(t, dir, "ran")
}

func TestRepeatsThatPiledUpInTheQueueAreRunOnce(t *testing.T) {
	assert.Equal(t, "firing\nresize6\n", held(t, 2, reportOn("billing", 0, 3, 6), reportOn("billing", 300, 3, 6), reportOn("billing", 600, 3, 6)))
}

func TestADryRunRunsNothing(t *testing.T) {
	command, dir := script(t, time.Minute, "touch ran")
	r, logged := start(Config{Command: command, DryRun: true})
	observe(r, reportOn(hostile, 0, 3, 6))
	awaitRuns(t, r, ResultSkipped, 1)
	r.Close()
	assert.NoFileExists(t, filepath.Join(dir, "ran"))
	assert.Contains(t, logged.String(), `"WHYLAG_EVENT_RECOMMENDED_PARALLELISM=6"`)
	assert.Equal(t, 2, strings.Count(logged.String(), "\n"))
	assert.NotContains(t, logged.String(), "\x1b")
}

func TestACommandThatHangsHoldsUpNothing(t *testing.T) {
	command, _ := script(t, time.Hour, "sleep 600")
	r, logged := start(Config{Command: command})
	for second := range queueLength + 10 {
		observe(r, reportOn("billing", second, 3, 4+second%2, behind(report.AlertFiring, 0)))
	}
	_, runs := r.Tallies()
	r.Close()
	assert.GreaterOrEqual(t, runs.Results[ResultDropped], 10)
	assert.Contains(t, logged.String(), "events are waiting for it")
}
