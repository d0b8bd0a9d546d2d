// Package postmortem follows the Reports on one subject, and writes the incident up as Markdown.
package postmortem

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
)

// longestTick is the most time that one Report speaks for. Beyond it the recording has a gap.
const longestTick = 5 * time.Minute

// shortestRespite is the least time within the SLO that parts two breaches. Time behind moves in
// steps, so it can cross the SLO several times on its way.
const shortestRespite = 30 * time.Second

// Incident is what a run of Reports has shown. The zero Incident has seen none.
type Incident struct {
	first, last *report.Report
	points      []point
	events      []report.Event
	// seen has the times of the events that are kept, by their words.
	seen map[string][]time.Time

	// peak has the highest lag, and drained is the first Report after it that had caught up.
	peak, drained *report.Report
	worstBehind   opt.Opt[time.Duration]
	lost          int64
	overSLO       time.Duration
	blind         time.Duration
	faults        []fault
	alerts        []report.Alert

	// breaches are the stretches over the SLO. With beganOver, the first was under way at the start.
	breaches  []breach
	beganOver bool
	// firstParallelism is the earliest that was known.
	firstParallelism opt.Opt[int]
}

// breach is a stretch over the SLO. It has no end while it lasts.
type breach struct {
	began time.Time
	ended opt.Opt[time.Time]
}

type point struct {
	time                   time.Time
	lag, input, processing opt.Opt[float64]
}

// fault is a cause that was shown, with the Report in which lag grew fastest.
type fault struct {
	shown time.Duration
	worst *report.Report
}

// Last is the latest Report, or nil.
func (n *Incident) Last() *report.Report { return n.last }

// Add takes the next Report. It passes over nil.
func (n *Incident) Add(r *report.Report) {
	if r == nil {
		return
	}
	var step time.Duration
	if n.last == nil {
		n.first = r
		n.seen = map[string][]time.Time{}
	} else {
		step = r.Time.Sub(n.last.Time)
	}
	if step < 0 || step > longestTick {
		n.blind += max(step, 0)
		step = 0
	}
	n.last = r
	if !n.firstParallelism.Known {
		n.firstParallelism = r.Sizing.Current
	}
	n.addFigures(r, step)
	n.addFault(r, step)
	n.addEvents(r)
}

func (n *Incident) addFigures(r *report.Report, step time.Duration) {
	// A total that leaves partitions out would look like a drain.
	lag := opt.Opt[float64]{Value: float64(r.Lag.Records.Value), Known: r.Lag.Records.Known}
	partial := r.Lag.UnknownPartitions > 0 && r.Sources.Kafka.State != report.SourceOK && r.Sources.Kafka.State != report.SourceOff
	lag.Known = lag.Known && !partial
	// Until Flink's own position has been read, lag is the checkpoint sawtooth.
	lag.Known = lag.Known && (r.Status != report.StatusUnknown || r.Sources.Flink.State == report.SourceOff || r.Lag.Replay.Known)
	n.points = append(n.points, point{r.Time, lag, r.Rates.Input, r.Rates.Processing})
	n.lost = max(n.lost, r.Lag.Lost.Value)

	behind := r.Lag.Behind
	if !behind.Known {
		behind = opt.Opt[time.Duration]{Value: max(r.Lag.BehindAtLeast.Value, r.Lag.Wait.Value), Known: r.Lag.BehindAtLeast.Known || r.Lag.Wait.Known}
	}
	switch {
	case !behind.Known, partial && behind.Value <= r.SLO, r.Status == report.StatusUnknown && behind.Value > r.SLO:
		n.blind += step
		return
	case behind.Value > r.SLO:
		n.overSLO += step
	}
	n.addBreach(r.Time, behind.Value > r.SLO)
	n.worstBehind = opt.Some(max(n.worstBehind.Value, behind.Value))
	switch {
	case !lag.Known:
	case n.peak == nil || higher(r, n.peak):
		n.peak, n.drained = r, nil
	case behind.Value > r.SLO:
		n.drained = nil // It has fallen behind again.
	case n.drained == nil && r.Drain.State == report.DrainCaughtUp:
		n.drained = r
	}
}

func (n *Incident) addBreach(now time.Time, over bool) {
	if !n.worstBehind.Known {
		n.beganOver = over
	}
	if len(n.breaches) > 0 {
		switch latest := &n.breaches[len(n.breaches)-1]; {
		case !latest.ended.Known:
			latest.ended = opt.Opt[time.Time]{Value: now, Known: !over}
			return
		case over && now.Sub(latest.ended.Value) < shortestRespite:
			latest.ended.Known = false
			return
		}
	}
	if over {
		n.breaches = append(n.breaches, breach{began: now})
	}
}

// higher ranks any backlog above the tip of a sawtooth.
func higher(a, b *report.Report) bool {
	if backlog := a.Drain.Peak.Known; backlog != b.Drain.Peak.Known {
		return backlog
	}
	return a.Lag.Records.Value > b.Lag.Records.Value
}

func (n *Incident) addFault(r *report.Report, step time.Duration) {
	if cause := r.Verdict.Cause; cause == report.CauseHealthy || cause == report.CauseUnknown {
		return
	}
	i := slices.IndexFunc(n.faults, func(f fault) bool { return f.worst.Verdict.Cause == r.Verdict.Cause })
	if i < 0 {
		i, n.faults = len(n.faults), append(n.faults, fault{worst: r})
	}
	// A verdict outlasts its fault by the hold time, so only a settled one is quoted if there is any.
	f := &n.faults[i]
	f.shown += step
	if (r.Settled && !f.worst.Settled) || (r.Settled == f.worst.Settled && r.Lag.Growth.Value >= f.worst.Lag.Growth.Value) {
		f.worst = r
	}
}

func (n *Incident) addEvents(r *report.Report) {
	for _, e := range r.Events {
		key := e.Text.String()
		// The same event's time differs a little from Report to Report, and an onset's is refined.
		known := slices.ContainsFunc(n.seen[key], func(t time.Time) bool { return t.Sub(e.Time).Abs() < 2*time.Second })
		if !known && e.Kind != report.EventOnset {
			n.seen[key], n.events = append(n.seen[key], e.Time), append(n.events, e)
		}
	}
	for _, a := range r.Alerts {
		i := slices.IndexFunc(n.alerts, func(b report.Alert) bool { return a.Name == b.Name && a.Began.Equal(b.Began) })
		if i >= 0 {
			n.alerts[i] = a
		} else if a.Fired.Known {
			n.alerts = append(n.alerts, a)
		}
	}
}

// mainFault is the one that was shown longest. Draining counts only if there was no other.
func (n *Incident) mainFault() *report.Report {
	var main fault
	for _, f := range n.faults {
		if f.worst.Verdict.Cause == report.CauseDraining {
			f.shown = 0
		}
		if main.worst == nil || f.shown > main.shown {
			main = f
		}
	}
	return main.worst
}
