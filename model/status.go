package model

import "slices"

// status is the one status of a subject, wherever it is shown. It takes the cause on show.
func (f *facts) status(cause Cause, alerts []Alert) Status {
	fault := cause != CauseHealthy && cause != CauseUnknown
	firing := slices.ContainsFunc(alerts, func(a Alert) bool { return a.State == AlertFiring })
	switch {
	case f.critical():
		return StatusCritical
	case fault:
		return StatusWarn
	case f.blind():
		return StatusUnknown
	case firing || f.lag.Lost.Value > 0 || f.nothingMoves():
		return StatusWarn
	case cause == CauseUnknown || !f.judged || f.unreadSource != nil:
		return StatusUnknown
	case f.latencyUnmeasured() || f.lag.UnknownPartitions > 0:
		return StatusWarn
	default:
		return StatusOK
	}
}

// critical needs no diagnosis.
func (f *facts) critical() bool {
	if f.overSLO() || f.losing {
		return true
	}
	return f.job != nil && (f.job.Checkpoints.Overdue || (f.settings.LatencySLO > 0 && f.job.LatencyP95.Value > f.settings.LatencySLO))
}

// blind says that no current figure of lag can be had.
func (f *facts) blind() bool { return len(f.live) == 0 && !f.lag.Records.Known && !f.pendingFrozen }

// latencyUnmeasured says that a latency SLO was given, and cannot be checked although records flow.
func (f *facts) latencyUnmeasured() bool {
	return f.settings.LatencySLO > 0 && f.rates.Input.Value > 0 && !f.awaited && (f.job == nil || !f.job.LatencyP95.Known)
}
