//go:build unix

package runbook

import (
	"errors"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// disk keeps every State that was written: each is what a kill at some moment would leave.
type disk struct {
	mu      sync.Mutex
	written [][]byte
	err     error
}

func (d *disk) Write(content []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err == nil {
		d.written = append(d.written, content)
	}
	return d.err
}

func (d *disk) latest(t *testing.T) State {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !assert.NotEmpty(t, d.written) {
		return State{}
	}
	state, err := ParseState(d.written[len(d.written)-1])
	assert.NoError(t, err)
	return state
}

func awaitPosts(t *testing.T, r *Runbook, count int) {
	require.Eventually(t, func() bool {
		posts, _ := r.Tallies()
		return posts.Results[ResultOK] == count
	}, time.Minute, time.Millisecond)
}

// inbox is a webhook that notes each body, and then calls back before it answers.
func inbox(t *testing.T, arrived func()) (*Webhook, chan string) {
	bodies := make(chan string, 10)
	webhook, _ := hook(t, func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		arrived()
		bodies <- string(body)
	})
	return webhook, bodies
}

func TestAnAlertIsPostedOnceAcrossRestarts(t *testing.T) {
	webhook, bodies := inbox(t, func() {})
	store, state := &disk{}, State{}
	well := reportOn("billing", 600, 8, 8, behind(report.AlertResolved, 0))
	well.Verdict.Cause = report.CauseHealthy
	firing := reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0))
	for _, report := range []*report.Report{firing, firing, well, well} {
		r, _ := start(Config{Webhook: webhook, Store: store, State: state})
		observe(r, report)
		r.Close()
		state = store.latest(t)
	}
	require.Len(t, bodies, 2)
	assert.Contains(t, <-bodies, "FIRING behind")
	assert.Contains(t, <-bodies, "The cause was source_spike. Parallelism went from 4 to 8.")
}

func TestAPostThatAKillCutShortIsSentAgainUnchanged(t *testing.T) {
	store := &disk{}
	atKill := make(chan State, 2)
	webhook, bodies := inbox(t, func() { atKill <- store.latest(t) })
	firing := reportOn(hostile, 0, 4, 4, behind(report.AlertFiring, 0))
	r, _ := start(Config{Webhook: webhook, Store: store})
	observe(r, firing)
	awaitPosts(t, r, 1)
	assert.Empty(t, store.latest(t).Posts)
	r.Close()

	r, _ = start(Config{Webhook: webhook, Store: store, State: <-atKill})
	observe(r, firing)
	r.Close()
	require.Len(t, bodies, 2)
	assert.Equal(t, <-bodies, <-bodies)
}

func TestPostsOutlastAnOutageOfTheWebhookAndARestart(t *testing.T) {
	down, _ := hook(t, func(reply http.ResponseWriter, _ *http.Request) { reply.WriteHeader(http.StatusServiceUnavailable) })
	store := &disk{}
	r, logged := start(Config{Webhook: down, Store: store})
	observe(r, reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0)))
	observe(r, reportOn("billing", 600, 4, 4, behind(report.AlertResolved, 0)))
	require.Eventually(t, func() bool {
		posts, _ := r.Tallies()
		return posts.Results[ResultFailed] >= 3
	}, time.Minute, time.Millisecond)
	r.Close()
	assert.Contains(t, logged.String(), "the webhook is down (it answered 503")

	// A post that Close cut short may reach its server late, so that one stays down.
	up, bodies := inbox(t, func() {})
	r, _ = start(Config{Webhook: up, Store: store, State: store.latest(t)})
	awaitPosts(t, r, 2)
	r.Close()
	assert.Contains(t, <-bodies, "FIRING behind")
	assert.Contains(t, <-bodies, "RESOLVED behind")
}

func TestAnEventThatTheWebhookRefusesHoldsUpNoOther(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
		webhook, _ := hook(t, func(reply http.ResponseWriter, request *http.Request) {
			if body, _ := io.ReadAll(request.Body); strings.Contains(string(body), "FIRING") {
				reply.WriteHeader(status)
			}
		})
		r, logged := start(Config{Webhook: webhook})
		observe(r, reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0)))
		observe(r, reportOn("billing", 600, 4, 4, behind(report.AlertResolved, 0)))
		awaitPosts(t, r, 1)
		r.Close()
		assert.Contains(t, logged.String(), "the webhook did not take a firing event")
	}
}

func TestAResizeIsRunOnceWhereverTheKillFalls(t *testing.T) {
	store := &disk{}
	command, _ := script(t, time.Minute, "true")
	r, _ := start(Config{Command: command, Store: store})
	observe(r, reportOn("billing", 0, 3, 6))
	awaitRuns(t, r, ResultOK, 1)
	r.Close()

	var runs []int
	for _, content := range store.written {
		state, err := ParseState(content)
		require.NoError(t, err)
		track := tracker{repeatAfter: 5 * time.Minute}
		track.restore(state.Subjects)
		var events []Event
		for _, latest := range []*report.Report{reportOn("billing", 2, -1, -1), reportOn("billing", 3, 3, -1), reportOn("billing", 22, 3, 6)} {
			events = append(events, track.observe(latest.Time, []*report.Report{latest}, nil)...)
		}
		assert.False(t, slices.ContainsFunc(events, func(e Event) bool { return !e.repeat }), "it is never posted again")
		runs = append(runs, len(events))
	}
	assert.Equal(t, []int{1, 0, 0}, runs, "killed before the command started, after that, and after the stop")
}

