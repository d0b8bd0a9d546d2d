package model

import (
	"cmp"
	"time"
)

// AlertName is the id of an alert.
type AlertName string

// The alerts.
const (
	AlertBehind      AlertName = "behind"      // Behind by more than the SLO.
	AlertLatency     AlertName = "latency"     // p95 latency is over the latency SLO.
	AlertSlow        AlertName = "slow"        // Processing is under a share of input.
	AlertSkew        AlertName = "skew"        // One partition has over a share of the lag.
	AlertWatermark   AlertName = "watermark"   // Watermark delay is over the allowed lateness.
	AlertOffCourse   AlertName = "off_course"  // The drain target will be missed.
	AlertExpiry      AlertName = "expiry"      // Retention is about to delete unread records, or does.
	AlertCheckpoints AlertName = "checkpoints" // Checkpoints do not complete.
	AlertInputGone   AlertName = "input_gone"  // Input is under a fifth of normal.
	AlertNoConsumer  AlertName = "no_consumer" // Input goes on, and nobody reads it.
	AlertNoSignal    AlertName = "no_signal"   // Lag cannot be judged.
)

// AlertRules change the defaults of some alerts.
type AlertRules map[AlertName]AlertRule

// AlertRule is the user's choices for one alert. What is unknown keeps its default.
type AlertRule struct {
	Off Opt[bool] `json:"off,omitzero"`
	// For is how long its condition must hold before it fires, and Clear how long the condition must
	// be gone before it resolves.
	For   Opt[time.Duration] `json:"for,omitzero"`
	Clear Opt[time.Duration] `json:"clear,omitzero"`
	// Share is the threshold, from 0 to 1, of AlertSlow and AlertSkew.
	Share Opt[float64] `json:"share,omitzero"`
	// Margin is the time until loss at which AlertExpiry begins.
	Margin Opt[time.Duration] `json:"margin,omitzero"`
}

func (r AlertRule) over(base AlertRule) AlertRule {
	return AlertRule{cmp.Or(r.Off, base.Off), cmp.Or(r.For, base.For), cmp.Or(r.Clear, base.Clear), cmp.Or(r.Share, base.Share), cmp.Or(r.Margin, base.Margin)}
}

// DefaultAlertRules has every alert, with each choice that applies to it.
func DefaultAlertRules() AlertRules {
	rules := AlertRules{}
	for _, kind := range alertKinds() {
		rules[kind.name] = kind.defaults()
	}
	return rules
}

// Alert is an alert that is pending or firing, or that resolved in the last 15 minutes.
type Alert struct {
	Name  AlertName
	State AlertState
	// Evidence is the figures with which its condition last held.
	Evidence Text
	// Began is when its condition began to hold. With Name it identifies one course of the alert.
	Began           time.Time
	Fired, Resolved Opt[time.Time]
	// Unchecked says that its condition cannot be judged now, so it stays as it was.
	Unchecked bool

	// PeakLag and PeakBehind are the worst since it began.
	PeakLag    Opt[int64]
	PeakBehind Opt[time.Duration]
	// DrainTime is from PeakLag to when its condition ended. It is set once it has resolved.
	DrainTime Opt[time.Duration]
}

// AlertState is where an Alert is in its course.
type AlertState string

// The states of an alert.
const (
	AlertPending  AlertState = "pending"
	AlertFiring   AlertState = "firing"
	AlertResolved AlertState = "resolved"
)
