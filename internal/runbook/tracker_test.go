package runbook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

func at(second int) time.Time { return time.Unix(1_800_000_000+int64(second), 0).UTC() }

func reportOn(group string, second, current, recommended int, alerts ...report.Alert) *report.Report {
	known := func(n int) opt.Opt[int] { return opt.Opt[int]{Value: n, Known: n >= 0} }
	return &report.Report{
		Time: at(second), Subject: sample.Subject{Group: group}, Group: group, Alerts: alerts,
		Verdict: report.Verdict{Cause: report.CauseSourceSpike, Scaling: report.ScalingLikely, Summary: words("Input is up."), Advice: words("Add readers.")},
		Sizing:  report.Sizing{Current: known(current), Recommended: known(recommended), Resize: recommended > 0 && recommended != current, Reason: words("It is behind.")},
	}
}

func behind(state report.AlertState, began int) report.Alert {
	alert := report.Alert{Name: sample.AlertBehind, State: state, Began: at(began), Evidence: words("90s behind"), PeakLag: opt.Some[int64](81_000)}
	if state == report.AlertResolved {
		alert.Resolved, alert.DrainTime = opt.Some(at(began+600)), opt.Some(4*time.Minute)
	}
	return alert
}

func eventsOf(reports ...*report.Report) (events []Event) {
	t := tracker{repeatAfter: 5 * time.Minute}
	for _, r := range reports {
		events = append(events, t.observe(r.Time, []*report.Report{r}, nil)...)
	}
	return events
}

func kinds(events []Event) (kinds []Kind) {
	for _, e := range events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

func TestAnAlertIsToldOnceAndSummedUpWithTheCauseThatItHad(t *testing.T) {
	well := reportOn("billing", 600, 8, 8, behind(report.AlertResolved, 0))
	well.Verdict.Cause = report.CauseHealthy
	events := eventsOf(
		reportOn("billing", 0, 4, 4, behind(report.AlertPending, 0)),
		reportOn("billing", 120, 4, 4, behind(report.AlertFiring, 0)), reportOn("billing", 121, 4, 4, behind(report.AlertFiring, 0)),
		well, well)
	require.Equal(t, []Kind{Firing, Resolved}, kinds(events))
	assert.Equal(t, "FIRING behind on billing: 90s behind. Cause: source_spike. Input is up. Scaling: likely. Add readers.", events[0].Message)
	assert.Equal(t, "RESOLVED behind on billing after 10m: peak lag 81.0k records, drain time 4m. The cause was source_spike. Parallelism went from 4 to 8.", events[1].Message)
	assert.Equal(t, opt.Some(240.0), events[1].Alert.DrainTime)
	assert.False(t, events[0].Recommended.Known || events[1].Recommended.Known)
}

func TestASummaryKeepsTheFindingsBesideTheCause(t *testing.T) {
	firing := reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0))
	firing.Verdict.Also = []report.Cause{report.CauseSlowSink, report.CauseCreeping}
	events := eventsOf(firing, reportOn("billing", 600, 4, 4, behind(report.AlertResolved, 0)))
	require.Len(t, events, 2)
	for _, e := range events {
		assert.Contains(t, e.Message, " source_spike, with slow_sink and creeping.")
		assert.Equal(t, firing.Verdict.Also, e.Alert.Also)
	}
}

func TestAnAlertThatNeverFiredIsNotTold(t *testing.T) {
	assert.Empty(t, eventsOf(reportOn("billing", 0, 4, 4, behind(report.AlertPending, 0)), reportOn("billing", 1, 4, 4)))
}

func TestAnAlertThatVanishesIsWithdrawnAndNeverResolved(t *testing.T) {
	firing := reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0))
	assert.Equal(t, []Kind{Firing, Withdrawn, Firing}, kinds(eventsOf(firing, reportOn("billing", 9, 4, 4, behind(report.AlertFiring, 5)))))

	events := eventsOf(firing, reportOn("another", 1, 4, 4))
	require.Equal(t, []Kind{Firing, Withdrawn}, kinds(events))
	assert.Equal(t, opt.Some("billing"), events[1].Group)
	assert.Equal(t, "unknown", events[1].Status)
}

