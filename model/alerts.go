package model

import (
	"slices"
	"time"
)

// resolvedShows is how long an alert stays in Reports after it has resolved.
const resolvedShows = 15 * time.Minute

// alertTrack is the course of one alert. The zero value is inactive.
type alertTrack struct {
	Alert
	// held is how long the condition has been seen to hold, and gone how long not to, since goneAt.
	held, gone     time.Duration
	goneAt, peakAt time.Duration
	checkedAt      Opt[time.Duration]
	// resolvesFrom holds a resolution back after a restart of whylag, while conditions are measured afresh.
	resolvesFrom time.Duration
	// unwatched says that whylag was down for long, and has not seen the condition hold since.
	unwatched bool
}

// updateAlerts moves each alert on, and lists those that are not inactive, firing ones first.
func (w *watch) updateAlerts(f *facts) []Alert {
	kinds := alertKinds()
	if w.alerts == nil {
		w.alerts = make([]alertTrack, len(kinds))
	}
	var alerts []Alert
	for i, kind := range kinds {
		track, rule := &w.alerts[i], f.settings.Alerts[kind.name].over(kind.defaults())
		if rule.Off.Value {
			*track = alertTrack{}
			continue
		}
		before := track.State
		track.update(kind.check(f, rule), rule, f)
		if track.Name = kind.name; track.State != before && (track.State == AlertFiring || track.State == AlertResolved) {
			w.changes.add(f.now.elapsed, EventAlert, say("alert "+string(kind.name)+": "+string(track.State)))
		}
		if track.State != "" {
			alerts = append(alerts, track.Alert)
		}
	}
	order := []AlertState{AlertFiring, AlertPending, AlertResolved}
	slices.SortStableFunc(alerts, func(a, b Alert) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	return alerts
}

// update counts only time in which the condition could be judged: an outage neither fires nor resolves.
func (t *alertTrack) update(c condition, rule AlertRule, f *facts) {
	now := f.now.elapsed
	var step time.Duration
	if t.checkedAt.Known && !t.Unchecked {
		step = min(now-t.checkedAt.Value, 3*f.poll())
	}
	active := t.State == AlertPending || t.State == AlertFiring
	switch holds, known := c.holds.Get(); {
	case holds && !active:
		*t = alertTrack{Alert: Alert{State: AlertPending, Began: f.now.wall}}
	case holds:
		t.held, t.gone, t.unwatched = t.held+step, 0, false
	case t.State == AlertResolved && f.now.wall.Sub(t.Resolved.Value) > resolvedShows:
		*t = alertTrack{}
	case known && t.State == AlertPending:
		// A short break sets it back, so that a crash loop fires too.
		if t.held, t.gone = t.held-2*step, t.gone+step; t.held <= 0 || t.gone > rule.Clear.Value {
			*t = alertTrack{}
		}
	case known && t.State == AlertFiring:
		if t.gone == 0 {
			t.goneAt = now
		}
		t.gone += max(step, 1)
		if t.gone > rule.Clear.Value && now >= t.resolvesFrom {
			t.State, t.Resolved = AlertResolved, Some(f.now.wall)
			t.DrainTime = Opt[time.Duration]{max(t.goneAt-t.peakAt, 0), t.PeakLag.Known && !t.unwatched}
		}
	}
	t.checkedAt, t.Unchecked = Some(now), active && !c.holds.Known
	if !c.holds.Value {
		return
	}
	t.Evidence = c.evidence
	if lag, ok := f.lag.Records.Get(); ok && lag >= t.PeakLag.Value {
		t.PeakLag, t.peakAt = Some(lag), now
	}
	if f.judged || f.behind > 0 {
		t.PeakBehind = Some(max(t.PeakBehind.Value, f.behind))
	}
	if t.State == AlertPending && t.held >= rule.For.Value {
		t.State, t.Fired = AlertFiring, Some(f.now.wall)
	}
}
