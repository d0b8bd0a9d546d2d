package sample

import (
	"cmp"
	"time"

	"github.com/whylag/whylag/model/opt"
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
	Off opt.Opt[bool] `json:"off,omitzero"`
	// For is how long its condition must hold before it fires, and Clear how long the condition must
	// be gone before it resolves.
	For   opt.Opt[time.Duration] `json:"for,omitzero"`
	Clear opt.Opt[time.Duration] `json:"clear,omitzero"`
	// Share is the threshold, from 0 to 1, of AlertSlow and AlertSkew.
	Share opt.Opt[float64] `json:"share,omitzero"`
	// Margin is the time until loss at which AlertExpiry begins.
	Margin opt.Opt[time.Duration] `json:"margin,omitzero"`
}

// Over fills in what r leaves unknown.
func (r AlertRule) Over(base AlertRule) AlertRule {
	return AlertRule{cmp.Or(r.Off, base.Off), cmp.Or(r.For, base.For), cmp.Or(r.Clear, base.Clear),
		cmp.Or(r.Share, base.Share), cmp.Or(r.Margin, base.Margin)}
}
