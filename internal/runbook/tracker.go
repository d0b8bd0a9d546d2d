package runbook

import (
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/model"
)

// tracker turns a run of Reports into Events. It is pure.
type tracker struct {
	// repeatAfter is how long a recommendation may stand undone before it is given again.
	repeatAfter time.Duration
	subjects    map[model.Subject]*subject
}

type subject struct {
	// report has only names, and no Time, until the subject is found again after a restart.
	report *model.Report
	// courses are those of the alerts that are pending or firing.
	courses map[model.AlertName]*course
	// askedFor is the number in the last Resize, until it is carried out or goes out of date.
	askedFor int
	askedAt  time.Time
	// issued numbers the Resizes. Those up to served were waiting when the command last got one.
	issued, served int
}

func newSubject() *subject { return &subject{courses: map[model.AlertName]*course{}} }

// course is an alert as last seen, with what a summary needs from before it resolved.
type course struct {
	model.Alert
	cause       model.Cause
	also        []model.Cause
	parallelism model.Opt[int]
	announced   bool
}

// observe keeps a subject that has no Report for as long as the model remembers it: after a restart
// it takes a moment to find each one again.
func (t *tracker) observe(now time.Time, reports []*model.Report, remembered map[model.Subject]model.SizeMemory) []Event {
	var events []Event
	gone := t.subjects
	t.subjects = make(map[model.Subject]*subject, len(reports))
	for _, report := range reports {
		t.subjects[report.Subject] = gone[report.Subject]
		delete(gone, report.Subject)
	}
	for _, report := range reports {
		s := t.subjects[report.Subject]
		if s == nil {
			s = newSubject()
		}
		t.subjects[report.Subject], s.report = s, report
		s.takeOver(gone)
		events = append(append(events, s.alertEvents()...), s.resizeEvents(t.repeatAfter)...)
	}
	for key, s := range gone {
		if _, awaited := remembered[key]; awaited && s.report.Time.IsZero() {
			t.subjects[key] = s
			continue
		}
		s.report = &model.Report{
			Time: now, Subject: s.report.Subject, Group: s.report.Group, Job: s.report.Job,
			Verdict: model.Verdict{Cause: model.CauseUnknown, Scaling: model.ScalingUnknown},
		}
		events = append(events, s.alertEvents()...)
	}
	return events
}

// takeOver takes the alerts that go on from a subject that is gone, as when a group outlives its job.
func (s *subject) takeOver(gone map[model.Subject]*subject) {
	if s.report.Group == "" || len(s.report.Alerts) == 0 {
		return
	}
	for _, before := range gone {
		for name, c := range before.courses {
			if before.report.Group == s.report.Group && c.goesOnIn(s.report) {
				s.courses[name] = c
				delete(before.courses, name)
			}
		}
	}
}

func (c *course) goesOnIn(report *model.Report) bool {
	return slices.ContainsFunc(report.Alerts, func(a model.Alert) bool { return a.Name == c.Name && a.Began.Equal(c.Began) })
}

func (s *subject) alertEvents() []Event {
	var events []Event
	for _, name := range slices.Sorted(maps.Keys(s.courses)) {
		c := s.courses[name]
		if !c.goesOnIn(s.report) {
			if delete(s.courses, name); c.announced {
				events = append(events, alertEvent(Withdrawn, s.report, c))
			}
		}
	}
	for _, alert := range s.report.Alerts {
		c := s.courses[alert.Name]
		if c == nil && alert.State == model.AlertResolved {
			continue
		}
		if c == nil {
			c = &course{}
			s.courses[alert.Name] = c
		}
		c.update(alert, s.report)
		switch {
		case alert.State == model.AlertFiring && !c.announced:
			c.announced, events = true, append(events, alertEvent(Firing, s.report, c))
		case alert.State == model.AlertResolved:
			if delete(s.courses, alert.Name); c.announced {
				events = append(events, alertEvent(Resolved, s.report, c))
			}
		}
	}
	return events
}

func (c *course) update(alert model.Alert, report *model.Report) {
	c.Alert = alert
	if !c.parallelism.Known {
		c.parallelism = report.Sizing.Current
	}
	cause := report.Verdict.Cause
	if alert.State != model.AlertResolved && cause != model.CauseHealthy && cause != model.CauseDraining && cause != model.CauseUnknown {
		c.cause, c.also = cause, report.Verdict.Also
	}
}

// resizeEvents says nothing when a recommendation goes back to the present size: a change that is
// under way must not be undone.
func (s *subject) resizeEvents(repeatAfter time.Duration) []Event {
	sizing := s.report.Sizing
	due := s.report.Time.Sub(s.askedAt) >= repeatAfter
	if sizing.Current == model.Some(s.askedFor) || (sizing.Recommended.Known && !sizing.Resize && due) {
		s.askedFor = 0
	}
	repeat := sizing.Recommended.Value == s.askedFor
	if !sizing.Resize || (repeat && !due) {
		return nil
	}
	e := newEvent(Resize, s.report, resizeText(s.report))
	e.Recommended, e.repeat = sizing.Recommended, repeat
	s.askedFor, s.askedAt = sizing.Recommended.Value, s.report.Time
	s.issued++
	e.serial = s.issued
	return []Event{e}
}

// claim says whether a Resize that had to wait is still called for, and on the same job. If so, it
// stands for those that wait behind it, and the cooldown begins. If not, it may be given again as
// soon as it is.
func (t *tracker) claim(e Event) bool {
	s := t.subjects[e.subject]
	if s == nil || e.serial <= s.served {
		return false
	}
	if sizing := s.report.Sizing; sizing.Resize && sizing.Recommended == e.Recommended && jobID(s.report) == e.JobID {
		s.served, s.askedFor, s.askedAt = s.issued, e.Recommended.Value, s.report.Time
		return true
	}
	if s.askedFor == e.Recommended.Value {
		s.askedFor = 0
	}
	return false
}
