package model

import (
	"slices"
	"time"
)

// recallLimit is for how long the sources must answer before a subject that they do not show is forgotten.
const recallLimit = 2 * time.Minute

// recalled is the part of an earlier run's Memory that no subject has taken over yet.
type recalled struct {
	waiting []SubjectMemory
	// madeAt is when the Memory was made. It is unknown if that is not in the past.
	madeAt         Opt[time.Duration]
	answeringSince Opt[time.Duration]
}

func newRecalled(memory Memory, now moment) *recalled {
	r := &recalled{waiting: slices.Clone(memory.Subjects)}
	if !memory.Time.IsZero() && !memory.Time.After(now.wall) {
		r.madeAt = Some(now.past(memory.Time).elapsed)
	}
	return r
}

func (r *recalled) age(now moment) time.Duration {
	if at, ok := r.madeAt.Get(); ok {
		return now.since(at)
	}
	return century
}

// size leaves out the cooldown of an old Memory. The size may have changed unseen at any time since,
// so a full cooldown must begin.
func (r *recalled) size(saved SubjectMemory, m *Model) SizeMemory {
	if r.age(m.now) >= m.settings.Autoscale.withDefaults(m.settings.SLO).Cooldown {
		saved.Size.CooldownFrom = time.Time{}
	}
	return saved.Size
}

// past places a time of day on both clocks. One that is yet to come, since the clock was set back, is now.
func (n moment) past(t time.Time) moment {
	if t.After(n.wall) {
		return n
	}
	return moment{wall: t, elapsed: n.elapsed - min(n.wall.Sub(t), century)}
}

// recall hands a watch what was remembered of its subject, once.
func (m *Model) recall(w *watch) {
	r := m.recalled
	if r == nil {
		return
	}
	i := slices.IndexFunc(r.waiting, func(s SubjectMemory) bool { return s.Subject == w.subject || m.leftToGroup(s, w) })
	if i < 0 {
		return
	}
	saved := r.waiting[i]
	r.waiting = slices.Delete(r.waiting, i, i+1)
	if w.group == "" && w.jobID != "" && w.jobID == saved.JobID {
		w.group = saved.Group
	}
	w.restoreAlerts(saved.Alerts, m.now, r.age(m.now))
	w.sizing.restore(r.size(saved, m), m.now)
	w.scaling.restore(saved.Step, saved.Size.Futile, m.now)
	w.droppedFrom = saved.DroppedFrom
	if !saved.BacklogBegan.IsZero() {
		w.backlog.noticed = Some(m.now.past(saved.BacklogBegan).elapsed)
	}
}

// leftToGroup says that a listed job no longer runs, and that a watch is the line of its group.
func (m *Model) leftToGroup(saved SubjectMemory, w *watch) bool {
	if !w.listed || saved.Subject.Job == "" || w.subject != (Subject{Group: saved.Group}) || !m.flink.readAt.Known {
		return false
	}
	return !slices.ContainsFunc(m.flink.live(), func(e JobEntry) bool { return e.Name == saved.Subject.Job || e.ID == saved.Subject.Job })
}

// remember keeps what still waits for its subject too, so that a second restart loses nothing.
func (m *Model) remember() *Memory {
	r := m.recalled
	if r == nil {
		return nil
	}
	answers := func(s Source) bool { return s.State == SourceOK || s.State == SourceOff }
	sources := m.overview.Sources
	r.answeringSince = sinceWhen(answers(sources.Kafka) && answers(sources.Flink), r.answeringSince, m.now.elapsed)
	if r.answeringSince.Known && m.now.since(r.answeringSince.Value) > recallLimit {
		r.waiting = nil
	}
	memory := &Memory{Time: m.now.wall}
	for _, saved := range r.waiting {
		saved.Size = r.size(saved, m)
		memory.Subjects = append(memory.Subjects, saved)
	}
	for _, w := range m.watches {
		memory.add(w, m)
	}
	if m.fleet != nil {
		for _, l := range m.fleet.lines {
			memory.add(l.watch, m)
		}
	}
	return memory
}

