package runbook

import (
	"maps"
	"slices"
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
)

// tracker turns a run of Reports into Events. It is pure.
type tracker struct {
	// repeatAfter is how long a recommendation may stand undone before it is given again.
	repeatAfter time.Duration
	subjects    map[sample.Subject]*subject
}

type subject struct {
	// report has only names, and no Time, until the subject is found again after a restart.
	report *report.Report
	// courses are those of the alerts that are pending or firing.
	courses map[sample.AlertName]*course
	// askedFor is the number in the last Resize, until it is carried out or goes out of date.
	askedFor int
	askedAt  time.Time
	// issued counts the Resizes. served is its value when the command last got one, which covers all up to it.
	issued, served int
}

func newSubject() *subject { return &subject{courses: map[sample.AlertName]*course{}} }

// course is an alert as last seen, with what a summary needs from before it resolved.
type course struct {
	report.Alert
	cause       report.Cause
	also        []report.Cause
	parallelism opt.Opt[int]
	announced   bool
}

// observe keeps a subject that has no Report for as long as the model remembers it: after a restart
// it takes a moment to find each one again.
func (t *tracker) observe(now time.Time, reports []*report.Report, remembered map[sample.Subject]sample.SizeMemory) []Event {
	var events []Event
	gone := t.subjects
	t.subjects = make(map[sample.Subject]*subject, len(reports))
	for _, r := range reports {
		t.subjects[r.Subject] = gone[r.Subject]
		delete(gone, r.Subject)
	}
	for _, r := range reports {
		s := t.subjects[r.Subject]
		if s == nil {
			s = newSubject()
		}
		t.subjects[r.Subject], s.report = s, r
		s.takeOver(gone)
		events = append(append(events, s.alertEvents()...), s.resizeEvents(t.repeatAfter)...)
	}
	for key, s := range gone {
		if _, awaited := remembered[key]; awaited && s.report.Time.IsZero() {
			t.subjects[key] = s
			continue
		}
		s.report = &report.Report{
			Time: now, Subject: s.report.Subject, Group: s.report.Group, Job: s.report.Job,
			Verdict: report.Verdict{Cause: report.CauseUnknown, Scaling: report.ScalingUnknown},
		}
		events = append(events, s.alertEvents()...)
	}
	return events
}

// takeOver takes the alerts that go on from a subject that is gone, as when a group outlives its job.
func (s *subject) takeOver(gone map[sample.Subject]*subject) {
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

func (c *course) goesOnIn(r *report.Report) bool {
	return slices.ContainsFunc(r.Alerts, func(a report.Alert) bool { return a.Name == c.Name && a.Began.Equal(c.Began) })
}

func (s *subject) alertEvents() []Event {
	var events []Event
	for _, name := range slices.Sorted(maps.Keys(s.courses)) {
		c := s.courses[name]
		if !c.goesOnIn(s.report) {
			delete(s.courses, name)
			if c.announced {
				events = append(events, alertEvent(Withdrawn, s.report, c))
			}
		}
	}
	for _, alert := range s.report.Alerts {
		c := s.courses[alert.Name]
		if c == nil && alert.State == report.AlertResolved {
			continue
		}
		if c == nil {
			c = &course{}
			s.courses[alert.Name] = c
		}
		c.update(alert, s.report)
		switch {
		case alert.State == report.AlertFiring && !c.announced:
			c.announced, events = true, append(events, alertEvent(Firing, s.report, c))
		case alert.State == report.AlertResolved:
			delete(s.courses, alert.Name)
			if c.announced {
				events = append(events, alertEvent(Resolved, s.report, c))
			}
		}
	}
	return events
}

func (c *course) update(alert report.Alert, r *report.Report) {
	c.Alert = alert
	if !c.parallelism.Known {
		c.parallelism = r.Sizing.Current
	}
	cause := r.Verdict.Cause
	if alert.State != report.AlertResolved && cause != report.CauseHealthy && cause != report.CauseDraining && cause != report.CauseUnknown {
		c.cause, c.also = cause, r.Verdict.Also
	}
}

// resizeEvents says nothing when a recommendation goes back to the present size: a change that is
// under way must not be undone.
func (s *subject) resizeEvents(repeatAfter time.Duration) []Event {
	sizing := s.report.Sizing
	due := s.report.Time.Sub(s.askedAt) >= repeatAfter
	if sizing.Current == opt.Some(s.askedFor) || (sizing.Recommended.Known && !sizing.Resize && due) {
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
		s.served = s.issued
		s.askedFor = e.Recommended.Value
		s.askedAt = s.report.Time
		return true
	}
	if s.askedFor == e.Recommended.Value {
		s.askedFor = 0
	}
	return false
}