func TestACommandThatWasWaitingIsRunAfterARestartUnlessItIsOld(t *testing.T) {
	command, dir := script(t, time.Minute, `echo "$WHYLAG_EVENT_GROUP" >>ran`)
	old, recent := firingOn("old"), firingOn("recent")
	old.Time, recent.Time = time.Now().Add(-time.Hour), time.Now()
	r, logged := start(Config{Command: command, State: State{Runs: saveEvents([]Event{old, recent})}})
	awaitRuns(t, r, ResultOK, 1)
	r.Close()
	assert.Equal(t, "recent\n", contents(t, dir, "ran"))
	assert.Contains(t, logged.String(), "out of date: FIRING behind on old")
}

func TestASubjectIsWithdrawnAfterARestartOnlyOnceTheModelHasForgottenIt(t *testing.T) {
	var before, after tracker
	firing := reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0))
	before.observe(firing.Time, []*report.Report{firing}, nil)
	after.restore(before.save())
	assert.Empty(t, after.observe(at(1), nil, map[sample.Subject]sample.SizeMemory{firing.Subject: {}}))
	events := after.observe(at(200), nil, nil)
	require.Equal(t, []Kind{Withdrawn}, kinds(events))
	assert.Equal(t, opt.Some("billing"), events[0].Group)
}

func TestADecisionIsSavedAtOnceAndFiguresNowAndThen(t *testing.T) {
	store := &disk{}
	r, _ := start(Config{Store: store})
	defer r.Close()
	tick := func(second, meant int) int {
		r.Observe(&report.Overview{Memory: &sample.Memory{Time: at(second), Subjects: []sample.SubjectMemory{{Size: sample.SizeMemory{Meant: meant}}}}})
		return len(store.written)
	}
	assert.Equal(t, []int{1, 1, 2, 2, 3}, []int{tick(0, 4), tick(1, 4), tick(2, 8), tick(3, 8), tick(7, 8)})
}

func TestAFullDiskIsLoggedOnceAndStopsNothing(t *testing.T) {
	webhook, bodies := inbox(t, func() {})
	r, logged := start(Config{Webhook: webhook, Store: &disk{err: errors.New("no space left on device")}})
	observe(r, reportOn("billing", 0, 3, 6, behind(report.AlertFiring, 0)))
	r.Close()
	assert.Len(t, bodies, 2)
	assert.Equal(t, 1, strings.Count(logged.String(), "no space left on device"))
}

// A State that parses must be safe to start from, whatever is in it.
func FuzzParseState(f *testing.F) {
	f.Add([]byte(`{"format":"whylag-state","version":1,"memory":{"time":"2027-01-15T08:00:00Z","subjects":[{"subject":{"group":"g"},` +
		`"alerts":[{"name":"behind","began":"2027-01-15T07:00:00Z","fired":"2027-01-15T07:02:00Z"}],"size":{"meant":3,"asked":6,"standing":true}}]},` +
		`"subjects":[{"subject":{"group":"g"},"alerts":[{"name":"skew","announced":true}]}],"posts":[{"id":"a","text":[{"name":"g"}]}]}`))
	f.Add([]byte(`{"format":"whylag-state","version":2}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		state, err := ParseState(content)
		if err != nil {
			require.Zero(t, state)
			return
		}
		m, store := model.New(), &disk{}
		m.Apply(sample.Sample{Wall: at(1), Tick: true, Memory: &state.Memory, Focus: &sample.Focus{Watched: []sample.Subject{{Group: "g"}}}})
		require.False(t, m.Overview().Reports[0].Sizing.Resize)
		r := Start(Config{Store: store, State: state, Log: log.New(io.Discard, "", 0)})
		r.Observe(m.Overview())
		r.Close()
	})
}

func TestAStateFileWithNoIncidentsOrOperatorsGoesOn(t *testing.T) {
	state, err := ParseState([]byte(`{"format":"whylag-state","version":1,
		"memory":{"subjects":[{"subject":{"group":"billing"},"alerts":[{"name":"behind","began":"2027-01-15T08:00:00Z","peak_at":"2027-01-15T08:01:00Z"}]}]},
		"subjects":[{"subject":{"group":"billing"},"group":"billing","asked_for":12,"asked_at":"2027-01-15T08:00:00Z",
			"alerts":[{"name":"behind","began":"2027-01-15T08:00:00Z","announced":true}]}]}`))
	require.NoError(t, err)
	assert.Len(t, state.Memory.Subjects[0].Alerts, 1)
	track := tracker{repeatAfter: 5 * time.Minute}
	track.restore(state.Subjects)
	r := jobSized(10, []int{8, 2}, 12, 4)
	r.Alerts = firingBehind()
	assert.Empty(t, track.observe(r.Time, []*report.Report{r}, nil), "both the alert and the resize have been told")
}