// add leaves out a subject with nothing to remember, as most of a large fleet are.
func (memory *Memory) add(w *watch, m *Model) {
	saved := SubjectMemory{Subject: w.subject, Group: w.group, JobID: w.jobID, Alerts: w.rememberAlerts(m.now), DroppedFrom: w.droppedFrom}
	if w.autoscaled(m.settings.of(w.group, w.jobName)) {
		saved.Size = w.sizing.remember()
		saved.Step, saved.Size.Futile = w.scaling.remember(m.now)
	} else if len(saved.Alerts) == 0 {
		return
	}
	if noticed, ok := w.backlog.noticed.Get(); ok {
		saved.BacklogBegan = m.now.wallAt(noticed)
	}
	memory.Subjects = append(memory.Subjects, saved)
}

func (w *watch) rememberAlerts(now moment) []AlertMemory {
	var saved []AlertMemory
	for _, t := range w.alerts {
		if t.State == AlertPending || t.State == AlertFiring {
			saved = append(saved, AlertMemory{
				Name: t.Name, Evidence: t.Evidence.String(), Began: t.Began, Fired: t.Fired.Value, Held: t.held,
				PeakAt: now.wallAt(t.peakAt), PeakLag: t.PeakLag, PeakBehind: t.PeakBehind,
			})
		}
	}
	return saved
}

// restoreAlerts takes how long whylag was down. After a long time a pending alert begins again.
func (w *watch) restoreAlerts(saved []AlertMemory, now moment, down time.Duration) {
	kinds := alertKinds()
	if w.alerts == nil {
		w.alerts = make([]alertTrack, len(kinds))
	}
	for _, a := range saved {
		i := slices.IndexFunc(kinds, func(k alertKind) bool { return k.name == a.Name })
		unwatched := down > alertWindow
		if i < 0 || (a.Fired.IsZero() && unwatched) {
			continue
		}
		// The evidence comes from a file, so it is drawn as carefully as a name.
		alert := Alert{Name: a.Name, State: AlertPending, Evidence: named(a.Evidence), Began: a.Began, PeakLag: a.PeakLag, PeakBehind: a.PeakBehind}
		if !a.Fired.IsZero() {
			alert.State, alert.Fired = AlertFiring, Some(a.Fired)
		}
		w.alerts[i] = alertTrack{
			Alert: alert, held: a.Held, peakAt: now.past(a.PeakAt).elapsed,
			resolvesFrom: now.elapsed + alertWindow, unwatched: unwatched,
		}
	}
}

func (s *sizingTrack) remember() SizeMemory {
	return SizeMemory{
		Meant: s.width.meant, Asked: s.width.asked, Standing: s.wanted > 0,
		Least: s.width.least, Overruled: s.width.overruled, CooldownFrom: s.changedAt.Value.wall,
	}
}

func (s *sizingTrack) restore(saved SizeMemory, now moment) {
	*s = sizingTrack{
		width:        widthTrack{meant: max(saved.Meant, 0), asked: max(saved.Asked, 0), least: saved.Least, overruled: saved.Overruled},
		measuredFrom: now.elapsed + rateWindow,
	}
	if saved.CooldownFrom.IsZero() {
		return
	}
	s.changedAt = Some(now.past(saved.CooldownFrom))
	if saved.Standing {
		s.wanted, s.confirmedAt = s.width.asked, now.elapsed
		s.reason = say("It was recommended before whylag restarted.")
	}
}

func (s *scalingTrack) remember(now moment) (StepMemory, FutileStep) {
	step := StepMemory{Width: s.width, Rate: s.limit, WidthBefore: s.widthBefore, RateBefore: s.limitBefore}
	step.Judged = s.last.Known && s.limit.Known && now.since(s.lastAt) > scalingSettles
	if futile, ok := s.futile.Get(); ok {
		return step, FutileStep{From: futile.from, To: futile.to, Rate: s.futileLimit}
	}
	return step, FutileStep{}
}

// restore has a step that was not judged yet measured afresh.
func (s *scalingTrack) restore(step StepMemory, futile FutileStep, now moment) {
	*s = scalingTrack{
		width: step.Width, limit: step.Rate, widthBefore: step.WidthBefore, limitBefore: step.RateBefore,
		last:   Opt[scaleUp]{scaleUp{step.WidthBefore, step.Width}, step.WidthBefore > 0 && step.Width > step.WidthBefore},
		lastAt: now.elapsed, measuredFrom: now.elapsed + rateWindow,
		futile: Opt[scaleUp]{scaleUp{futile.From, futile.To}, futile.To > 0}, futileLimit: futile.Rate,
	}
	if step.Judged {
		s.lastAt -= scalingSettles
	}
}