func TestWhichSizesAreAskedFor(t *testing.T) {
	const unknown = -1
	for name, c := range map[string]struct {
		// Each step is the second, the present size and the recommended one.
		steps   [][3]int
		want    []int
		repeats int
	}{
		"up, applied, down":                {steps: [][3]int{{0, 3, 3}, {1, 3, 6}, {2, 3, 6}, {9, 6, 6}, {400, 6, 3}, {410, 3, 3}}, want: []int{6, 3}},
		"a change under way is not undone": {steps: [][3]int{{0, 3, 6}, {1, 3, 3}, {2, unknown, unknown}, {3, 3, 6}, {4, 6, 6}}, want: []int{6}},
		"members join one by one":          {steps: [][3]int{{0, 4, 8}, {5, 5, 8}, {9, 7, 8}, {12, 8, 8}}, want: []int{8}},
		"an outage asks for nothing":       {steps: [][3]int{{0, 4, 4}, {1, unknown, unknown}, {2, 4, unknown}, {3, 4, 4}}},
		"not carried out":                  {steps: [][3]int{{0, 3, 6}, {299, 3, 6}, {300, 3, 6}, {301, 3, 6}}, want: []int{6, 6}, repeats: 1},
		"the same rise in two incidents":   {steps: [][3]int{{0, 2, 4}, {30, 4, 4}, {60, 2, 4}}, want: []int{4, 4}},
	} {
		var reports []*report.Report
		for _, step := range c.steps {
			reports = append(reports, reportOn("billing", step[0], step[1], step[2]))
		}
		var asked []int
		var repeats int
		for _, e := range eventsOf(reports...) {
			if asked = append(asked, e.Recommended.Value); e.repeat {
				repeats++
			}
		}
		assert.Equal(t, c.want, asked, name)
		assert.Equal(t, c.repeats, repeats, name)
	}
}

// resizing gives the Events of a recommendation of 6 in place of 3.
func (t *tracker) resizing(second int, jobID string) []Event {
	r := reportOn("billing", second, 3, 6)
	r.Job = &report.Job{ID: jobID}
	return t.observe(r.Time, []*report.Report{r}, nil)
}

func TestTheCooldownOfAResizeCountsFromItsTurn(t *testing.T) {
	track := tracker{repeatAfter: 5 * time.Minute}
	waited := track.resizing(0, "a")
	track.resizing(299, "a")
	require.True(t, track.claim(waited[0]))
	assert.Empty(t, track.resizing(300, "a"))
	again := track.resizing(599, "a")
	require.Len(t, again, 1)
	assert.True(t, track.claim(again[0]))
}

func TestAResizeIsNotRunOnAJobThatHasBeenReplaced(t *testing.T) {
	track := tracker{repeatAfter: 5 * time.Minute}
	waited := track.resizing(0, "old")
	track.resizing(60, "new")
	require.False(t, track.claim(waited[0]))
	fresh := track.resizing(61, "new")
	require.Len(t, fresh, 1)
	assert.Equal(t, opt.Some("new"), fresh[0].JobID)
	assert.True(t, track.claim(fresh[0]))

	track = tracker{repeatAfter: 5 * time.Minute}
	waited = append(track.resizing(0, "old"), track.resizing(300, "new")...)
	require.False(t, track.claim(waited[0]))
	require.True(t, track.claim(waited[1]))
	assert.Empty(t, track.resizing(301, "new"), "its repeat has just been run")
}

func TestAnAlertThatPassesFromAJobToItsGroupIsNotToldAgain(t *testing.T) {
	ofJob := reportOn("billing", 0, 4, 4, behind(report.AlertFiring, 0))
	ofJob.Subject = sample.Subject{Job: "invoices"}

	events := eventsOf(ofJob,
		reportOn("billing", 1, 4, 4, behind(report.AlertFiring, 0)), reportOn("billing", 600, 4, 4, behind(report.AlertResolved, 0)))
	assert.Equal(t, []Kind{Firing, Resolved}, kinds(events))

	events = eventsOf(ofJob, reportOn("billing", 1, 4, 4, behind(report.AlertFiring, 1)))
	assert.Equal(t, []Kind{Firing, Firing, Withdrawn}, kinds(events), "one that began at another time is another alert")
}
